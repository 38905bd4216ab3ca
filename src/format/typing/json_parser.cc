#include "format/typing/json_parser.h"

#include <simdjson.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <vector>

#include "base/text.h"
#include "fmt/format.h"
#include "format/typing/numbers.h"

namespace partingest {
namespace {

// Whether any byte is a space or a control character, eight bytes at a time.
bool MayHaveSpace(std::string_view text) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  if (text.size() < sizeof(uint64_t)) return true;
  uint64_t found = 0;
  for (size_t at = 0; at < text.size(); at += sizeof(uint64_t)) {
    uint64_t word = 0;
    std::memcpy(&word, text.data() + std::min(at, text.size() - sizeof word), sizeof word);
    found |= (word - (kOnes * (' ' + 1))) & ~word;
  }
  return (found & (kOnes * 0x80)) != 0;
}

[[gnu::always_inline]] inline unsigned KindOf(const Cell& cell) {
  if (cell.kind == Cell::kString) return kStringField;
  if (cell.kind == Cell::kNested) return cell.json[0] == '{' ? kObjectField : kArrayField;
  if (cell.kind != Cell::kNumber) return cell.kind == Cell::kBool ? kBooleanField : 0U;
  return IsWholeNumber(cell.text) ? kIntegerField : kFractionField;
}

}  // namespace

// On-Demand checks only what it is asked to read, so this visits every value. Numbers stay text:
// they may have more digits than simdjson takes. The steps of one member are inlined by force,
// since simdjson's iterators are slow once they have to pass through memory.
class JsonParser::Impl {
 public:
  Impl(const Limits& limits, bool hides_values)
      : nesting_(limits.nesting), columns_(limits.columns), hides_values_(hides_values) {}

  [[gnu::flatten]] bool ParseRecord(std::string_view text, FieldMap& fields) {
    fields.StartRecord();
    census_ = &fields.census();
    members_.clear();
    ++record_;
    if (!TrimStart(text).starts_with('{')) return Fail("the record is not a JSON object");
    simdjson::ondemand::object object;
    if (!Start(text) || !Check(document_.get_object().get(object))) return false;
    for (auto result : object) {
      if (!Check(result.error()) || !ReadTopMember(result.value_unsafe(), fields)) return false;
    }
    return AtEnd();
  }

  bool IsValid(std::string_view text) {
    // On-Demand treats a scalar at the root apart; in an array it is like any other value.
    wrapped_.assign("[").append(text).append("]");
    simdjson::ondemand::array array;
    if (!Start(wrapped_) || !Check(document_.get_array().get(array))) return false;
    int count = 0;
    for (auto result : array) {
      Cell cell;
      if (!Check(result.error()) || !ReadValue(result.value_unsafe(), nullptr, nullptr, 0, cell))
        return false;
      ++count;
    }
    return count == 1 && AtEnd();
  }

  std::span<const JsonMember> members() const { return members_; }
  const std::string& problem() const { return problem_; }

 private:
  using Member = simdjson::ondemand::field;
  using JsonValue = simdjson::ondemand::value;
  using Node = FieldCensus::Node;

  bool Start(std::string_view text) {
    // One huge record must not pin its buffers for the rest of the run.
    constexpr size_t kKeptSize = size_t{1} << 20;
    const size_t needed = text.size() + simdjson::SIMDJSON_PADDING;
    if (needed > padded_.size() || (padded_.size() > kKeptSize && needed < kKeptSize / 16)) {
      const size_t size = needed + (needed / 4);
      padded_ = std::vector<char>(size);
      parser_ = simdjson::ondemand::parser();
      if (!Check(parser_.allocate(size, static_cast<size_t>(nesting_) + 4))) return false;
    }
    text.copy(padded_.data(), text.size());
    has_escapes_ = text.find('\\') != std::string_view::npos;
    return Check(parser_.iterate(padded_.data(), text.size(), padded_.size()).get(document_));
  }

  bool AtEnd() {
    return document_.current_location().error() == simdjson::OUT_OF_BOUNDS ||
           Fail("invalid JSON: text follows the end of the record");
  }

  [[gnu::cold, gnu::noinline]] bool Fail(std::string_view problem) {
    problem_ = problem;
    return false;
  }

  bool Check(simdjson::error_code error) { return error == simdjson::SUCCESS || Explain(error); }

