#pragma once

// A lake's sink is one table, and the conformance suites use several: each name gets a lake of its
// own.

#include <functional>
#include <map>
#include <mutex>

#include "adapters/lake/lake_table.h"

namespace partingest::testing {

struct Lakes {
  // Without a table.
  using Maker = std::function<std::shared_ptr<LakeTable>(const std::string& name)>;

  Maker make;
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<LakeTable>> by_name;
};

class SinkByName final : public Sink {
 public:
  explicit SinkByName(std::shared_ptr<Lakes> lakes) : lakes_(std::move(lakes)) {}

  absl::Status Commit(const Change& change) override { return Of(change.table).Commit(change); }
  absl::Status CommitTogether(std::span<const Change> changes) override {
    return changes.empty() ? absl::OkStatus() : Of(changes.front().table).CommitTogether(changes);
  }
  SinkTraits DeclaredTraits() const override {
    return lakes_->make("any")->Connect()->DeclaredTraits();
  }
  absl::StatusOr<std::string> Open(const TableSpec& table, bool create) override {
    return Of(table).Open(table, create);
  }
  absl::StatusOr<int64_t> Mark(const TableSpec& table, std::string_view source,
                               std::string_view partition) override {
    return Of(table).Mark(table, source, partition);
  }
  absl::StatusOr<int64_t> Fence(const TableSpec& table, std::string_view source,
                                std::string_view partition, int64_t commit) override {
    return Of(table).Fence(table, source, partition, commit);
  }
  absl::Status Read(const TableSpec& table, const RowQuery& query,
                    absl::FunctionRef<absl::Status(const Row&)> visit) override {
    return Of(table).Read(table, query, visit);
  }
  absl::Status AddNote(const TableSpec& table, int64_t number, std::string_view note) override {
    return Of(table).AddNote(table, number, note);
  }
  absl::Status ReadNotes(const TableSpec& table, int64_t first,
                         absl::FunctionRef<absl::Status(std::string_view)> visit) override {
    return Of(table).ReadNotes(table, first, visit);
  }
  absl::StatusOr<int64_t> RemoveRows(const TableSpec& table, const RowQuery& query,
                                     absl::FunctionRef<bool(const Row&)> selects) override {
    return Of(table).RemoveRows(table, query, selects);
  }
  absl::Status PurgeRemoved(const TableSpec& table) override {
    return Of(table).PurgeRemoved(table);
  }
  absl::StatusOr<std::vector<Column>> WidenColumns(const TableSpec& table,
                                                   const Widening& how) override {
    return Of(table).WidenColumns(table, how);
  }

 private:
  Sink& Of(const TableSpec& table) {
    const std::scoped_lock lock(lakes_->mutex);
    auto& lake = lakes_->by_name[table.name];
    if (!lake) lake = lakes_->make(table.name);
    auto& sink = sinks_[table.name];
    if (!sink) sink = lake->Connect(nullptr, /*compact_after=*/3);
    return *sink;
  }

  std::shared_ptr<Lakes> lakes_;
  std::map<std::string, std::shared_ptr<Sink>> sinks_;
};

inline SinkStorage StorageOfLakes(Lakes::Maker make) {
  const auto lakes = std::make_shared<Lakes>();
  lakes->make = std::move(make);
  return SinkStorage{
      .connect = [lakes] { return std::make_shared<SinkByName>(lakes); },
      .drop_table = [lakes](const std::string& name) { lakes->by_name.at(name)->Drop(); },
      .merges_by_day = true};
}

}  // namespace partingest::testing
