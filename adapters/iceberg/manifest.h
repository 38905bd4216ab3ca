#pragma once

// Manifests and manifest lists, to and from Avro. Fields go by their ids, whoever wrote the file.

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "table_schema.h"

namespace partingest::iceberg {

enum Content { kRows, kPositionDeletes, kEqualityDeletes };

// A file in a manifest.
struct Entry {
  enum Status { kExisting, kAdded, kDeleted };
  // By field id.
  template <typename T>
  using Metrics = std::vector<std::pair<int, T>>;

  // What a column of text can hold.
  lake::TextRange RangeOf(int field_id) const;

  int64_t status = kAdded;
  int64_t snapshot = 0;
  int64_t sequence = 0;
  int64_t file_sequence = 0;

  int64_t content = kRows;
  std::string path;
  std::string format = "PARQUET";
  Day day = kNoDay;
  int64_t rows = 0;
  int64_t size = 0;
  Metrics<int64_t> values;
  Metrics<int64_t> nulls;
  Metrics<int64_t> nans;
  Metrics<std::string> lower;
  Metrics<std::string> upper;
  // The only data file that a file of deletes is about, if it says.
  std::string referenced;
};

// A manifest in a manifest list.
struct ManifestFile {
  // Of its files, or their rows, by Entry::Status.
  using Counts = std::array<int64_t, 3>;
  static int64_t Live(const Counts& counts) {
    return counts[Entry::kExisting] + counts[Entry::kAdded];
  }

  // By its summary.
  bool MayHave(const lake::FileFilter& filter) const;

  std::string path;
  int64_t size = 0;
  int64_t spec = 0;
  bool holds_deletes = false;
  int64_t sequence = 0;
  int64_t least_sequence = 0;
  int64_t snapshot = 0;
  Counts files = {};
  Counts rows = {};
  // The summary of `dt`, which it need not have: whether some file has no day, and the others'
  // range.
  std::optional<bool> has_no_day;
  Day first_day = kNoDay;
  Day last_day = kNoDay;
};

// kDataLoss if the bytes are damaged. Avro does not show that a file was cut at the end of a block,
// so the files are counted, and compared with what the snapshot or the list says.
absl::StatusOr<std::vector<ManifestFile>> ParseManifestList(std::string_view bytes,
                                                            const Json& snapshot);
// Entries inherit what they leave out from `file`, which has no path if no list has named it.
absl::StatusOr<std::vector<Entry>> ParseManifest(std::string_view bytes, const ManifestFile& file,
                                                 const TableSchema& schema);

// `file` has its snapshot, sequence and kind. This fills in the rest, but for its path.
std::string EncodeManifest(std::span<const Entry> entries, const TableSchema& schema,
                           ManifestFile& file);
std::string EncodeManifestList(std::span<const ManifestFile> files, const Json& snapshot);

}  // namespace partingest::iceberg
