#pragma once

// The tables that the ledger or the sink keeps for itself, and their format version.

#include <span>
#include <string_view>

#include "connection.h"

namespace partingest::postgres {

struct OwnTables {
  // "ledger" or "sink". The version is in the table partingest_NAME_format.
  std::string_view name;
  int format = 0;
  // Statements that end with ';', where {0} stands for `prefix`.
  std::string_view definition;
  // One statement each that takes them from format 1 to 2, from 2 to 3 and so on. The definition is
  // of format 1.
  std::span<const std::string_view> upgrades;
};

// Below, `prefix` is a quoted schema and a dot, or empty for the search path.

// 0 if they do not exist. A newer format is kFailedPrecondition.
absl::StatusOr<int64_t> StoredFormat(Connection& connection, const OwnTables& tables,
                                     std::string_view prefix);

// Begins a transaction that is the only one of ours to define tables in this database.
absl::Status BeginDefining(Connection& connection);

// Creates or upgrades them, if need be. Call it after BeginDefining.
absl::Status EnsureOwnTables(Connection& connection, const OwnTables& tables,
                             std::string_view prefix);

}  // namespace partingest::postgres
