#include "format/json/glued_damage.h"

#include <algorithm>
#include <vector>

#include "base/text.h"

namespace partingest {
namespace {

// Whether a value, or the content of a string, can start after `text`.
bool AwaitsValue(std::string_view text) {
  text = TrimEnd(text);
  if (text.ends_with('"')) text = TrimEnd(text.substr(0, text.size() - 1));
  return text.ends_with(':') || text.ends_with('[') || text.ends_with(',');
}

}  // namespace

GluedDamage MeasureGluedDamage(std::string_view text) {
  // Or each of many cut records would scan all the others.
  constexpr size_t kMostOpen = 256;
  std::vector<size_t> open;
  bool glued = false;
  GluedDamage damage;
  for (size_t at = 1; at < text.size() && text[at] != '\n' && open.size() < kMostOpen; ++at) {
    const char c = text[at];
    if (c == '{' || c == '[') open.push_back(at);
    if (c != '}' && c != ']') continue;
    const size_t next = std::min(text.find_first_not_of(" \t\r", at + 1), text.size());
    const bool at_joint = c == '}' && text.substr(next).starts_with('{');
    if (open.empty()) {
      if (at_joint || next == text.size() || text[next] == '\n') return {.least_size = at};
      continue;
    }
    if (at_joint && !glued) {
      glued = true;
      damage.holds_rest = text[open.back()] == '{' && AwaitsValue(text.substr(0, open.back()));
    }
    open.pop_back();
  }
  return damage;
}

}  // namespace partingest
