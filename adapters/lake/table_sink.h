#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <type_traits>
#include <utility>

#include "notes.h"
#include "operations.h"

namespace partingest::lake {

// Whether one version can carry them all.
bool CanShare(std::span<const Change> changes);
// What to tell a user whose commit mostly wrote stored rows again, or nothing.
std::string AdviceOnRewriting(const Settings& settings, const CommitSummary& commit);

// The sink of a table. `Base` is LakeSink, or a class that derives from it.
template <typename Base>
class TableSink final : public Base {
 public:
  explicit TableSink(std::unique_ptr<Table> table) : table_(std::move(table)) {}

  absl::Status Commit(const Change& change) override { return CommitTogether({&change, 1}); }

  absl::Status CommitTogether(std::span<const Change> changes) override {
    if (changes.empty() || !CanShare(changes)) return Base::CommitTogether(changes);
    const TableSpec& spec = changes.front().table;
    const absl::StatusOr<CommitSummary> commit =
        Call([&] { return CommitChanges(*table_, changes); });
    if (!commit.ok()) return commit.status();
    const auto warn = [&](const char* name, const absl::Status& status) {
      if (status.ok() || absl::IsCancelled(status)) return;
      spec.log({.level = LogEvent::kWarning,
                .name = name,
                .fields = {{"error", std::string(status.message())}}});
    };
    const std::string advice = AdviceOnRewriting(table_->settings(), *commit);
    if (!advice.empty() && !warned_of_rewriting_.exchange(true))
      warn("rewriting_dominates", Refusal(advice));
    if (spec.stop.stop_requested()) return absl::OkStatus();
    // The commit stands whatever becomes of these, and the next one tries again.
    warn("checkpoint_failed", Call([&] { return table_->Tidy(); }));
    warn("compaction_failed", Call([&] { return CompactCrowdedDays(*table_, spec, *commit); }));
    return absl::OkStatus();
  }

  absl::StatusOr<std::string> Open(const TableSpec& spec, bool create) override {
    warned_of_rewriting_ = false;
    return Call([&] { return table_->Open(spec, create); });
  }

  absl::StatusOr<int64_t> Mark(const TableSpec& /*spec*/, std::string_view source,
                               std::string_view partition) override {
    return Call([&] { return ReadMark(*table_, source, partition); });
  }

  absl::StatusOr<int64_t> Fence(const TableSpec& /*spec*/, std::string_view source,
                                std::string_view partition, int64_t commit) override {
    return Call([&] { return FenceOff(*table_, source, partition, commit); });
  }

  absl::Status Read(const TableSpec& spec, const RowQuery& query,
                    absl::FunctionRef<absl::Status(const Row&)> visit) override {
    return Call([&] { return ReadTable(*table_, spec, query, visit); });
  }

  SinkTraits DeclaredTraits() const override {
    return {.merges_by_day = true,
            .days_by_arrival = table_->settings().days_by_arrival,
            .commits_concurrently = true,
            .shares_commits = true};
  }

  absl::Status AddNote(const TableSpec& /*spec*/, int64_t number, std::string_view note) override {
    return Call([&] { return lake::AddNote(*table_, number, note); });
  }

  absl::Status ReadNotes(const TableSpec& /*spec*/, int64_t first,
                         absl::FunctionRef<absl::Status(std::string_view)> visit) override {
    return Call([&] { return lake::ReadNotes(*table_, first, visit); });
  }

  absl::StatusOr<int64_t> RemoveRows(const TableSpec& spec, const RowQuery& query,
                                     absl::FunctionRef<bool(const Row&)> selects) override {
    return Call([&] { return lake::RemoveRows(*table_, spec, query, selects); });
  }

  absl::Status PurgeRemoved(const TableSpec& spec) override {
    return Call([&] { return FoldAndRetire(*table_, spec); });
  }

  absl::StatusOr<std::vector<Column>> WidenColumns(const TableSpec& spec,
                                                   const Widening& how) override {
    return Call([&] { return lake::WidenColumns(*table_, spec, how); });
  }

  absl::StatusOr<CompactResult> Compact(const CompactOptions& options) override {
    return Call([&] { return CompactTable(*table_, options); });
  }

  absl::StatusOr<VacuumResult> Vacuum(const VacuumOptions& options) override {
    return Call([&] { return table_->Vacuum(options); });
  }

 private:
  template <typename Work>
  std::invoke_result_t<Work> Call(Work work) {
    const auto lock = table_->Lock();
    try {
      return work();
    } catch (const std::exception& exception) {
      table_->Forget();
      return absl::InternalError(std::string("the sink failed: ") + exception.what());
    }
  }

  const std::unique_ptr<Table> table_;
  // Once in a run.
  std::atomic<bool> warned_of_rewriting_ = false;
};

}  // namespace partingest::lake
