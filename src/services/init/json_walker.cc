#include "services/init/json_walker.h"

#include <utility>

#include "nlohmann/json.hpp"

namespace partingest {
namespace {

// By events, which unlike a parsed document give a cut text's start and a number's own digits.
class JsonWalker final : public nlohmann::json::json_sax_t {
 public:
  explicit JsonWalker(std::vector<JsonNode>& nodes) : nodes_(nodes) {}

  bool closed() const { return closed_; }

  bool null() override { return Add(Cell::kNull, ""); }
  bool boolean(bool value) override { return Add(Cell::kBool, value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override {
    return Add(Cell::kNumber, std::to_string(value));
  }
  bool number_unsigned(number_unsigned_t value) override {
    return Add(Cell::kNumber, std::to_string(value));
  }
  bool number_float(number_float_t /*value*/, const string_t& text) override {
    return Add(Cell::kNumber, text);
  }
  bool string(string_t& value) override { return Add(Cell::kString, value); }
  bool binary(binary_t& /*value*/) override { return true; }

  bool key(string_t& name) override {
    if (hidden_ == 0) path_.back() = name;
    return true;
  }

  bool start_object(size_t /*size*/) override {
    constexpr size_t kDeepest = 3;
    if (hidden_ == 1 && in_array_) ++nodes_.back().objects;
    Add(Cell::kNested, "");
    if (hidden_ == 0 && path_.size() < kDeepest) {
      path_.emplace_back();
    } else if (hidden_++ == 0) {
      in_array_ = false;
    }
    return true;
  }

  bool start_array(size_t /*size*/) override {
    Add(Cell::kNested, "");
    if (hidden_++ == 0) in_array_ = !path_.empty();
    return true;
  }

  bool end_object() override { return Close(); }
  bool end_array() override { return Close(); }

  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    return false;
  }

 private:
  bool Add(Cell::Kind kind, std::string text) {
    if (hidden_ > 0 || path_.empty()) return true;
    std::string path = path_.front();
    for (size_t i = 1; i < path_.size(); ++i) path.append(".").append(path_[i]);
    nodes_.push_back({std::move(path), path_.size(), kind, std::move(text)});
    return true;
  }

  bool Close() {
    if (hidden_ > 0) {
      --hidden_;
    } else {
      path_.pop_back();
    }
    closed_ = hidden_ == 0 && path_.empty();
    return true;
  }

  std::vector<JsonNode>& nodes_;
  std::vector<std::string> path_;
  // Open brackets that no path leads into, and whether the outermost is the last node's array.
  size_t hidden_ = 0;
  bool in_array_ = false;
  bool closed_ = false;
};

}  // namespace

JsonEnd WalkJson(std::string_view text, std::vector<JsonNode>& nodes) {
  JsonWalker walker(nodes);
  if (nlohmann::json::sax_parse(text, &walker)) return JsonEnd::kWhole;
  return walker.closed() ? JsonEnd::kMoreFollows : JsonEnd::kBroken;
}

}  // namespace partingest
