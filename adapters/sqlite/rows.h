#pragma once

// The rows of a sink's table. All run in the caller's transaction.

#include "catalog.h"
#include "connection.h"
#include "partingest/sink.h"

namespace partingest::sqlite {

// For a transaction that writes these changes, of which there is at least one.
absl::Status SizePageCache(Connection& connection, std::span<const Change> changes);

// Does what the table's mode says. `stored` has all of the change's columns.
absl::Status WriteRows(Connection& connection, const StoredTable& stored, const Change& change);

absl::Status ReadRows(Connection& connection, const StoredTable& stored, const TableSpec& table,
                      const RowQuery& query, absl::FunctionRef<absl::Status(const Row&)> visit);

// As in Sink.
absl::StatusOr<int64_t> RemoveRows(Connection& connection, const StoredTable& stored,
                                   const TableSpec& table, const RowQuery& query,
                                   absl::FunctionRef<bool(const Row&)> selects);
absl::StatusOr<std::vector<Column>> WidenColumns(Connection& connection, const StoredTable& stored,
                                                 const TableSpec& table, const Widening& how);

}  // namespace partingest::sqlite
