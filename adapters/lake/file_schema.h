#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "partingest/sink.h"

namespace partingest::lake {

// The columns that every table has, in the order of kSystemColumns.
enum Own { kId, kTime, kSource, kPartition, kKey, kVersion, kRow, kRest, kRankTime, kCommit, kOwn };

// The columns of a table's data files.
struct FileSchema {
  // Names differ beyond case.
  std::optional<size_t> Find(std::string_view name) const;

  // Where each declared column is, if the table has it.
  std::vector<std::optional<size_t>> Places(const TableSpec& table) const;

  std::vector<Column> columns;
  // Indexes into `columns`.
  std::array<size_t, kOwn> own = {};
};

}  // namespace partingest::lake
