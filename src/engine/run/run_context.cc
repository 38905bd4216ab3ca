#include "engine/run/run_context.h"

#include <optional>
#include <utility>

namespace partingest {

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
      source_(spec, std::move(store), run_.rate, host.clock(), log_.requests(), control_.stop()) {}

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
