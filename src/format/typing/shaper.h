#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "base/digest.h"
#include "format/typing/field_map.h"
#include "format/typing/json_text.h"
#include "partingest/options.h"

namespace partingest {

// Stands between a record's slots and its row: filters, omits and hashes, and says which cell each
// setting reads.
class Shaper {
 public:
  // All outlive it. `document` is what lies around the record.
  Shaper(const PipelineOptions& options, FieldMap& fields, FieldMap& document);

  // The cells last as long as the shaper. A column's, and the same before it is hashed.
  const Cell& CellOf(size_t column) const { return *cells_[column].shaped; }
  const Cell& PlainCellOf(size_t column) const { return *cells_[column].plain; }
  // A field's, unless `name` stands for a column that reads the key or the document, or is hashed.
  const Cell& IdCellOf(const std::string& name);
  const Cell& TimeCellOf(const std::string& name);

  // What `from_key` columns read, until the next call.
  void SetKeyFields(std::span<const std::pair<std::string, std::string>> key_fields);

  // Whether the filters let the current record pass.
  bool Keeps() const;
  // Whether they test this cell.
  bool Filters(const Cell& cell) const;
  // Whether the record has a place, if only an empty one, for each field that they test.
  bool HasFilteredFields() const;
  // Omits and hashes in it.
  void Hide() {
    if (!holders_.empty() || !hashed_.empty()) HideAll();
  }
  // Omits in the current document.
  void HideInDocument();

 private:
  struct ColumnCells {
    const Cell* plain = nullptr;
    const Cell* shaped = nullptr;
    // If it comes from the key, or is hashed.
    Cell own;
  };
  struct Test {
    const Cell* cell = nullptr;
    absl::flat_hash_set<std::string> values;
    bool null = false;
  };
  using Tests = std::vector<Test>;
  // A slot with something omitted below it, and its text without that.
  using Holder = std::pair<Slot*, std::string>;

  // The cell of the first column that `picks`, or else of the field.
  template <typename Picks>
  const Cell& Resolve(const std::string& name, const Cell* ColumnCells::* which, Picks picks);
  std::vector<Tests> Compile(const std::vector<Condition>& conditions);
  void HideAll();
  void Omit(std::vector<Holder>& holders);

  const RecordOptions& records_;
  FieldMap& fields_;
  std::vector<ColumnCells> cells_;
  std::vector<Tests> keep_if_;
  std::vector<Tests> drop_if_;
  std::vector<Holder> holders_;
  std::vector<Holder> document_holders_;
  // By the column's place.
  std::vector<std::pair<size_t, TextHasher>> hashed_;
  HeldJson held_;
  std::string held_text_;
};

}  // namespace partingest
