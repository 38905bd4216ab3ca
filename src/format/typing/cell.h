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

  Kind kind = kAbsent;
  // Strings without their quotes and escapes; all else as written.
  std::string_view text;
  // As written. Empty for kText and kKeyText.
  std::string_view json;
};

}  // namespace partingest
