#include "format/typing/flat_fields.h"

#include <algorithm>

#include "base/text.h"
#include "fmt/format.h"

namespace partingest {

void FlatFields::HandOverCounts() {
  for (Position& position : positions_) {
    if (position.slots.empty() && !position.omitted)
      map_.CountUndeclared(position.name, std::exchange(position.count, 0));
  }
}

void FlatFields::SetNames(std::span<const std::string> names) {
  HandOverCounts();
  positions_.clear();
  names_.clear();
  unbound_.clear();
  for (Slot& slot : map_.slots()) {
    unbound_.emplace_back(&slot, names.empty() ? "" : FoldName(slot.path));
  }
  for (const std::string& name : names) AddPosition(name);
  for (const bool exactly : {true, false}) {
    for (Position& position : positions_) Bind(position, exactly);
  }
}

// A field without a name goes by its position, and a repeated name gets the position as a suffix.
void FlatFields::AddPosition(std::string_view name) {
  const std::string number = fmt::to_string(positions_.size() + 1);
  Position& position = positions_.emplace_back();
  position.name = name.empty() ? number : std::string(name);
  while (!names_.insert(position.name).second) position.name.append("_").append(number);
  position.omitted = std::ranges::any_of(map_.slots(), [&](const Slot& slot) {
    return slot.omitted && FoldName(slot.path) == FoldName(name.empty() ? number : name);
  });
  position.node = map_.census().Child(map_.census().root(), position.name);
  position.key.push_back(',');
  AppendJsonString(position.name, position.key);
  position.key.push_back(':');
}

void FlatFields::Bind(Position& position, bool exactly) {
  const std::string folded = exactly ? "" : FoldName(position.name);
  std::erase_if(unbound_, [&](const auto& unbound) {
    const auto& [slot, folded_path] = unbound;
    if (exactly ? slot->path != position.name : folded_path != folded) return false;
    position.slots.push_back(slot);
    position.taken = position.taken || slot->taken;
    return true;
  });
}

std::string FlatFields::Describe(size_t index) const {
  return index < positions_.size() ? QuoteExcerpt(positions_[index].name)
                                   : fmt::to_string(index + 1);
}

void FlatFields::FillSlots(Record record) {
  while (positions_.size() < record.size()) {
    AddPosition("");
    Bind(positions_.back(), true);
  }
  map_.StartRecord();
  for (size_t i = 0; i < record.size(); ++i) {
    if (record[i]) map_.census().Note(positions_[i].node, kStringField);
    for (Slot* slot : positions_[i].slots) {
      slot->cell = {.kind = record[i] ? Cell::kText : Cell::kNull, .text = record[i].value_or("")};
      slot->depth = 0;
    }
  }
}

void FlatFields::AppendRest(Record record, bool with_nulls, std::string& out) {
  for (size_t i = 0; i < record.size(); ++i) {
    Position& position = positions_[i];
    if (position.omitted ||
        (position.taken && std::ranges::none_of(position.slots, &Slot::rescued))) {
      continue;
    }
    ++position.count;
    if (!record[i] && !with_nulls && position.slots.empty()) continue;
    out.append(position.key);
    if (record[i]) {
      const auto holder = std::ranges::find(position.slots, true, &Slot::holds_omitted);
      AppendJsonString(holder == position.slots.end() ? *record[i] : (*holder)->cell.text, out);
    } else {
      out.append("null");
    }
  }
}

}  // namespace partingest
