#pragma once

// The data files of a table, as any table format can describe them.

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/event_day.h"
#include "file_schema.h"
#include "partingest/object_store.h"

namespace partingest::lake {

using internal::Day;
using internal::kNoDay;

// Both ends included. The default holds all UTF-8 text.
struct TextRange {
  std::string first;
  std::string last = "\xff";

  bool Overlaps(const TextRange& other) const { return first <= other.last && other.first <= last; }
};

// A Parquet file with rows of one day. The table may *mark* some of them as deleted.
class StoredFile {
 public:
  virtual ~StoredFile() = default;

  // Differs between two files, and between two sets of marks on one file.
  virtual std::string Identity() const = 0;
  // What a text column can hold, by the statistics.
  virtual TextRange RangeOf(Own column) const = 0;
  // With the marked ones.
  virtual std::optional<int64_t> Rows() const = 0;

  virtual bool HasMarks() const = 0;
  // For each of its `rows`, whether it is marked. Only for a file that HasMarks.
  virtual absl::StatusOr<std::vector<bool>> ReadMarks(ObjectStore& store, size_t rows) const = 0;

  std::string key;
  Day day = kNoDay;
  int64_t size = 0;

 protected:
  StoredFile() = default;
  StoredFile(const StoredFile&) = default;
  StoredFile(StoredFile&&) = default;
  StoredFile& operator=(const StoredFile&) = default;
  StoredFile& operator=(StoredFile&&) = default;
};

using FilePtr = std::shared_ptr<const StoredFile>;
using Files = std::vector<FilePtr>;

// Selects the files that may hold certain rows.
struct FileFilter {
  // Those that may hold a query's rows. A row's time tells its day unless `days_by_arrival`.
  static FileFilter Of(const RowQuery& query, bool days_by_arrival);

  bool AdmitsDays(Day first, Day last) const;
  bool Admits(const StoredFile& file) const;

  std::optional<std::set<Day>> days;
  std::optional<TextRange> partitions;
  // Both included. They do not rule out kNoDay.
  Day first_day = kNoDay;
  Day last_day = std::numeric_limits<Day>::max();
};

int64_t BytesOf(const Files& files);

}  // namespace partingest::lake
