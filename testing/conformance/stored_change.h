#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "base/status.h"
#include "model/batch_builder.h"
#include "partingest/sink.h"
#include "partingest/testing/memory_sink.h"

namespace partingest::testing {

// A Change that owns everything in it.
struct StoredChange final : BatchSource {
  StoredChange(TableSpec spec, std::string pipeline, std::string label, int64_t number)
      : table(std::move(spec)),
        source(std::move(pipeline)),
        partition(std::move(label)),
        commit(number) {}

  // Adds the row's object too, if it is new. The change sets the row's source, partition and
  // commit.
  void Add(StoredRow row) {
    if (ObjectOf(row) == objects.size()) objects.push_back({row.key, row.version, row.rank_time});
    row.source = source;
    row.partition = partition;
    row.commit = commit;
    for (const Column& column : table.columns) row.values.try_emplace(column.name);
    rows.push_back(std::move(row));
  }

  absl::Status CommitTo(Sink& sink) const {
    return sink.Commit({table, source, partition, commit, objects, *this, notes});
  }

  absl::Status Scan(absl::FunctionRef<absl::Status(std::span<const Batch>)> visit) const override {
    for (size_t start = 0; start < rows.size(); start += rows_per_group) {
      std::vector<BatchBuilder> builders(objects.size(), BatchBuilder(table.columns.size()));
      for (size_t i = start; i < std::min(rows.size(), start + rows_per_group); ++i) {
        Append(rows[i], builders[ObjectOf(rows[i])]);
      }
      std::vector<Batch> group;
      for (size_t object = 0; object < builders.size(); ++object) {
        if (builders[object].numbers.empty()) continue;
        group.push_back(builders[object].View());
        group.back().object = object;
      }
      PARTINGEST_RETURN_IF_ERROR(visit(group));
    }
    return end_of_scan;
  }

  TableSpec table;
  std::string source;
  std::string partition;
  int64_t commit = 0;
  int64_t notes = 0;
  std::vector<ChangedObject> objects;
  std::vector<StoredRow> rows;
  size_t rows_per_group = 3;
  // What Scan returns after the last row.
  absl::Status end_of_scan;

 private:
  size_t ObjectOf(const StoredRow& row) const {
    return std::ranges::find(objects, row.key, &ChangedObject::key) - objects.begin();
  }

  void Append(const StoredRow& row, BatchBuilder& builder) const {
    builder.numbers.push_back(row.number);
    builder.id.AddValue(row.id ? Value(*row.id) : Value());
    builder.time.AddValue(row.time ? Value(absl::ToUnixMicros(*row.time)) : Value());
    builder.rest.AddValue(row.rest ? Value(*row.rest) : Value());
    for (size_t c = 0; c < table.columns.size(); ++c) {
      builder.columns[c].AddValue(std::visit([](const auto& value) { return Value(value); },
                                             row.values.at(table.columns[c].name)));
    }
  }
};

}  // namespace partingest::testing
