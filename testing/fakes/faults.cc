#include "partingest/testing/faults.h"

#include <functional>
#include <utility>

#include "base/status.h"

namespace partingest::testing {
namespace {

template <typename Interface>
class Hooked : public Interface {
 public:
  Hooked(std::shared_ptr<Interface> inner, FaultHook hook)
      : inner_(std::move(inner)), hook_(std::move(hook)) {}

 protected:
  Interface& inner() const { return *inner_; }

  template <typename Function>
  auto Around(std::string_view operation, std::string_view subject, Function call) const
      -> decltype(call()) {
    PARTINGEST_RETURN_IF_ERROR(hook_({operation, Call::kBefore, subject}));
    auto result = call();
    PARTINGEST_RETURN_IF_ERROR(hook_({operation, Call::kAfter, subject}));
    return result;
  }

  // A call for several partitions meets the hook once for each, as the call for one would.
  absl::Status AroundEach(std::string_view operation, const auto& items, auto subject_of,
                          auto call) const {
    for (const auto& item : items) {
      PARTINGEST_RETURN_IF_ERROR(hook_({operation, Call::kBefore, subject_of(item)}));
    }
    absl::Status result = call();
    for (const auto& item : items) {
      PARTINGEST_RETURN_IF_ERROR(hook_({operation, Call::kAfter, subject_of(item)}));
    }
    return result;
  }

 private:
  std::shared_ptr<Interface> inner_;
  FaultHook hook_;
};

class HookedStore final : public Hooked<ObjectStore> {
 public:
  using Hooked::Hooked;

  absl::StatusOr<ListPage> List(const ListRequest& request) override {
    return Around("ObjectStore::List", request.prefix, [&] { return inner().List(request); });
  }
  bool ListsInOrder() const override { return inner().ListsInOrder(); }
  bool SeeksInListings() const override { return inner().SeeksInListings(); }
  absl::StatusOr<ObjectInfo> Stat(std::string_view key) override {
    return Around("ObjectStore::Stat", key, [&] { return inner().Stat(key); });
  }
  absl::StatusOr<size_t> Read(const ObjectInfo& object, uint64_t offset,
                              std::span<char> out) override {
    return Around("ObjectStore::Read", object.key,
                  [&] { return inner().Read(object, offset, out); });
  }
  absl::Status ReadDecompressed(const ObjectInfo& object,
                                absl::FunctionRef<absl::Status(std::string_view)> take) override {
    return Around("ObjectStore::ReadDecompressed", object.key,
                  [&] { return inner().ReadDecompressed(object, take); });
  }
  absl::Status PutIfAbsent(std::string_view key, std::string_view data) override {
    return Around("ObjectStore::PutIfAbsent", key, [&] { return inner().PutIfAbsent(key, data); });
  }

  absl::Status Delete(std::string_view key) override {
    return Around("ObjectStore::Delete", key, [&] { return inner().Delete(key); });
  }
};

class HookedLedger final : public Hooked<Ledger> {
 public:
  using Hooked::Hooked;

  absl::StatusOr<Lease> Acquire(std::string_view pipeline, std::string_view partition,
                                absl::Time now, absl::Time expires) override {
    return Around("Ledger::Acquire", partition,
                  [&] { return inner().Acquire(pipeline, partition, now, expires); });
  }
  absl::Status Release(const Lease& lease) override {
    return Around("Ledger::Release", lease.partition, [&] { return inner().Release(lease); });
  }
  absl::Status Renew(const Lease& lease, absl::Time expires) override {
    return Around("Ledger::Renew", lease.partition, [&] { return inner().Renew(lease, expires); });
  }
  absl::Status Record(const Lease& lease, const LedgerUpdate& update) override {
    return Around("Ledger::Record", lease.partition, [&] { return inner().Record(lease, update); });
  }
  absl::Status Intend(const Lease& lease, int64_t commit, const LedgerUpdate& update) override {
    return Around("Ledger::Intend", lease.partition,
                  [&] { return inner().Intend(lease, commit, update); });
  }
  absl::Status Settle(const Lease& lease) override {
    return Around("Ledger::Settle", lease.partition, [&] { return inner().Settle(lease); });
  }
  absl::Status Drop(const Lease& lease) override {
    return Around("Ledger::Drop", lease.partition, [&] { return inner().Drop(lease); });
  }
  absl::StatusOr<std::vector<PartitionRecord>> ListPartitions(
      std::string_view pipeline, const PartitionQuery& query) override {
    return Around("Ledger::ListPartitions", "",
                  [&] { return inner().ListPartitions(pipeline, query); });
  }
  absl::StatusOr<std::vector<std::optional<ObjectRecord>>> FindObjects(
      std::string_view pipeline, std::string_view partition,
      std::span<const std::string_view> keys) override {
    return Around("Ledger::FindObjects", partition,
                  [&] { return inner().FindObjects(pipeline, partition, keys); });
  }
  absl::StatusOr<std::vector<ObjectRecord>> ListObjects(std::string_view pipeline,
                                                        const ObjectQuery& query) override {
    return Around("Ledger::ListObjects", query.partition,
                  [&] { return inner().ListObjects(pipeline, query); });
  }
  absl::StatusOr<std::vector<Reject>> ListRejects(std::string_view pipeline,
                                                  const RejectQuery& query) override {
    return Around("Ledger::ListRejects", query.partition,
                  [&] { return inner().ListRejects(pipeline, query); });
  }
  absl::StatusOr<std::map<std::string, std::string>> GetNotes(std::string_view pipeline,
                                                              std::string_view prefix) override {
    return Around("Ledger::GetNotes", prefix, [&] { return inner().GetNotes(pipeline, prefix); });
  }
  absl::Status SwapNote(std::string_view pipeline, std::string_view name, std::string_view expected,
                        std::string_view value) override {
    return Around("Ledger::SwapNote", name,
                  [&] { return inner().SwapNote(pipeline, name, expected, value); });
  }
  absl::Status Forget(std::string_view pipeline) override {
    return Around("Ledger::Forget", "", [&] { return inner().Forget(pipeline); });
  }
  absl::Status PurgeReplaced() override {
    return Around("Ledger::PurgeReplaced", "", [&] { return inner().PurgeReplaced(); });
  }
  absl::Status IntendTogether(std::span<const Intent> intents) override {
    return AroundEach(
        "Ledger::Intend", intents,
        [](const Intent& intent) -> std::string_view { return intent.lease.partition; },
        [&] { return inner().IntendTogether(intents); });
  }
  absl::Status SettleTogether(std::span<const Lease> leases) override {
    return AroundEach("Ledger::Settle", leases, std::mem_fn(&Lease::partition),
                      [&] { return inner().SettleTogether(leases); });
  }
};

class HookedSink final : public Hooked<Sink> {
 public:
  using Hooked::Hooked;

