#include "format/typing/shaper.h"

#include <algorithm>

#include "base/status.h"
#include "base/text.h"
#include "model/shaping.h"

namespace partingest {

Shaper::Shaper(const PipelineOptions& options, FieldMap& fields, FieldMap& document)
    : records_(options.records), fields_(fields), cells_(records_.columns.size()), held_(options) {
  for (size_t i = 0; i < cells_.size(); ++i) {
    const Column& column = records_.columns[i];
    ColumnCells& cells = cells_[i];
    cells.plain = &cells.own;
    if (column.from_key.empty()) {
      Slot& slot = column.from.empty() ? document.AddPath(column.from_document)
                                       : fields.AddPath(column.from);
      slot.taken = true;
      cells.plain = &slot.cell;
    }
    cells.shaped = column.hash == Column::kPlain ? cells.plain : &cells.own;
    if (column.hash == Column::kPlain) continue;
    hashed_.emplace_back(i, TextHasher(column.hash == Column::kSha256 ? "" : records_.hash_key));
  }
  keep_if_ = Compile(records_.keep_if);
  drop_if_ = Compile(records_.drop_if);
  for (const auto& [map, holders] :
       {std::pair{&fields, &holders_}, {&document, &document_holders_}}) {
    for (Slot& slot : map->slots()) {
      if (slot.holds_omitted && (map == &fields || slot.taken)) holders->emplace_back(&slot, "");
    }
  }
}

template <typename Picks>
const Cell& Shaper::Resolve(const std::string& name, const Cell* ColumnCells::* which,
                            Picks picks) {
  const auto column = std::ranges::find_if(records_.columns, picks);
  if (column == records_.columns.end()) return fields_.AddPath(name).cell;
  return *(cells_[column - records_.columns.begin()].*which);
}

const Cell& Shaper::IdCellOf(const std::string& name) {
  return Resolve(name, &ColumnCells::shaped,
                 [&](const Column& column) { return GivesIdPart(column, name); });
}

const Cell& Shaper::TimeCellOf(const std::string& name) {
  return Resolve(name, &ColumnCells::shaped, [&](const Column& column) {
    return column.name == name && !column.from_document.empty();
  });
}

std::vector<Shaper::Tests> Shaper::Compile(const std::vector<Condition>& conditions) {
  std::vector<Tests> compiled;
  for (const Condition& condition : conditions) {
    Tests& tests = compiled.emplace_back();
    for (const auto& entry : condition) {
      const auto picks = [&](const Column& column) {
        return column.name == entry.first && column.from.empty();
      };
      Test& test = tests.emplace_back(Test{&Resolve(entry.first, &ColumnCells::plain, picks)});
      for (const std::optional<std::string>& value : entry.second) {
        value ? void(test.values.insert(*value)) : void(test.null = true);
      }
    }
  }
  return compiled;
}

void Shaper::SetKeyFields(std::span<const std::pair<std::string, std::string>> key_fields) {
  for (size_t i = 0; i < cells_.size(); ++i) {
    const std::string& name = records_.columns[i].from_key;
    if (name.empty()) continue;
    const auto field =
        std::ranges::find(key_fields, name, [](const auto& entry) { return entry.first; });
    cells_[i].own = field == key_fields.end() ? Cell() : Cell{Cell::kKeyText, field->second};
  }
}

bool Shaper::Keeps() const {
  const auto met = [](const Tests& tests) {
    return std::ranges::all_of(tests, [](const Test& test) {
      if (!test.cell->has_value()) return test.null;
      return test.values.contains(internal::ToAbsl(test.cell->IdText()));
    });
  };
  return (keep_if_.empty() || std::ranges::any_of(keep_if_, met)) &&
         std::ranges::none_of(drop_if_, met);
}

bool Shaper::Filters(const Cell& cell) const {
  const auto tested = [&](const Tests& tests) {
    return std::ranges::count(tests, &cell, &Test::cell) > 0;
  };
  return std::ranges::any_of(keep_if_, tested) || std::ranges::any_of(drop_if_, tested);
}

bool Shaper::HasFilteredFields() const {
  const auto present = [](const Tests& tests) {
    return std::ranges::none_of(tests,
                                [](const Test& test) { return test.cell->kind == Cell::kAbsent; });
  };
  return std::ranges::all_of(keep_if_, present) && std::ranges::all_of(drop_if_, present);
}

void Shaper::Omit(std::vector<Holder>& holders) {
  for (auto& [slot, text] : holders) {
    Cell& cell = slot->cell;
    if (!cell.has_value()) continue;
    // A string or a cell of CSV can hold JSON too.
    const bool nested = cell.kind == Cell::kNested;
    if (!nested && !held_.Read(cell.text, held_text_)) continue;
    text.clear();
    AppendWithoutOmitted(nested ? cell.text : held_text_, *slot, held_, text);
    const size_t size = text.size();
    if (cell.kind == Cell::kString) AppendJsonString(std::string(text), text);
    cell.text = std::string_view(text).substr(0, size);
    cell.json = nested ? cell.text : std::string_view(text).substr(size);
  }
}

void Shaper::HideAll() {
  Omit(holders_);
  for (auto& [column, hasher] : hashed_) {
    const Cell& plain = *cells_[column].plain;
    // An empty value stays so, or all that lack one would seem to share it.
    const bool hashable = plain.has_value() && plain.kind != Cell::kNested && !plain.text.empty();
    cells_[column].own =
        hashable ? Cell{Cell::kString, hasher.HexOf(plain.IdText())} : Cell{plain.kind, ""};
  }
}

void Shaper::HideInDocument() { Omit(document_holders_); }

}  // namespace partingest
