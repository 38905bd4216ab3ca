#pragma once

// What the log's `protocol` and `metaData` say of a table.

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "actions.h"
#include "lake/definition.h"

namespace partingest::delta {

// Its columns are those that files hold, so without `dt`.
struct TableSchema : lake::Definition {
  // kFailedPrecondition if this is not a table of ours that we can read. Its messages and those of
  // `unwritable` continue "the table ...".
  static absl::StatusOr<TableSchema> Parse(const Json& protocol, const Json& metadata,
                                           const lake::Settings& settings);

  // For each of `columns`, whether readers may expect its bounds in a file's statistics.
  std::vector<bool> indexed;

  bool append_only = false;
  std::optional<int64_t> checkpoint_interval;
  absl::Duration file_retention;
  absl::Duration log_retention;
};

// The first commit of a table.
Actions NewTableActions(const TableSpec& table, const lake::Settings& settings, absl::Time now);

// The actions that add the columns that `schema` lacks, and turn deletion vectors on if `settings`
// asks for them. There may be none.
Actions UpgradeActions(const TableSpec& table, const lake::Settings& settings,
                       const TableSchema& schema, Json protocol, Json metadata);

// A `metaData` action that gives the table the format that has notes, or none. An earlier release,
// which would pass over them, then refuses it.
Actions FormatWithNotesActions(const Json& metadata);

// One that gives `columns` their types.
Json RetypeAction(std::span<const Column> columns, const Json& metadata);

}  // namespace partingest::delta
