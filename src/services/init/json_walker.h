#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "format/typing/cell.h"

namespace partingest {

// A member of a JSON object that a dotted path can reach.
struct JsonNode {
  std::string path;
  size_t depth = 1;
  Cell::Kind kind = Cell::kNull;
  // A string's content, or a number as written.
  std::string text;
  // For an array: how many of its elements are objects.
  size_t objects = 0;
};

enum class JsonEnd {
  kWhole,
  kMoreFollows,
  kBroken,  // Or cut short.
};

// Appends the members of the first value in `text`, three levels deep and as far as it is valid.
JsonEnd WalkJson(std::string_view text, std::vector<JsonNode>& nodes);

}  // namespace partingest
