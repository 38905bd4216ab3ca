#include <algorithm>
#include <atomic>
#include <exception>
#include <set>
#include <type_traits>
#include <utility>

#include "base/status.h"
#include "fmt/format.h"
#include "lake/store_io.h"
#include "notes.h"
#include "operations.h"
#include "partingest/delta.h"
#include "partingest/sink_rules.h"

namespace partingest {
namespace delta {
namespace {

// Whether one version can carry them all.
bool CanShare(std::span<const Change> changes) {
  const Change& first = changes.front();
  std::set<std::string_view> partitions;
  return std::ranges::all_of(changes, [&](const Change& change) {
    const TableSpec& table = change.table;
    return change.source == first.source && table.columns == first.table.columns &&
           table.mode == first.table.mode && table.has_id == first.table.has_id &&
           table.order_by == first.table.order_by && partitions.insert(change.partition).second;
  });
}

class TableSink final : public DeltaSink {
 public:
  TableSink(std::shared_ptr<ObjectStore> store, DeltaOptions options)
      : table_(std::move(store), std::move(options)) {}

  absl::Status Commit(const Change& change) override { return CommitTogether({&change, 1}); }

  absl::Status CommitTogether(std::span<const Change> changes) override {
    if (changes.empty() || !CanShare(changes)) return Sink::CommitTogether(changes);
    const TableSpec& spec = changes.front().table;
    PARTINGEST_ASSIGN_OR_RETURN(const CommitSummary commit,
                                Call([&] { return CommitChanges(table_, changes); }));
    WarnOfRewriting(spec, commit);
    if (spec.stop.stop_requested()) return absl::OkStatus();
    // The commit stands whatever becomes of these, and the next one tries again.
    const auto warn = [&](const char* name, const absl::Status& status) {
      if (status.ok() || absl::IsCancelled(status)) return;
      spec.log({.level = LogEvent::kWarning,
                .name = name,
                .fields = {{"error", std::string(status.message())}}});
    };
    warn("checkpoint_failed", Call([&] { return table_.CheckpointIfDue(); }));
    warn("compaction_failed", Call([&] { return CompactCrowdedDays(table_, spec, commit); }));
    return absl::OkStatus();
  }

  absl::StatusOr<std::string> Open(const TableSpec& spec, bool create) override {
    PARTINGEST_RETURN_IF_ERROR(CheckColumnNames(spec));
    warned_of_rewriting_ = false;
    std::string identity;
    const auto prepare = [&]() -> absl::StatusOr<Actions> {
      if (create && !table_.log().exists()) PARTINGEST_RETURN_IF_ERROR(CheckHoldsNoData());
      if (create && !table_.log().exists()) {
        Actions actions = NewTableActions(spec, table_.options(), table_.Now());
        identity = TextIn(Member(actions.back(), "metaData"), "id");
        return actions;
      }
      PARTINGEST_ASSIGN_OR_RETURN(const auto schema, table_.WritableSchema());
      PARTINGEST_RETURN_IF_ERROR(schema->CheckFits(spec, table_.options()));
      identity = schema->id;
      return UpgradeActions(spec, table_.options(), *schema, table_.log().protocol(),
                            table_.log().metadata());
    };
    const absl::Status opened = Call([&]() -> absl::Status {
      PARTINGEST_RETURN_IF_ERROR(table_.Retrying([&] { return table_.log().Poll(); }));
      return table_.Transact(table_.log().exists() ? "ALTER TABLE" : "CREATE TABLE", prepare);
    });
    PARTINGEST_RETURN_IF_ERROR(opened);
    return identity;
  }

  absl::StatusOr<int64_t> Mark(const TableSpec& /*spec*/, std::string_view source,
                               std::string_view partition) override {
    int64_t mark = 0;
    const auto read = [&]() -> absl::Status {
      PARTINGEST_RETURN_IF_ERROR(table_.log().Poll());
      PARTINGEST_ASSIGN_OR_RETURN(mark, table_.log().Txn(MarkAppId(source, partition)));
      return absl::OkStatus();
    };
    PARTINGEST_RETURN_IF_ERROR(Call([&] { return table_.Retrying(read); }));
    return mark;
  }

  absl::StatusOr<int64_t> Fence(const TableSpec& /*spec*/, std::string_view source,
                                std::string_view partition, int64_t commit) override {
    const std::string app_id = MarkAppId(source, partition);
    int64_t mark = 0;
    const auto prepare = [&]() -> absl::StatusOr<Actions> {
      PARTINGEST_RETURN_IF_ERROR(table_.WritableSchema().status());
      PARTINGEST_ASSIGN_OR_RETURN(const int64_t before, table_.log().Txn(app_id));
      mark = MarkAfterFence(before, commit);
      Actions actions;
      if (mark != before) actions.push_back(TxnAction(app_id, mark, table_.Now()));
      return actions;
    };
    PARTINGEST_RETURN_IF_ERROR(Call([&] { return table_.Transact("FENCE", prepare); }));
    return mark;
  }

