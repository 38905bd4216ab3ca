#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/time/time.h"
#include "partingest/sink.h"

namespace partingest::testing {

// A Value that owns its text.
using StoredValue = std::variant<std::monostate, bool, int64_t, double, std::string>;

// A Row that owns its text.
struct StoredRow {
  // The declared columns, by name.
  std::map<std::string, StoredValue> values;
  std::optional<std::string> id;
  std::optional<absl::Time> time;
  std::optional<std::string> rest;
  std::string source;
  std::string partition;
  std::string key;
  std::string version;
  int64_t number = 0;
  absl::Time rank_time;
  int64_t commit = 0;

  friend bool operator==(const StoredRow&, const StoredRow&) = default;
};

// Copies a row of `table`, such as one that Sink::Read or Change::ForEachRow passes.
StoredRow CopyRow(const TableSpec& table, const Row& row);

// A whole Sink in memory, with marks and all three modes. Thread-safe.
class MemorySink final : public Sink {
 public:
  MemorySink();
  // It declares these traits, and merges by day if they say so.
  explicit MemorySink(SinkTraits traits);
  ~MemorySink() override;

  // The table's rows in order of id, key, number and source, each with a value for every column.
  // A missing table has none.
  std::vector<StoredRow> Rows(std::string_view table) const;

  // Removes a table and its marks.
  void DropTable(std::string_view table);

  // An independent copy, as a backup would be: its tables keep their identities.
  std::shared_ptr<MemorySink> Clone() const;

  SinkTraits DeclaredTraits() const override;
  absl::Status Commit(const Change& change) override;
  absl::StatusOr<std::string> Open(const TableSpec& table, bool create) override;
  absl::StatusOr<int64_t> Mark(const TableSpec& table, std::string_view source,
                               std::string_view partition) override;
  absl::StatusOr<int64_t> Fence(const TableSpec& table, std::string_view source,
                                std::string_view partition, int64_t commit) override;
  absl::Status Read(const TableSpec& table, const RowQuery& query,
                    absl::FunctionRef<absl::Status(const Row&)> visit) override;
  absl::Status AddNote(const TableSpec& table, int64_t number, std::string_view note) override;
  absl::Status ReadNotes(const TableSpec& table, int64_t first,
                         absl::FunctionRef<absl::Status(std::string_view)> visit) override;
  absl::StatusOr<int64_t> RemoveRows(const TableSpec& table, const RowQuery& query,
                                     absl::FunctionRef<bool(const Row&)> selects) override;
  absl::StatusOr<std::vector<Column>> WidenColumns(const TableSpec& table,
                                                   const Widening& how) override;

 private:
  struct Database;

  std::unique_ptr<Database> database_;
};

}  // namespace partingest::testing
