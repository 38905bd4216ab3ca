#include "format/typing/json_text.h"

#include <algorithm>

#include "base/status.h"
#include "base/text.h"
#include "format/typing/json_mender.h"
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

Slot* SlotOfKey(const Slot& above, std::string_view key) {
  if (key.find('\\') == std::string_view::npos) return above.Find(key.substr(1, key.size() - 2));
  return above.Find(UnquoteJson(key));
}

// `indexed`: the indexes of `slot` count this array, and not one around it.
void AppendShown(std::string_view json, const Slot& slot, bool indexed, HeldJson& held,
                 std::string& out);

void AppendShownElement(std::string_view value, const Slot& array, const Slot* own, HeldJson& held,
                        std::string& out) {
  if (own != nullptr && own->omitted) {
    out.append("null");
  } else if (own != nullptr && own->holds_omitted) {
    std::string shown;
    AppendShown(value, array, false, held, shown);
    AppendShown(shown, *own, true, held, out);
  } else {
    AppendShown(value, array, false, held, out);
  }
}

void AppendShown(std::string_view json, const Slot& slot, bool indexed, HeldJson& held,
                 std::string& out) {
  const bool is_object = json.starts_with('{');
  if (std::string inner;
      slot.holds_omitted && json.starts_with('"') && held.Read(UnquoteJson(json), inner)) {
    std::string shown;
    AppendShown(inner, slot, indexed, held, shown);
    AppendJsonString(shown, out);
    return;
  }
  if (!slot.holds_omitted || !(is_object || json.starts_with('['))) {
    out.append(json);
    return;
  }
  out.push_back(json.front());
  size_t count = 0;
  for (std::string_view rest = Inside(json); !rest.empty();) {
    const std::string_view key = is_object ? TakeJsonItem(rest) : "";
    const std::string_view value = TakeJsonItem(rest);
    const Slot* below = is_object ? SlotOfKey(slot, key) : nullptr;
    if (below != nullptr && below->omitted) continue;
    if (count++ > 0) out.push_back(',');
    if (!is_object) {
      const Slot* own = indexed ? slot.Find(std::to_string(count - 1)) : nullptr;
      AppendShownElement(value, slot, own, held, out);
      continue;
    }
    out.append(key).push_back(':');
    below != nullptr ? AppendShown(value, *below, true, held, out) : void(out.append(value));
  }
  out.push_back(json.back());
}

}  // namespace

absl::Status ForEachElement(std::string_view array,
                            absl::FunctionRef<absl::Status(std::string_view)> visit) {
  for (std::string_view rest = Inside(array); !rest.empty();) {
    PARTINGEST_RETURN_IF_ERROR(visit(TakeJsonItem(rest)));
  }
  return absl::OkStatus();
}

void ForEachSlot(std::string_view json, const Slot& slot,
                 absl::FunctionRef<void(Slot& below, std::string_view value)> visit) {
  size_t index = 0;
  for (std::string_view rest = Inside(json); !rest.empty(); ++index) {
    Slot* below = json.starts_with('{') ? SlotOfKey(slot, TakeJsonItem(rest))
                                        : slot.Find(std::to_string(index));
    const std::string_view value = TakeJsonItem(rest);
    if (below != nullptr) visit(*below, value);
  }
}

std::string UnquoteJson(std::string_view string) {
  if (string.find('\\') == std::string_view::npos) {
    return std::string(string.substr(1, string.size() - 2));
  }
  return nlohmann::json::parse(string).get<std::string>();
}

bool HeldJson::Read(std::string_view text, std::string& json) {
  text = TrimSpace(text);
  if (!text.starts_with('{') && !text.starts_with('[')) return false;
  json.clear();
  lenient_ ? void(JsonMender().Append(text, true, json)) : void(json = text);
  return parser_.IsValid(json);
}

void AppendWithoutOmitted(std::string_view json, const Slot& slot, HeldJson& held,
                          std::string& out) {
  AppendShown(json, slot, true, held, out);
}

}  // namespace partingest
