#pragma once

// What the log's `protocol` and `metaData` say of a table.

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "actions.h"
#include "partingest/sink.h"

namespace partingest::delta {

// The columns that every table has, besides `dt`.
enum Own { kId, kTime, kSource, kPartition, kKey, kVersion, kRow, kRest, kRankTime, kCommit, kOwn };

struct TableSchema {
  // kFailedPrecondition if this is not a table of ours that we can read. Its messages and those of
  // `unwritable` continue "the table ...".
  static absl::StatusOr<TableSchema> Parse(const Json& protocol, const Json& metadata);

  // Names differ beyond case.
  std::optional<size_t> Find(std::string_view name) const;

  // Where each declared column is, if the table has it.
  std::vector<std::optional<size_t>> Places(const TableSpec& table) const;

  absl::Status CheckFits(const TableSpec& table) const;

  std::string id;
  std::string mode;
  bool has_id = false;
  // Those that files hold, so without `dt`.
  std::vector<Column> columns;
  // Indexes into `columns`.
  std::array<size_t, kOwn> own = {};
  // For each of `columns`, whether readers may expect its bounds in a file's statistics.
  std::vector<bool> indexed;

  // Why we must not write to it, if so.
  absl::Status unwritable;
  bool append_only = false;
  std::optional<int64_t> checkpoint_interval;
  absl::Duration file_retention;
  absl::Duration log_retention;
};

// kInvalidArgument for a declared column that a Delta table cannot have.
absl::Status CheckColumnNames(const TableSpec& table);

// The first commit of a table.
Actions NewTableActions(const TableSpec& table, absl::Time now);

// A `metaData` action that adds the columns that `schema` lacks, or none.
Actions AddColumnsActions(const TableSpec& table, const TableSchema& schema, const Json& metadata);

// One that gives the table the format that has notes, or none. An earlier release, which would pass
// over them, then refuses it.
Actions FormatWithNotesActions(const Json& metadata);

// One that gives `columns` their types.
Json RetypeAction(std::span<const Column> columns, const Json& metadata);

}  // namespace partingest::delta
