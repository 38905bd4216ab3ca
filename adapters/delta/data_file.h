#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "actions.h"
#include "deletion_vector.h"
#include "lake/workspace.h"
#include "table_schema.h"

namespace partingest::delta {

// A file of the table: the body of an `add`.
struct DataFile final : lake::StoredFile {
  static absl::StatusOr<DataFile> FromJson(const Json& add);
  // With a new key, and the statistics that readers of a table with `schema` expect.
  static DataFile New(const lake::WrittenFile& written, const TableSchema& schema, absl::Time now);
  // One that the lake library was given or has made.
  static const DataFile& Of(const lake::FilePtr& file) {
    return static_cast<const DataFile&>(*file);
  }

  // The same file of `rows` rows, with another vector.
  DataFile With(DeletionVector other, size_t rows) const;

  Json AddAction(bool changes_data) const;
  Json RemoveAction(bool changes_data, absl::Time now) const;

  std::string Identity() const override;
  TextRange RangeOf(lake::Own column) const override;
  std::optional<int64_t> Rows() const override;
  bool HasMarks() const override { return vector.has_value(); }
  absl::StatusOr<std::vector<bool>> ReadMarks(ObjectStore& store, size_t rows) const override;

  // `key` as the log spells it.
  std::string path;
  int64_t modified_millis = 0;
  std::string stats;
  Json tags;
  std::optional<DeletionVector> vector;
};

// The DataFile::Identity of the file that the body of an `add` or a `remove` names.
std::string IdentityIn(const Json& body);

}  // namespace partingest::delta
