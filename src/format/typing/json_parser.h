#pragma once

// The only code that includes simdjson.

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "format/typing/field_map.h"
#include "partingest/options.h"

namespace partingest {

// A top-level member of a record, as written.
struct JsonMember {
  TopField* field = nullptr;
  std::string_view key;  // With its quotes.
  std::string_view value;
};

// Checks every byte of a JSON text, and picks out the values that settings mention.
class JsonParser {
 public:
  // With `hides_values`, problem() quotes none.
  explicit JsonParser(const Limits& limits, bool hides_values = false);
  ~JsonParser();

  // Fills the slots of `fields` from one JSON object. Their text, and members(), last until the
  // next call. False if it is not valid or exceeds a limit; problem() then says which.
  bool ParseRecord(std::string_view text, FieldMap& fields);
  // In source order, with the last value of a duplicate key.
  std::span<const JsonMember> members() const;
  const std::string& problem() const;

  // Whether `text` is one JSON value of any type, within the limit on nesting.
  bool IsValid(std::string_view text);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

// True only if valid JSON has no space between its tokens.
bool IsCompactJson(std::string_view json);
// Appends valid JSON without the space between its tokens.
void AppendCompactJson(std::string_view json, std::string& out);

// Whether text is valid UTF-8 without NUL, as every Value must be.
bool IsStorableText(std::string_view text);

}  // namespace partingest
