#pragma once

// What the log's `protocol` and `metaData` say of a table.

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "actions.h"
#include "lake/file_schema.h"
#include "partingest/delta.h"

namespace partingest::delta {

// Its columns are those that files hold, so without `dt`.
struct TableSchema : lake::FileSchema {
  // kFailedPrecondition if this is not a table of ours that we can read. Its messages and those of
  // `unwritable` continue "the table ...".
  static absl::StatusOr<TableSchema> Parse(const Json& protocol, const Json& metadata);

  absl::Status CheckFits(const TableSpec& table, const DeltaOptions& options) const;
  // The part of that which readers need too: what `dt` holds.
  absl::Status CheckDays(const DeltaOptions& options) const;

  std::string id;
  std::string mode;
  bool has_id = false;
  bool days_by_arrival = false;
  // For each of `columns`, whether readers may expect its bounds in a file's statistics.
  std::vector<bool> indexed;

  // Why we must not write to it, if so.
  absl::Status unwritable;
  bool append_only = false;
  // Whether a writer may add them.
  bool deletion_vectors = false;
  std::optional<int64_t> checkpoint_interval;
  absl::Duration file_retention;
  absl::Duration log_retention;
};

// kInvalidArgument for a declared column that a Delta table cannot have.
absl::Status CheckColumnNames(const TableSpec& table);

// The first commit of a table.
Actions NewTableActions(const TableSpec& table, const DeltaOptions& options, absl::Time now);

// The actions that add the columns that `schema` lacks, and turn deletion vectors on if `options`
// asks for them. There may be none.
Actions UpgradeActions(const TableSpec& table, const DeltaOptions& options,
                       const TableSchema& schema, Json protocol, Json metadata);

// A `metaData` action that gives the table the format that has notes, or none. An earlier release,
// which would pass over them, then refuses it.
Actions FormatWithNotesActions(const Json& metadata);

// One that gives `columns` their types.
Json RetypeAction(std::span<const Column> columns, const Json& metadata);

}  // namespace partingest::delta
