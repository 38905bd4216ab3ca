#include "format/typing/json_text.h"

#include <algorithm>

#include "base/status.h"
#include "base/text.h"
#include "nlohmann/json.hpp"

namespace partingest {
namespace {

// Takes the key or value at the start of `text` off it, with the comma or colon that follows.
std::string_view TakeJsonItem(std::string_view& text) {
  size_t at = 0;
  for (int depth = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (depth == 0 && (c == ',' || c == ':')) break;
    if (c == '{' || c == '[') ++depth;
    if (c == '}' || c == ']') --depth;
    if (c != '"') continue;
    for (++at; text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
  }
  const std::string_view item = TrimSpace(text.substr(0, at));
  text.remove_prefix(std::min(at + 1, text.size()));
  return item;
}

std::string_view Inside(std::string_view json) {
  return TrimSpace(json.substr(1, json.size() - 2));
}

const Slot* SlotOfKey(const Slot& above, std::string_view key) {
  if (key.find('\\') == std::string_view::npos) return above.Find(key.substr(1, key.size() - 2));
  return above.Find(nlohmann::json::parse(key).get<std::string>());
}

}  // namespace

absl::Status ForEachElement(std::string_view array,
                            absl::FunctionRef<absl::Status(std::string_view)> visit) {
  for (std::string_view rest = Inside(array); !rest.empty();) {
    PARTINGEST_RETURN_IF_ERROR(visit(TakeJsonItem(rest)));
  }
  return absl::OkStatus();
}

void AppendWithoutOmitted(std::string_view json, const Slot& slot, std::string& out) {
  const bool is_object = json.starts_with('{');
  if (!slot.holds_omitted || !(is_object || json.starts_with('['))) {
    out.append(json);
    return;
  }
  out.push_back(json.front());
  const size_t empty = out.size();
  for (std::string_view rest = Inside(json); !rest.empty();) {
    const std::string_view key = is_object ? TakeJsonItem(rest) : "";
    const std::string_view value = TakeJsonItem(rest);
    const Slot* below = is_object ? SlotOfKey(slot, key) : &slot;
    if (is_object && below != nullptr && below->omitted) continue;
    if (out.size() > empty) out.push_back(',');
    if (is_object) out.append(key).push_back(':');
    below != nullptr ? AppendWithoutOmitted(value, *below, out) : void(out.append(value));
  }
  out.push_back(json.back());
}

}  // namespace partingest
