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

  // The column that a file has with this name and field id, which is -1 if it has none.
  std::optional<size_t> FindStored(std::string_view name, int field_id) const;

  // Where each declared column is, if the table has it.
  std::vector<std::optional<size_t>> Places(const TableSpec& table) const;

  bool SameColumns(const FileSchema& other) const {
    return columns == other.columns && field_ids == other.field_ids;
  }

  std::vector<Column> columns;
  // Indexes into `columns`.
  std::array<size_t, kOwn> own = {};
  // The column that holds a file's day, where the files have one.
  std::optional<size_t> day;
  // For each column, where a format knows columns by number and not by name.
  std::vector<int> field_ids;
};

}  // namespace partingest::lake
