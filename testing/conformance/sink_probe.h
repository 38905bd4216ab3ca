#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "conformance/checked.h"
#include "conformance/stored_change.h"
#include "fmt/format.h"
#include "partingest/testing/sink_conformance.h"

namespace partingest::testing {

// What a test varies in a row. `value` goes into the column "v".
struct ProbeRow {
  std::string id;
  StoredValue value;
  std::string key = "k";
  int64_t number = 1;
  int64_t rank_micros = 0;
};

// A sink on new storage, and short ways to write and read its tables. Each read must succeed.
class SinkProbe {
 public:
  using Names = std::vector<std::string>;

  // In one day, for a sink that merges by day.
  static constexpr absl::Time kTime = absl::FromUnixMicros(1'785'751'200'000'001);

  explicit SinkProbe(const SinkUnderTest& sink)
      : storage_(sink.NewStorage()), sink_(storage_.connect()) {}

  Sink& operator*() const { return *sink_; }
  Sink* operator->() const { return sink_.get(); }
  const SinkStorage& storage() const { return storage_; }
  void Reconnect() {
    sink_.reset();
    sink_ = storage_.connect();
  }

  static TableSpec Spec(Mode mode, bool has_id = true, const std::string& name = "events") {
    return {.name = name, .mode = mode, .has_id = has_id, .columns = {{"v"}}};
  }

  TableSpec Create(TableSpec table) const {
    EXPECT_OK(sink_->Open(table, /*create=*/true));
    return table;
  }

  static StoredChange Make(const TableSpec& table, int64_t commit,
                           const std::vector<ProbeRow>& rows, const std::string& partition = "d",
                           const std::string& source = "s") {
    StoredChange change(table, source, partition, commit);
    for (const ProbeRow& row : rows) {
      change.Add({.values = {{"v", row.value}},
                  .id = table.has_id ? std::optional(row.id) : std::nullopt,
                  .time = kTime,
                  .key = row.key,
                  .version = fmt::format("v{}", commit),
                  .number = row.number,
                  .rank_time = kTime + absl::Microseconds(row.rank_micros)});
    }
    return change;
  }

  absl::Status Commit(const TableSpec& table, int64_t commit, const std::vector<ProbeRow>& rows,
                      const std::string& partition = "d", const std::string& source = "s") const {
    return Make(table, commit, rows, partition, source).CommitTo(*sink_);
  }

  // In order of id, key and number.
  std::vector<StoredRow> Rows(const TableSpec& table, const RowQuery& query = {}) const {
    std::vector<StoredRow> rows;
    if (storage_.rows) {
      rows = storage_.rows(table);
    } else {
      EXPECT_OK(sink_->Read(table, query, [&](const Row& row) {
        rows.push_back(CopyRow(table, row));
        return absl::OkStatus();
      }));
    }
    std::ranges::sort(rows, [](const StoredRow& a, const StoredRow& b) {
      return std::tie(a.id, a.key, a.number) < std::tie(b.id, b.key, b.number);
    });
    return rows;
  }

  // The text in the column "v", sorted.
  Names Values(const TableSpec& table, const RowQuery& query = {}) const {
    Names values;
    for (StoredRow& row : Rows(table, query)) {
      const auto* text = std::get_if<std::string>(&row.values["v"]);
      values.push_back(text != nullptr ? *text : "(no text)");
    }
    std::ranges::sort(values);
    return values;
  }

  int64_t Mark(const TableSpec& table) const { return Checked(sink_->Mark(table, "s", "d")); }

 private:
  SinkStorage storage_;
  std::shared_ptr<Sink> sink_;
};

}  // namespace partingest::testing
