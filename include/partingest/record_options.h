#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "partingest/schema.h"
#include "partingest/transform.h"

namespace partingest {

// What becomes of a row that has fewer fields than the header or `names`.
enum class ShortRows { kReject, kNull };

// What becomes of a row that has more fields than `names`.
enum class LongRows { kRest, kReject };

// Whatever is left unset is detected in each file.
struct CsvOptions {
  std::optional<char> delimiter;
  // Whether a row of names comes first. Default: true, unless `names` is given.
  std::optional<bool> header;
  // Names for the fields, by position. Further fields are named by their position, from 1.
  std::vector<std::string> names;
  // Lines above the header, such as a title. Blank lines count.
  std::optional<int> skip_lines;
  // Unquoted text that means null, besides the empty cell.
  std::vector<std::string> null;
  // Whether '"' quotes a field. Without it, quotes are ordinary text.
  bool quoting = true;
  // Any name that iconv knows, such as "windows-1252" or "shift_jis". Default: UTF-8 or UTF-16. A
  // byte order mark overrides it.
  std::string encoding;
  // Numbers are written "1,5" or "1.234,5".
  bool decimal_comma = false;
  // Makes the next character literal, in or out of quotes. `null` is matched before it. '"' says
  // that there is none but the doubled quote, which ends the warnings about backslashes.
  std::optional<char> escape;
  // A delimiter of several characters, such as "||", in place of `delimiter`.
  std::string long_delimiter;
  // Rows at the end that are no records, such as totals. Blank rows do not count. Unset: none, and
  // a row that looks like totals gets a warning.
  std::optional<int> skip_footer;
  // The character that groups digits, as in "3,505".
  std::string thousands;
  // Unset: kReject, but a file whose usual row lacks the last `names` loads with a warning.
  std::optional<ShortRows> short_rows;
  // Unset: kRest, with a warning.
  std::optional<LongRows> long_rows;

  friend bool operator==(const CsvOptions&, const CsvOptions&) = default;
};

struct JsonOptions {
  // Bare NaN, Infinity and -Infinity are read as strings, which a double column takes, and half of
  // a surrogate pair becomes U+FFFD.
  bool lenient = false;

  friend bool operator==(const JsonOptions&, const JsonOptions&) = default;
};

// A record meets it if every field or dotted path equals one of its values. They are compared as
// ids are, so "1" equals 1 and "true" equals true. Nothing stands for null or missing.
using Condition = std::map<std::string, std::vector<std::optional<std::string>>>;

// What becomes of a value that does not fit its column's type.
enum class OnMismatch {
  kReject,
  // The column is null and the value stays in `_rest`, unless the column is required.
  kRest,
};

// How an object's bytes become rows.
struct RecordOptions {
  // "json", "csv", the name of a Format, or "auto", which goes by each object's content.
  std::string format = "auto";
  // JSON: the dotted path of the array that holds the records.
  std::string path;
  CsvOptions csv;
  // The fields, dotted paths or `from_key` columns that together identify an event.
  std::vector<std::string> id;
  // The field or dotted path of the event's time.
  std::string time;
  // For `time` and for columns with no `format`: a strptime pattern, "spreadsheet" (serial days),
  // "epoch_s", "epoch_ms" or "epoch_us". RFC 3339 is read beside it.
  // Default: RFC 3339, its everyday relatives, and epoch numbers.
  std::string time_format;
  // A declared column whose greatest value wins among equal ids.
  std::string order_by;
  std::vector<Column> columns;
  // An object fails whole if more than one of its records, and more than this share, are rejects.
  double max_rejected = 0.05;

  // A record is loaded if it meets any of `keep_if`, or that is empty, and none of `drop_if`.
  std::vector<Condition> keep_if;
  std::vector<Condition> drop_if;
  // Fields and dotted paths that are left out of `_rest` and of json columns, in arrays too.
  std::vector<std::string> omit;
  // Without it `_rest` is always null.
  bool rest = true;
  // A secret, for Column::kHmacSha256 and for Erase. A table has one for its life.
  std::string hash_key;
  OnMismatch on_mismatch = OnMismatch::kReject;
  // Whether new top-level fields become columns.
  bool evolve = false;
  // A pipeline file cannot give one.
  std::shared_ptr<const Transform> transform;

  JsonOptions json;
  // Globs on the files of an archive or the sheets of a workbook. Default: all that are not hidden.
  std::vector<std::string> members;

  friend bool operator==(const RecordOptions&, const RecordOptions&) = default;
};

}  // namespace partingest
