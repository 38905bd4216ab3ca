#include "engine/run/run_context.h"

#include <optional>
#include <utility>

namespace partingest {
namespace {

// One from each of the latest partitions to change. None if the ledger does not answer.
std::vector<ObjectInfo> SomeLoadedObjects(const LedgerView& view) {
  std::vector<ObjectInfo> objects;
  for (const PartitionFacts& facts :
       view.Partitions({.revised_after = 0, .limit = 3}).value_or(std::vector<PartitionFacts>())) {
    view.ForEachObject(
            facts.record.label, ObjectQuery::kAll,
            [&](const ObjectRecord& record) {
              if (record.state != ObjectState::kLoaded || record.size == 0) return absl::OkStatus();
              objects.push_back({record.key, record.version, static_cast<uint64_t>(record.size)});
              return absl::CancelledError();
            })
        .IgnoreError();
  }
  return objects;
}

}  // namespace

RunContext::RunContext(const PipelineSpec& spec, const HostCalls& host,
                       std::shared_ptr<ObjectStore> store, Ledger& ledger, RunOptions run,
                       Reprocess scope)
    : spec_(spec),
      ledger_(ledger),
      clock_(*host.clock()),
      run_(std::move(run)),
      scope_(scope),
      started_(clock_.Now()),
      control_(run_),
      log_(host),
      source_(spec, std::move(store), run_.rate, host.clock(), log_.requests(), control_.stop(),
              [this] { return SomeLoadedObjects(view()); }) {}

SpecPtr RunContext::ruled_spec() const {
  const std::scoped_lock lock(ruled_mutex_);
  return ruled_spec_;
}

void RunContext::SetRuledSpec(SpecPtr spec) const {
  const std::scoped_lock lock(ruled_mutex_);
  if (spec->rules.notes > ruled_spec_->rules.notes) ruled_spec_ = std::move(spec);
}

bool RunContext::Expired(const Partition& partition) const {
  const std::optional<absl::Duration>& retention = options().source.retention;
  return retention && partition.end < now() - *retention;
}

Report RunContext::report() const {
  Report report = log_.report();
  report.capped = control_.capped();
  report.elapsed = clock_.Now() - started_;
  return report;
}

}  // namespace partingest
