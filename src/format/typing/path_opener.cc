#include "format/typing/path_opener.h"

#include <algorithm>
#include <limits>

#include "base/text.h"
#include "fmt/format.h"
#include "model/shaping.h"

namespace partingest {

void PathOpener::Watch(FieldMap& fields) {
  for (Slot& slot : fields.slots()) {
    if (slot.below.empty()) continue;
    const bool indexed = std::ranges::any_of(
        slot.below, [](const auto& below) { return IsArrayIndex(below.first); });
    parents_.push_back({.slot = &slot, .indexed = indexed});
  }
  std::ranges::stable_sort(parents_, {}, [](const Parent& one) { return one.slot->path.size(); });
}

void PathOpener::OpenAll(RecordWriter& warnings) {
  if (!unescaped_.empty()) unescaped_.clear();
  for (auto& [slot, indexed, json] : parents_) {
    const Cell& cell = slot->cell;
    if (cell.kind == Cell::kNested && indexed && cell.json.starts_with('[')) Fill(cell.json, *slot);
    if (cell.kind != Cell::kString && cell.kind != Cell::kText) continue;
    if (held_.Read(cell.text, json)) {
      Fill(json, *slot);
    } else if (TrimStart(cell.text).starts_with('{')) {
      warnings.Warn(fmt::format(
          "the field {} starts like JSON but is not valid, so paths into it find nothing; "
          "records.json.lenient reads NaN, and records.csv.escape undoes backslashes",
          QuoteExcerpt(slot->path)));
    }
  }
}

void PathOpener::Fill(std::string_view json, const Slot& slot) {
  ForEachSlot(json, slot, [&](Slot& below, std::string_view value) {
    // A field whose own name has the dots wins.
    constexpr int kDeepest = std::numeric_limits<int>::max();
    if (!below.Accepts(kDeepest)) return;
    below.cell = CellOf(value);
    below.depth = kDeepest;
    if (below.cell.kind == Cell::kNested && !below.below.empty()) Fill(value, below);
  });
}

Cell PathOpener::CellOf(std::string_view value) {
  switch (value[0]) {
    case '"':
      return {Cell::kString, unescaped_.emplace_back(UnquoteJson(value)), value};
    case '{':
    case '[':
      return {Cell::kNested, value, value};
    case 't':
    case 'f':
      return {Cell::kBool, value, value};
    default:
      return {value[0] == 'n' ? Cell::kNull : Cell::kNumber, value, value};
  }
}

}  // namespace partingest
