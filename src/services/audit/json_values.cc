#include "services/audit/json_values.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "absl/strings/numbers.h"
#include "base/packing.h"
#include "nlohmann/json.hpp"

namespace partingest {
namespace {

// "-1.50e2" is "-15e1".
std::string CanonicalNumber(const std::string& text) {
  const size_t mark = std::min(text.find_first_of("eE"), text.size());
  int32_t written = 0;
  if (mark < text.size() && !absl::SimpleAtoi(text.substr(mark + 1), &written)) return text;
  int64_t exponent = written;
  std::string digits;
  bool in_fraction = false;
  for (const char c : std::string_view(text).substr(0, mark)) {
    if (c == '-') continue;
    // The parser spells the point as the locale does.
    if (c < '0' || c > '9') {
      in_fraction = true;
      continue;
    }
    if (in_fraction) --exponent;
    if (c != '0' || !digits.empty()) digits.push_back(c);
  }
  if (digits.empty()) return "0";
  for (; digits.back() == '0'; ++exponent) digits.pop_back();
  return (text.front() == '-' ? "-" : "") + digits + 'e' + std::to_string(exponent);
}

// Builds each value's canonical text from its children's. The texts are only ever compared.
class Canonicalizer final : public nlohmann::json_sax<nlohmann::json> {
 public:
  bool Parse(std::string_view json) { return nlohmann::json::sax_parse(json, this); }
  std::string& text() { return open_.front().elements; }
  std::optional<std::map<std::string, std::string>>& fields() { return top_fields_; }

  bool null() override { return Add("null"); }
  bool boolean(bool value) override { return Add(value ? "true" : "false"); }
  bool number_integer(int64_t value) override { return AddNumber(std::to_string(value)); }
  bool number_unsigned(uint64_t value) override { return AddNumber(std::to_string(value)); }
  bool number_float(double /*value*/, const std::string& text) override { return AddNumber(text); }
  bool string(std::string& value) override { return Add('"' + value); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(size_t /*size*/) override { return Open(); }
  bool start_array(size_t /*size*/) override { return Open(); }
  bool key(std::string& name) override {
    open_.back().name = name;
    return true;
  }
  bool end_array() override { return Add('[' + Close().elements); }
  bool end_object() override {
    Container object = Close();
    std::string packed = "{";
    for (const auto& [name, value] : object.fields) {
      PackText(name, packed);
      PackText(value, packed);
    }
    if (open_.size() == 1) top_fields_ = std::move(object.fields);
    return Add(packed);
  }
  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    return false;
  }

 private:
  struct Container {
    std::optional<std::string> name;  // In an object: of the field being read.
    std::map<std::string, std::string> fields;
    std::string elements;
  };

  bool Open() {
    open_.emplace_back();
    return true;
  }
  Container Close() {
    Container closed = std::move(open_.back());
    open_.pop_back();
    return closed;
  }
  bool AddNumber(const std::string& text) { return Add(CanonicalNumber(text)); }
  // A field that comes twice keeps both values.
  bool Add(std::string_view value) {
    Container& parent = open_.back();
    PackText(value, parent.name ? parent.fields[*parent.name] : parent.elements);
    return true;
  }

  // The first stands for the document.
  std::vector<Container> open_ = std::vector<Container>(1);
  std::optional<std::map<std::string, std::string>> top_fields_;
};

}  // namespace

std::optional<std::string> CanonicalJson(std::string_view json) {
  Canonicalizer parser;
  if (!parser.Parse(json)) return std::nullopt;
  return std::move(parser.text());
}

std::optional<std::map<std::string, std::string>> CanonicalFields(std::string_view json) {
  Canonicalizer parser;
  if (!parser.Parse(json)) return std::nullopt;
  return std::move(parser.fields());
}

std::optional<std::vector<std::string>> ArrayElements(std::string_view json) {
  const auto array = nlohmann::json::parse(json, nullptr, /*allow_exceptions=*/false);
  if (!array.is_array()) return std::nullopt;
  std::vector<std::string> elements;
  for (const nlohmann::json& element : array) {
    if (element.is_structured()) return std::nullopt;
    elements.push_back(element.is_string() ? element.get<std::string>() : element.dump());
  }
  return elements;
}

}  // namespace partingest
