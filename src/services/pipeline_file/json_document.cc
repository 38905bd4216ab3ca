#include "services/pipeline_file/json_document.h"

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "fmt/format.h"

namespace partingest {
namespace {

absl::Status SyntaxError(std::string_view text, size_t offset, std::string_view problem) {
  const std::string_view before = text.substr(0, offset);
  const std::string_view line = before.substr(before.rfind('\n') + 1);
  const auto starts_character = [](char c) { return (c & 0xC0) != 0x80; };
  return absl::InvalidArgumentError(
      fmt::format("line {}, column {}: {}", std::ranges::count(before, '\n') + 1,
                  std::ranges::count_if(line, starts_character) + 1, problem));
}

// Reads a document for its mistakes alone, since nlohmann's own parser lets a repeated key win.
class DocumentChecker final : public nlohmann::json::json_sax_t {
 public:
  explicit DocumentChecker(std::string_view text) : text_(text) {}

  const absl::Status& status() const { return status_; }

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool start_array(size_t /*size*/) override { return true; }
  bool end_array() override { return true; }

  bool start_object(size_t /*size*/) override {
    objects_.emplace_back();
    return true;
  }

  bool end_object() override {
    objects_.pop_back();
    return true;
  }

  bool key(string_t& name) override {
    objects_.back().current = name;
    if (objects_.back().keys.insert(name).second) return true;
    std::string path;
    for (const Object& object : objects_) path += (path.empty() ? "" : ".") + object.current;
    status_ = absl::InvalidArgumentError(fmt::format("{}: is given twice; keep one", path));
    return false;
  }

  bool parse_error(size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    const size_t offset = std::min(position - 1, text_.size());
    status_ = SyntaxError(text_, offset, Explain(error.what(), offset));
    return false;
  }

 private:
  struct Object {
    std::set<std::string> keys;
    std::string current;
  };

  // `what` is "... syntax error while parsing X - PROBLEM[; last read: 'TEXT'][; expected Y]".
  std::string_view Explain(std::string_view what, size_t offset) const {
    const size_t previous = text_.substr(0, offset).find_last_not_of(" \t\r\n");
    if (offset < text_.size() && (text_[offset] == '}' || text_[offset] == ']') &&
        previous != std::string_view::npos && text_[previous] == ',') {
      return "JSON allows no comma before a closing bracket";
    }
    const size_t dash = what.find(" - ");
    if (dash == std::string_view::npos) return "the number is out of range";
    const std::string_view problem = what.substr(dash + 3, what.find("; last read") - dash - 3);
    if (problem != "invalid literal") return problem;
    return "this is not JSON; names and texts need double quotes, and comments start with //";
  }

  std::string_view text_;
  std::vector<Object> objects_;
  absl::Status status_;
};

}  // namespace

absl::StatusOr<nlohmann::json> ParseJsonDocument(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  // The parser would take it for the end.
  if (const size_t nul = text.find('\0'); nul != std::string_view::npos) {
    return SyntaxError(text, nul, "a NUL byte; a pipeline file is JSON saved as UTF-8, not UTF-16");
  }
  DocumentChecker checker(text);
  if (!nlohmann::json::sax_parse(text, &checker, nlohmann::json::input_format_t::json,
                                 /*strict=*/true, /*ignore_comments=*/true)) {
    return checker.status();
  }
  return nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false, /*ignore_comments=*/true);
}

}  // namespace partingest
