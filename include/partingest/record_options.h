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
  // The character that makes the next one literal, in or out of quotes. The texts in `null` are
  // recognised before escapes are applied. Set it to '"' to say that the file has no escape but the
  // doubled quote, which ends the warnings about backslashes.
  std::optional<char> escape;
  // A delimiter of several characters, such as "||", in place of `delimiter`.
  std::string long_delimiter;
  // How many rows to drop at the end, such as totals. Blank rows do not count. If unset, none is
  // dropped, and a row that looks like totals gets a warning.
  std::optional<int> skip_footer;
  // The character that groups digits, as in "3,505".
  std::string thousands;
  // If unset, short rows are rejects. But if a file's rows usually lack the last of `names`, it
  // loads with a warning.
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

// A record meets a condition if each field or dotted path in it equals one of the values given for
// it. Values are compared as ids are, so "1" equals 1 and "true" equals true. std::nullopt matches
// a field that is null or missing.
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
  // How to read `time`, and columns that have no `format`. It is a strptime pattern, "spreadsheet"
  // (a count of days), "epoch_s", "epoch_ms" or "epoch_us". RFC 3339 is always read too. By
  // default, RFC 3339, similar spellings and epoch numbers are read.
  std::string time_format;
  // A declared column, such as "updated_at". Of records with the same id, the one with its greatest
  // value wins.
  std::string order_by;
  std::vector<Column> columns;
  // An object fails if more than this share of its records are rejects. A single reject never fails
  // it.
  double max_rejected = 0.05;

  // A record is loaded if it meets at least one condition of `keep_if` and none of `drop_if`. An
  // empty `keep_if` keeps every record.
  std::vector<Condition> keep_if;
  std::vector<Condition> drop_if;
  // Fields and dotted paths that are left out of `_rest` and of json columns, in arrays too.
  std::vector<std::string> omit;
  // If false, `_rest` is always null, so only declared columns are stored.
  bool rest = true;
  // The secret for Column::kHmacSha256 and for Erase. It cannot be changed once a table uses it.
  std::string hash_key;
  OnMismatch on_mismatch = OnMismatch::kReject;
  // Whether new top-level fields become columns.
  bool evolve = false;
  // Your own code for reshaping records. A pipeline file cannot set it.
  std::shared_ptr<const Transform> transform;

  JsonOptions json;
  // Globs on the files of an archive or the sheets of a workbook. Default: all that are not hidden.
  std::vector<std::string> members;

  friend bool operator==(const RecordOptions&, const RecordOptions&) = default;
};

}  // namespace partingest
