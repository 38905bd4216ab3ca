#include "services/watch/watch_state.h"

#include "base/guarded.h"
#include "model/report_counts.h"

namespace partingest {
namespace {

// Every run reports again what stands, so that is taken from one run and not summed.
void AddRun(const Report& report, bool routine, Report& total) {
  Report standing = routine && !report.stopped ? report : total;
  AddToReport(report, total);
  total.elapsed += report.elapsed;
  total.stopped = report.stopped;
  total.capped = report.capped;
  total.objects_failed = standing.objects_failed;
  total.failures = std::move(standing.failures);
  total.partitions_busy = std::move(standing.partitions_busy);
  total.warnings = std::move(standing.warnings);
}

}  // namespace

void WatchState::Record(const WatchedRun& run) {
  const bool routine = run.messages == 0;
  ++(routine ? totals.routine_runs : totals.event_runs);
  if (run.report.ok()) {
    AddRun(*run.report, routine, totals.report);
  } else {
    ++totals.run_errors;
  }
  if (options.on_run) host_error.Update(GuardedVoid("on_run", [&] { options.on_run(run); }));
}

}  // namespace partingest
