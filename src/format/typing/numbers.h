#pragma once

// Numbers from text. Nothing but ParseDouble goes through a double, or rounds.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "partingest/record_options.h"
#include "partingest/schema.h"

namespace partingest {

__extension__ using Int128 = __int128;

// A number times a power of ten.
struct ScaledNumber {
  Int128 value = 0;   // Rounded down.
  bool exact = true;  // Whether that lost nothing.
};

// `text` times 10^scale, if it is a number such as "-1.5e3", "+7" or ".5" and the result has at
// most 38 digits.
std::optional<ScaledNumber> ParseScaled(std::string_view text, int scale);

std::optional<int64_t> ParseInt64(std::string_view text);
// Takes "NaN" and "Infinity", but no finite number beyond the range of a double.
std::optional<double> ParseDouble(std::string_view text);
// Sets `out` to the text of a decimal Value, if the number fits `type` exactly.
bool ParseDecimal(std::string_view text, const ColumnType& type, std::string& out);

// What groups digits in these files. Empty if nothing does.
inline std::string_view ThousandsMark(const CsvOptions& csv) {
  return csv.thousands.empty() && csv.decimal_comma ? std::string_view(".") : csv.thousands;
}

// Sets `out` to "1234.5" for "1.234,5" and the like. False if `thousands` stands elsewhere than
// between groups of digits, or there is a point that marks no decimals.
bool Ungroup(std::string_view text, std::string_view thousands, char decimal_mark,
             std::string& out);

bool IsJsonNumber(std::string_view text);
// Whether a JSON number has neither a point nor an exponent.
bool IsWholeNumber(std::string_view number);

}  // namespace partingest
