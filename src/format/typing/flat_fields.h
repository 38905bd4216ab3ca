#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "format/typing/field_map.h"

namespace partingest {

// Connects fields that come by position, as in CSV, to the slots of a FieldMap.
class FlatFields {
 public:
  using Record = std::span<const std::optional<std::string_view>>;

  explicit FlatFields(FieldMap& map) : map_(map) {}

  // Hands the counts of undeclared fields so far to the map, as SetNames also does.
  void HandOverCounts();
  void SetNames(std::span<const std::string> names);

  // A position's name in quotes, or its number, for a message.
  std::string Describe(size_t index) const;

  void FillSlots(Record record);
  // Appends the members of `_rest`, each after a comma, and counts the record as accepted. A null
  // that no setting mentions is left out unless `with_nulls`.
  void AppendRest(Record record, bool with_nulls, std::string& out);

 private:
  struct Position {
    std::string name;  // Unique.
    std::string key;   // As it goes into `_rest`: ,"name":
    std::vector<Slot*> slots;
    bool taken = false;
    // Even as a second field of that name.
    bool omitted = false;
    FieldCensus::Node* node = nullptr;
    int64_t count = 0;
  };

  void AddPosition(std::string_view name);
  void Bind(Position& position, bool exactly);

  FieldMap& map_;
  std::vector<Position> positions_;
  absl::flat_hash_set<std::string> names_;
  // The slots that no position fills, with their folded paths.
  std::vector<std::pair<Slot*, std::string>> unbound_;
};

}  // namespace partingest
