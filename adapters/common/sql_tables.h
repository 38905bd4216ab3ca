#pragma once

// What the sinks that keep their rows in SQL tables have in common.

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "partingest/sink.h"

namespace partingest::internal {

inline bool HasUniqueIds(const TableSpec& table) {
  return table.has_id && table.mode != Mode::kAppend;
}

// The columns of a table's one index, which finds the rows that a commit replaces. It is unique if
// the ids are.
inline std::string_view IndexedColumns(const TableSpec& table) {
  if (table.mode == Mode::kMerge) return "_id";
  if (table.mode == Mode::kAppend) return "_source, _key";
  return table.has_id ? "_source, _partition, _id" : "_source, _partition";
}

// The refusal of a table of which `fact` is true, against `setting`.
inline absl::Status TableContradicts(const TableSpec& table, const std::string& fact,
                                     const std::string& setting) {
  return absl::FailedPreconditionError("table " + table.name + " " + fact + "; restore " + setting +
                                       ", or set sink.table to another name");
}

// For `setting` there.
inline constexpr const char* kTypeOrMigrate =
    "its type, run `partingest migrate` if the new one is wider";

inline absl::Status CheckModeAndId(const TableSpec& table, const std::string& stored_mode,
                                   bool stored_has_id) {
  if (const std::string mode(ToString(table.mode)); stored_mode != mode) {
    return TableContradicts(table, "has mode " + stored_mode + ", not " + mode, "sink.mode");
  }
  if (stored_has_id == table.has_id) return absl::OkStatus();
  return TableContradicts(table, stored_has_id ? "was made with an id" : "was made without an id",
                          "records.id");
}

}  // namespace partingest::internal
