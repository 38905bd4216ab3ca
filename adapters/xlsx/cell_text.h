#pragma once

// How the values of cells are spelled.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace partingest::xlsx {

// What a cell's number format says about its meaning.
struct NumberStyle {
  bool date = false;
  bool clock = false;
  // A duration, whose hours go past 24.
  bool elapsed = false;
  // Zeros fill a whole number to this many digits, as in a postal code.
  size_t least_digits = 0;
};

NumberStyle BuiltInStyle(int64_t id);
NumberStyle StyleOfCode(std::string_view code);

// `value` is as stored. Dates and times come out in ISO 8601, and other numbers in full, however
// the format rounds them.
std::string NumberText(std::string_view value, NumberStyle style, bool from_1904,
                       bool decimal_comma);

// Undoes the escapes for control characters, such as "_x000D_".
void UnescapeControls(std::string& text);

}  // namespace partingest::xlsx
