#pragma once

#include <string_view>

namespace partingest {

// One value of a record, as its source wrote it. The text is borrowed, valid UTF-8 and free of NUL.
struct Cell {
  enum Kind {
    kAbsent,
    kNull,
    kBool,
    kNumber,
    kString,
    kText,     // From a format without types, such as CSV.
    kKeyText,  // From the object's key.
    kNested,
  };

  bool has_value() const { return kind > kNull; }

  // As ids are compared. The number 1.0 is the id 1: a column of integers turns into floats once it
  // has held a null.
  std::string_view IdText() const {
    if (kind != kNumber || !text.ends_with('0')) return text;
    const size_t last = text.find_last_not_of('0');
    return last != std::string_view::npos && text[last] == '.' ? text.substr(0, last) : text;
  }

  Kind kind = kAbsent;
  // Strings without their quotes and escapes; all else as written.
  std::string_view text;
  // As written. Empty for kText and kKeyText.
  std::string_view json;
};

}  // namespace partingest
