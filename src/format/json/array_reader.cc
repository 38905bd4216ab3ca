#include "format/json/array_reader.h"

#include <string>

#include "base/status.h"
#include "fmt/format.h"
#include "format/typing/field_map.h"
#include "format/typing/json_parser.h"
#include "format/typing/rejects.h"

namespace partingest {
namespace {

absl::Status DamagedJson(JsonCursor& cursor, std::string_view what, std::string_view place) {
  if (cursor.SkipSpace() == JsonCursor::kEnd) {
    return cursor.window().Damaged(fmt::format("the JSON {} is truncated", what));
  }
  return cursor.window().Damaged(
      fmt::format("the JSON {} is truncated or damaged {}", what, place));
}

// False if its end cannot be found.
absl::StatusOr<bool> ReadElement(JsonCursor& cursor, const Limits& limits, RecordWriter& out) {
  ValueScanner scanner;
  size_t size = 0;
  if (cursor.ScanLines(scanner, size, limits.record_size) == ValueScanner::kDone) {
    PARTINGEST_RETURN_IF_ERROR(out.AddJson(cursor.view().substr(0, size)));
    cursor.Skip(size);
    return true;
  }
  cursor.StartKeeping();
  cursor.Skip(size);
  if (size <= limits.record_size || cursor.SkipValue(scanner) != ValueScanner::kDone) return false;
  PARTINGEST_RETURN_IF_ERROR(
      out.Reject(RecordSizeReason(limits.record_size), cursor.StopKeeping()));
  return true;
}

// The text of a key that is written with its quotes and escapes.
std::string UnescapeKey(std::string_view key, const Limits& limits) {
  if (key.find('\\') == std::string_view::npos) return std::string(key.substr(1, key.size() - 2));
  FieldMap fields;
  JsonParser parser(limits);
  if (!parser.ParseRecord(fmt::format("{{{}:0}}", key), fields)) return "";
  return parser.members()[0].field->name;
}

// Passes the value of the member or element `step`, and returns whether it held the array.
absl::StatusOr<bool> ReadStep(const std::string& step, std::string_view path, JsonCursor& cursor,
                              const Limits& limits, RecordWriter& out) {
  const int first = cursor.SkipSpace();
  if (first == '[' && step == path) {
    cursor.StopKeeping();
    PARTINGEST_RETURN_IF_ERROR(ReadJsonArray(cursor, limits, out));
    return true;
  }
  if ((first == '{' || first == '[') && path.starts_with(step + '.')) {
    return ReadJsonArrayAt(path.substr(step.size() + 1), cursor, limits, out);
  }
  if (ValueScanner scanner; cursor.SkipValue(scanner) == ValueScanner::kDone) return false;
  return DamagedJson(cursor, "document", "outside records.path");
}

// The same of one member of an object, from its key on.
absl::StatusOr<bool> ReadMember(std::string_view path, JsonCursor& cursor, const Limits& limits,
                                RecordWriter& out) {
  ValueScanner key_scanner;
  size_t size = 0;
  if (cursor.At(0) != '"' ||
      cursor.Scan(key_scanner, size, limits.record_size) != ValueScanner::kDone) {
    cursor.Skip(size);
    return DamagedJson(cursor, "document", "at a key");
  }
  const std::string key = UnescapeKey(cursor.view().substr(0, size), limits);
  cursor.Skip(size);
  if (cursor.SkipSpace() != ':') return DamagedJson(cursor, "document", "after a key");
  cursor.Skip(1);
  return ReadStep(key, path, cursor, limits, out);
}

}  // namespace

absl::Status ReadJsonArray(JsonCursor& cursor, const Limits& limits, RecordWriter& out) {
  cursor.Skip(1);
  for (int64_t element = 1; cursor.SkipSpace() != ']'; ++element) {
    PARTINGEST_ASSIGN_OR_RETURN(const bool whole, ReadElement(cursor, limits, out));
    const int next = cursor.SkipSpace();
    if (!whole || (next != ',' && next != ']')) {
      return DamagedJson(cursor, "array", fmt::format("at element {}", element));
    }
    if (next == ',') cursor.Skip(1);
  }
  cursor.Skip(1);
  return absl::OkStatus();
}

absl::StatusOr<bool> ReadJsonArrayAt(std::string_view path, JsonCursor& cursor,
                                     const Limits& limits, RecordWriter& out) {
  bool found = false;
  const bool is_object = cursor.At(0) == '{';
  const unsigned char close = is_object ? '}' : ']';
  cursor.Skip(1);
  for (int64_t index = 0; cursor.SkipSpace() != close; ++index) {
    PARTINGEST_ASSIGN_OR_RETURN(
        const bool held, is_object ? ReadMember(path, cursor, limits, out)
                                   : ReadStep(fmt::to_string(index), path, cursor, limits, out));
    found = found || held;
    const int next = cursor.SkipSpace();
    if (next != ',' && next != close) return DamagedJson(cursor, "document", "after a value");
    if (next == ',') cursor.Skip(1);
  }
  cursor.Skip(1);
  return found;
}

}  // namespace partingest