  absl::Status Read(const TableSpec& spec, const RowQuery& query,
                    absl::FunctionRef<absl::Status(const Row&)> visit) override {
    return Call([&] { return ReadRows(table_, spec, query, visit); });
  }

  SinkTraits DeclaredTraits() const override {
    return {.merges_by_day = true,
            .days_by_arrival = table_.options().days_by_arrival,
            .commits_concurrently = true,
            .shares_commits = true};
  }

  absl::Status AddNote(const TableSpec& /*spec*/, int64_t number, std::string_view note) override {
    return Call([&] { return delta::AddNote(table_, number, note); });
  }

  absl::Status ReadNotes(const TableSpec& /*spec*/, int64_t first,
                         absl::FunctionRef<absl::Status(std::string_view)> visit) override {
    return Call([&] { return delta::ReadNotes(table_, first, visit); });
  }

  absl::StatusOr<int64_t> RemoveRows(const TableSpec& spec, const RowQuery& query,
                                     absl::FunctionRef<bool(const Row&)> selects) override {
    return Call([&] { return delta::RemoveRows(table_, spec, query, selects); });
  }

  absl::Status PurgeRemoved(const TableSpec& spec) override {
    return Call([&] { return delta::PurgeRemoved(table_, spec); });
  }

  absl::StatusOr<std::vector<Column>> WidenColumns(const TableSpec& spec,
                                                   const Widening& how) override {
    return Call([&] { return delta::WidenColumns(table_, spec, how); });
  }

  absl::StatusOr<CompactResult> Compact(const CompactOptions& options) override {
    return Call([&] { return CompactTable(table_, options); });
  }

  absl::StatusOr<VacuumResult> Vacuum(const VacuumOptions& options) override {
    return Call([&] { return VacuumTable(table_, options); });
  }

 private:
  template <typename Work>
  std::invoke_result_t<Work> Call(Work work) {
    const auto lock = table_.Lock();
    try {
      return work();
    } catch (const std::exception& exception) {
      table_.log().Forget();
      return absl::InternalError(fmt::format("the Delta sink failed: {}", exception.what()));
    }
  }

  // Once in a run.
  void WarnOfRewriting(const TableSpec& spec, const CommitSummary& commit) {
    constexpr int64_t kLeastBytes = 4 << 20;
    if (table_.options().deletion_vectors ||
        commit.rewritten_bytes < std::max(kLeastBytes, 4 * commit.added_bytes) ||
        warned_of_rewriting_.exchange(true)) {
      return;
    }
    const std::string advice = fmt::format(
        "a commit of {} KiB of rows wrote {} KiB of stored rows again, because their files lost a "
        "row; "
        "set sink.options.deletion_vectors if the table's readers support them",
        commit.added_bytes >> 10, commit.rewritten_bytes >> 10);
    spec.log({.level = LogEvent::kWarning,
              .name = "rewriting_dominates",
              .fields = {{"error", advice}}});
  }

  // Vacuum would take another's Parquet files for the new table's leftovers.
  absl::Status CheckHoldsNoData() {
    std::string found;
    PARTINGEST_RETURN_IF_ERROR(
        ListPages(table_.store(), {.delimited = true}, [&](const ListPage& page) {
          for (const ObjectInfo& object : page.objects) {
            if (IsDataKey(object.key)) found = object.key;
          }
          for (const std::string& folder : page.prefixes) {
            if (folder.starts_with("dt=")) found = folder;
          }
          return absl::OkStatus();
        }));
    if (found.empty()) return absl::OkStatus();
    // They may be those of a worker that has just made the table.
    PARTINGEST_RETURN_IF_ERROR(table_.log().Refresh());
    if (table_.log().exists()) return absl::OkStatus();
    return absl::FailedPreconditionError(fmt::format(
        "sink.url holds {} but no Delta log; empty the folder, or name another", found));
  }

  Table table_;
  std::atomic<bool> warned_of_rewriting_ = false;
};

}  // namespace
}  // namespace delta

std::shared_ptr<DeltaSink> NewDeltaSink(std::shared_ptr<ObjectStore> store, DeltaOptions options) {
  return std::make_shared<delta::TableSink>(std::move(store), std::move(options));
}

}  // namespace partingest
