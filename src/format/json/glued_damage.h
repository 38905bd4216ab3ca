#pragma once

#include <cstddef>
#include <string_view>

namespace partingest {

// Reading resumes at `}{` after a damaged record, but the record may itself hold such a pair, in a
// list without commas or a string without escapes.
struct GluedDamage {
  // No `}{` before this offset ends the record.
  size_t least_size = 0;
  // The record never closes, and what follows on its line could be its content.
  bool holds_rest = false;
};

// `text` starts with the damaged record. Quotes are ignored, since they may be the damage.
GluedDamage MeasureGluedDamage(std::string_view text);

}  // namespace partingest