  [[gnu::cold, gnu::noinline]] bool Explain(simdjson::error_code error) {
    switch (error) {
      case simdjson::UTF8_ERROR:
        return Fail("the record is not valid UTF-8");
      case simdjson::UNESCAPED_CHARS:
        return Fail("invalid JSON: a string holds NUL or another control character, unescaped");
      case simdjson::UNCLOSED_STRING:
        return Fail("invalid JSON: a string does not end");
      case simdjson::STRING_ERROR:
        return Fail(
            "invalid JSON: a string holds a bad escape or a lone surrogate (records.json.lenient "
            "reads the latter)");
      case simdjson::MEMALLOC:
      case simdjson::CAPACITY:
        return Fail("the record is too large to parse: lower limits.record_size");
      default:
        return Fail("invalid JSON: a comma, colon, quote, bracket or value is missing or astray");
    }
  }

  [[gnu::cold, gnu::noinline]] bool FailInField(std::string_view name) {
    return Fail(fmt::format("{}, in field {}", problem_, QuoteExcerpt(name)));
  }

  bool CheckUnescaped(simdjson::simdjson_result<std::string_view> result, std::string_view& text) {
    return Check(std::move(result).get(text)) &&
           (text.find('\0') == std::string_view::npos || Fail("a string holds NUL"));
  }

  // `written` gets the key with its quotes.
  [[gnu::always_inline]] bool ReadKey(Member& member, std::string_view& written,
                                      std::string_view& name) {
    const char* begin = member.key().raw() - 1;
    const char* end = member.value().raw_json_token().data();
    while (end[-1] != '"') --end;
    written = {begin, static_cast<size_t>(end - begin)};
    name = {begin + 1, written.size() - 2};
    return !IsEscaped(name) || CheckUnescaped(member.unescaped_key(), name);
  }

  bool IsEscaped(std::string_view text) const {
    return has_escapes_ && text.find('\\') != std::string_view::npos;
  }

  [[gnu::always_inline]] bool ReadTopMember(Member& member, FieldMap& fields) {
    std::string_view key;
    std::string_view name;
    if (!ReadKey(member, key, name)) return false;
    TopField& field = fields.Next(name);
    Cell cell;
    if (!ReadInto(member.value(), field.slot, field.node, 1, cell)) return FailInField(name);
    if (field.record == record_) {
      members_[field.place].value = cell.json;
      return true;
    }
    field.record = record_;
    field.place = members_.size();
    members_.push_back({.field = &field, .key = key, .value = cell.json});
    return members_.size() <= static_cast<size_t>(columns_) ||
           Fail(fmt::format("the record has more fields than limits.columns ({})", columns_));
  }

  // `depth` counts the arrays and objects around the value.
  [[gnu::always_inline]] bool ReadInto(JsonValue& value, Slot* slot, Node* node, int depth,
                                       Cell& cell) {
    if (slot != nullptr && slot->cell.kind != Cell::kAbsent && slot->depth == depth) {
      // A duplicate key takes back what its earlier value held.
      for (const auto& [name, below] : slot->below) {
        if (below->depth > depth) below->cell.kind = Cell::kAbsent;
      }
    }
    if (!ReadValue(value, slot, node, depth, cell)) return false;
    if (node != nullptr) census_->Note(node, KindOf(cell));
    if (slot != nullptr && slot->Accepts(depth)) {
      slot->cell = cell;
      slot->depth = depth;
    }
    return true;
  }

  [[gnu::always_inline]] bool ReadValue(JsonValue& value, const Slot* slot, Node* node, int depth,
                                        Cell& cell) {
    const std::string_view token = TrimEnd(value.raw_json_token());
    cell.json = cell.text = token;
    switch (token.empty() ? '\0' : token[0]) {
      case '"':
        cell.kind = Cell::kString;
        cell.text = {token.data() + 1, token.size() - 2};
        return IsEscaped(token) ? CheckUnescaped(value.get_string(), cell.text)
                                : Check(value.get_raw_json_string().error());
      case '{':
      case '[':
        cell.kind = Cell::kNested;
        cell.json = cell.text = ReadNested(value, slot, node, depth + 1, token);
        return !cell.json.empty();
      case 't':
      case 'f':
        cell.kind = Cell::kBool;
        return token == "true" || token == "false" || FailOnToken(token);
      case 'n':
        cell.kind = Cell::kNull;
        return token == "null" || FailOnToken(token);
      default:
        cell.kind = Cell::kNumber;
        return IsJsonNumber(token) || FailOnToken(token);
    }
  }

