#pragma once

#include <optional>
#include <string_view>

#include "preparation.h"
#include "table.h"

namespace partingest::lake {

// How an edit becomes a version.
struct Publication {
  std::string_view operation;
  // False if it only moves rows between files.
  bool changes_data = true;
  // Called at the newest version before each step. It gives the counters that go with the edit, or
  // nothing to give the edit up.
  absl::FunctionRef<absl::StatusOr<std::optional<Counters>>(const Definition&)> check;
};

// Advances `preparation` outside the table's lock until it holds for the newest version, and
// commits it as the next. Returns whether it did. If it surely has not, the files are deleted.
absl::StatusOr<bool> Publish(Table& table, const TableSpec& spec, Preparation& preparation,
                             const Publication& how);

}  // namespace partingest::lake
