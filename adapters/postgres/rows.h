#pragma once

#include "absl/functional/function_ref.h"
#include "catalog.h"

namespace partingest::postgres {

// How rows with unique ids reach the table.
enum class Route {
  // New ids are copied straight in, and only the others are staged and merged. It fails with a
  // unique violation if another worker adds one of those ids meanwhile, and can deadlock.
  kDirect,
  // All are staged, and merged in order of id, so that two such commits never deadlock.
  kStaged,
};

// Applies the change in the caller's transaction. The next statement may still report its error.
absl::Status WriteRows(Connection& connection, const StoredTable& stored, const Change& change,
                       Route route);

absl::Status ReadRows(Connection& connection, const StoredTable& stored, const TableSpec& table,
                      const RowQuery& query, absl::FunctionRef<absl::Status(const Row&)> visit);

// As in Sink, in a transaction that has locked all other writers out.
absl::StatusOr<int64_t> RemoveRows(Connection& connection, const StoredTable& stored,
                                   const TableSpec& table, const RowQuery& query,
                                   absl::FunctionRef<bool(const Row&)> selects);
absl::StatusOr<std::vector<Column>> WidenColumns(Connection& connection, const StoredTable& stored,
                                                 const TableSpec& table, const Widening& how);

}  // namespace partingest::postgres
