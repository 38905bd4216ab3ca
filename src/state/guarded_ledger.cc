#include "state/guarded_ledger.h"

#include <type_traits>
#include <utility>

#include "base/guarded.h"

namespace partingest {
namespace {

class GuardedLedger final : public Ledger {
 public:
  explicit GuardedLedger(std::shared_ptr<Ledger> inner) : inner_(std::move(inner)) {}

  absl::StatusOr<Lease> Acquire(std::string_view pipeline, std::string_view partition,
                                absl::Time now, absl::Time expires) override {
    return Call(&Ledger::Acquire, pipeline, partition, now, expires);
  }
  absl::Status Release(const Lease& lease) override { return Call(&Ledger::Release, lease); }
  absl::Status Renew(const Lease& lease, absl::Time expires) override {
    return Call(&Ledger::Renew, lease, expires);
  }
  absl::Status Record(const Lease& lease, const LedgerUpdate& update) override {
    return Call(&Ledger::Record, lease, update);
  }
  absl::Status Intend(const Lease& lease, int64_t commit, const LedgerUpdate& update) override {
    return Call(&Ledger::Intend, lease, commit, update);
  }
  absl::Status Settle(const Lease& lease) override { return Call(&Ledger::Settle, lease); }
  absl::Status Drop(const Lease& lease) override { return Call(&Ledger::Drop, lease); }
  absl::StatusOr<std::vector<PartitionRecord>> ListPartitions(
      std::string_view pipeline, const PartitionQuery& query) override {
    return Call(&Ledger::ListPartitions, pipeline, query);
  }
  absl::StatusOr<std::vector<std::optional<ObjectRecord>>> FindObjects(
      std::string_view pipeline, std::string_view partition,
      std::span<const std::string_view> keys) override {
    return Call(&Ledger::FindObjects, pipeline, partition, keys);
  }
  absl::StatusOr<std::vector<ObjectRecord>> ListObjects(std::string_view pipeline,
                                                        const ObjectQuery& query) override {
    return Call(&Ledger::ListObjects, pipeline, query);
  }
  absl::StatusOr<std::vector<Reject>> ListRejects(std::string_view pipeline,
                                                  const RejectQuery& query) override {
    return Call(&Ledger::ListRejects, pipeline, query);
  }
  absl::StatusOr<std::map<std::string, std::string>> GetNotes(std::string_view pipeline,
                                                              std::string_view prefix) override {
    return Call(&Ledger::GetNotes, pipeline, prefix);
  }
  absl::Status SwapNote(std::string_view pipeline, std::string_view name, std::string_view expected,
                        std::string_view value) override {
    return Call(&Ledger::SwapNote, pipeline, name, expected, value);
  }
  absl::Status Forget(std::string_view pipeline) override {
    return Call(&Ledger::Forget, pipeline);
  }
  absl::Status PurgeReplaced() override { return Call(&Ledger::PurgeReplaced); }
  absl::Status IntendTogether(std::span<const Intent> intents) override {
    return Call(&Ledger::IntendTogether, intents);
  }
  absl::Status SettleTogether(std::span<const Lease> leases) override {
    return Call(&Ledger::SettleTogether, leases);
  }

 private:
  template <typename Method, typename... Arguments>
  std::invoke_result_t<Method, Ledger&, const Arguments&...> Call(Method method,
                                                                  const Arguments&... arguments) {
    return Guarded("the ledger", [&] { return (*inner_.*method)(arguments...); });
  }

  const std::shared_ptr<Ledger> inner_;
};

}  // namespace

std::shared_ptr<Ledger> WithGuards(std::shared_ptr<Ledger> ledger) {
  return std::make_shared<GuardedLedger>(std::move(ledger));
}

}  // namespace partingest
