#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lake/preparation.h"
#include "lake/workspace.h"
#include "manifest.h"

namespace partingest::iceberg {

using EntryPtr = std::shared_ptr<const Entry>;

// A file of rows, with the files of position deletes that may be about it.
struct DataFile final : lake::StoredFile {
  DataFile(EntryPtr its_entry, const TableSchema& schema);
  // With a new key.
  static DataFile New(const lake::WrittenFile& written, const TableSchema& schema);
  // One that the lake library was given or has made.
  static const DataFile& Of(const lake::FilePtr& file) {
    return static_cast<const DataFile&>(*file);
  }

  // By what the manifests say.
  bool MayLoseRowsTo(const Entry& other) const;
  void Add(EntryPtr other, const TableSchema& schema);
  // The same file with one new file of deletes, `bytes`, in place of all that it has.
  DataFile With(const std::vector<bool>& marks, const TableSchema& schema,
                std::string& bytes) const;

  std::string Identity() const override;
  lake::TextRange RangeOf(lake::Own column) const override {
    return entry->RangeOf(own_ids[column]);
  }
  std::optional<int64_t> Rows() const override { return entry->rows; }
  bool HasMarks() const override { return !deletes.empty(); }
  absl::StatusOr<std::vector<bool>> ReadMarks(ObjectStore& store, size_t rows) const override;

  EntryPtr entry;
  std::array<int, lake::kOwn> own_ids = {};
  // By their keys.
  std::map<std::string, EntryPtr> deletes;
};

}  // namespace partingest::iceberg
