#pragma once

#include <optional>
#include <string_view>

#include "lake/preparation.h"
#include "table.h"

namespace partingest::delta {

// How an edit becomes a version.
struct Publication {
  std::string_view operation;
  // False if it only moves rows between files.
  bool changes_data = true;
  // Called at the newest version before each step. It gives the actions that go with the edit's, or
  // nothing to give the edit up.
  absl::FunctionRef<absl::StatusOr<std::optional<Actions>>(const TableSchema&)> check;
};

// Advances `preparation` outside the table's lock until it holds for the newest version, and
// commits it as the next. Returns whether it did. If it surely has not, the files are deleted.
absl::StatusOr<bool> Publish(Table& table, const TableSpec& spec, lake::Preparation& preparation,
                             const Publication& how);

}  // namespace partingest::delta