  [[gnu::cold, gnu::noinline]] bool FailOnToken(std::string_view token) {
    if (token == "NaN" || token == "Infinity" || token == "-Infinity") {
      return Fail(fmt::format("invalid JSON: {} is no value without records.json.lenient",
                              hides_values_ ? "a word" : QuoteExcerpt(token)));
    }
    return Fail(fmt::format("invalid JSON: {} is no value",
                            hides_values_ ? "a word" : QuoteExcerpt(token)));
  }

  // Returns its text, which is empty on a failure. It takes no Cell, so that its caller's can stay
  // in registers.
  [[gnu::noinline, gnu::flatten]] std::string_view ReadNested(JsonValue value, const Slot* slot,
                                                              Node* node, int depth,
                                                              std::string_view token) {
    if (depth > nesting_) {
      Fail(fmt::format("the record is nested deeper than limits.nesting ({})", nesting_));
      return {};
    }
    const char* begin = token.data();
    const char* end = nullptr;
    if (!(*begin == '{' ? ReadObject(value, slot, node, depth)
                        : ReadArray(value, ChildOf(node, "[]"), depth)) ||
        !Check(document_.current_location().get(end))) {
      return {};
    }
    return TrimEnd({begin, static_cast<size_t>(end - begin)});
  }

  Node* ChildOf(Node* node, std::string_view name) {
    return node == nullptr ? nullptr : census_->Child(node, name);
  }

  bool ReadObject(JsonValue& value, const Slot* slot, Node* node, int depth) {
    simdjson::ondemand::object object;
    if (!Check(value.get_object().get(object))) return false;
    for (auto result : object) {
      if (!Check(result.error())) return false;
      Member& member = result.value_unsafe();
      std::string_view key;
      std::string_view name;
      Cell cell;
      if (!ReadKey(member, key, name) ||
          !ReadInto(member.value(), slot != nullptr ? slot->Find(name) : nullptr,
                    ChildOf(node, name), depth, cell)) {
        return false;
      }
    }
    return true;
  }

  bool ReadArray(JsonValue& value, Node* elements, int depth) {
    simdjson::ondemand::array array;
    if (!Check(value.get_array().get(array))) return false;
    for (auto result : array) {
      Cell cell;
      if (!Check(result.error()) ||
          !ReadValue(result.value_unsafe(), nullptr, elements, depth, cell)) {
        return false;
      }
    }
    return true;
  }

  int nesting_;
  int columns_;
  bool hides_values_;
  FieldCensus* census_ = nullptr;
  simdjson::ondemand::parser parser_;
  simdjson::ondemand::document document_;
  std::vector<char> padded_;
  std::string wrapped_;
  bool has_escapes_ = false;
  uint64_t record_ = 0;
  std::vector<JsonMember> members_;
  std::string problem_;
};

JsonParser::JsonParser(const Limits& limits, bool hides_values)
    : impl_(std::make_unique<Impl>(limits, hides_values)) {}
JsonParser::~JsonParser() = default;

bool JsonParser::ParseRecord(std::string_view text, FieldMap& fields) {
  return impl_->ParseRecord(text, fields);
}

std::span<const JsonMember> JsonParser::members() const { return impl_->members(); }
const std::string& JsonParser::problem() const { return impl_->problem(); }
bool JsonParser::IsValid(std::string_view text) { return impl_->IsValid(text); }

bool IsCompactJson(std::string_view json) {
  return (!json.starts_with('{') && !json.starts_with('[')) || !MayHaveSpace(json);
}

void AppendCompactJson(std::string_view json, std::string& out) {
  if (IsCompactJson(json)) {
    out.append(json);
    return;
  }
  const size_t start = out.size();
  out.resize(start + json.size() + simdjson::SIMDJSON_PADDING);
  size_t size = 0;
  if (simdjson::minify(json.data(), json.size(), out.data() + start, size) != simdjson::SUCCESS) {
    size = json.copy(out.data() + start, json.size());
  }
  out.resize(start + size);
}

bool IsStorableText(std::string_view text) {
  return text.find('\0') == std::string_view::npos &&
         simdjson::validate_utf8(text.data(), text.size());
}

}  // namespace partingest