  absl::Status Commit(const Change& change) override {
    return Around("Sink::Commit", change.partition, [&] { return inner().Commit(change); });
  }
  absl::Status CommitTogether(std::span<const Change> changes) override {
    return AroundEach("Sink::Commit", changes, std::mem_fn(&Change::partition),
                      [&] { return inner().CommitTogether(changes); });
  }
  absl::StatusOr<std::string> Open(const TableSpec& table, bool create) override {
    return Around("Sink::Open", "", [&] { return inner().Open(table, create); });
  }
  absl::StatusOr<int64_t> Mark(const TableSpec& table, std::string_view source,
                               std::string_view partition) override {
    return Around("Sink::Mark", partition, [&] { return inner().Mark(table, source, partition); });
  }
  absl::StatusOr<int64_t> Fence(const TableSpec& table, std::string_view source,
                                std::string_view partition, int64_t commit) override {
    return Around("Sink::Fence", partition,
                  [&] { return inner().Fence(table, source, partition, commit); });
  }
  absl::Status Read(const TableSpec& table, const RowQuery& query,
                    absl::FunctionRef<absl::Status(const Row&)> visit) override {
    return Around("Sink::Read", "", [&] { return inner().Read(table, query, visit); });
  }
  SinkTraits DeclaredTraits() const override { return inner().DeclaredTraits(); }
  absl::Status AddNote(const TableSpec& table, int64_t number, std::string_view note) override {
    return Around("Sink::AddNote", "", [&] { return inner().AddNote(table, number, note); });
  }
  absl::Status ReadNotes(const TableSpec& table, int64_t first,
                         absl::FunctionRef<absl::Status(std::string_view)> visit) override {
    return Around("Sink::ReadNotes", "", [&] { return inner().ReadNotes(table, first, visit); });
  }
  absl::StatusOr<int64_t> RemoveRows(const TableSpec& table, const RowQuery& query,
                                     absl::FunctionRef<bool(const Row&)> selects) override {
    return Around("Sink::RemoveRows", "",
                  [&] { return inner().RemoveRows(table, query, selects); });
  }
  absl::Status PurgeRemoved(const TableSpec& table) override {
    return Around("Sink::PurgeRemoved", "", [&] { return inner().PurgeRemoved(table); });
  }
  absl::StatusOr<std::vector<Column>> WidenColumns(const TableSpec& table,
                                                   const Widening& how) override {
    return Around("Sink::WidenColumns", "", [&] { return inner().WidenColumns(table, how); });
  }
};

}  // namespace

std::shared_ptr<ObjectStore> WithFaults(std::shared_ptr<ObjectStore> store, FaultHook hook) {
  return std::make_shared<HookedStore>(std::move(store), std::move(hook));
}

std::shared_ptr<Ledger> WithFaults(std::shared_ptr<Ledger> ledger, FaultHook hook) {
  return std::make_shared<HookedLedger>(std::move(ledger), std::move(hook));
}

std::shared_ptr<Sink> WithFaults(std::shared_ptr<Sink> sink, FaultHook hook) {
  return std::make_shared<HookedSink>(std::move(sink), std::move(hook));
}

}  // namespace partingest::testing
