#include <algorithm>
#include <map>

#include "fmt/format.h"
#include "fmt/ranges.h"
#include "model/layout/ranges.h"
#include "partingest/errors.h"
#include "partingest/monitor.h"
#include "services/status/days.h"

namespace partingest {
namespace {

// "open", or "2 open, 22 complete".
std::string NameStates(const std::vector<PartitionStatus>& partitions) {
  if (partitions.size() == 1) return std::string(ToString(partitions.front().state));
  std::map<PartitionState, int> counts;
  for (const PartitionStatus& partition : partitions) ++counts[partition.state];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [state, count] : counts) {
    parts.push_back(fmt::format("{} {}", count, ToString(state)));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

absl::StatusOr<WaitResult> LookOnce(const PipelineOptions& options, Ledger& ledger,
                                    const PartitionRange& range, bool allow_empty) {
  // Read at every look, since the first run may find the start meanwhile.
  PARTINGEST_ASSIGN_OR_RETURN(const Coverage coverage, Coverage::Read(options, ledger));
  const LedgerView view(ledger, options.name);
  PARTINGEST_ASSIGN_OR_RETURN(
      const auto known, view.Partitions({.first = range.first.label, .last = range.last.label}));
  WaitResult result{.partitions = coverage.Deciding(range, known)};
  const PartitionState state = CombinedState(result.partitions);
  result.complete =
      state == PartitionState::kComplete || (allow_empty && state == PartitionState::kEmpty);
  if (result.complete) {
    PARTINGEST_ASSIGN_OR_RETURN(result.warnings, DoubtsAbout(coverage, view, range));
    return result;
  }
  result.reason = NameStates(result.partitions);
  if (coverage.layout().period() == Period::kAll) {
    result.reason += "; a layout with no date never closes";
  } else if (!coverage.Overlaps(range)) {
    result.reason += "; it lies outside the pipeline's start and end, where only a backfill lists";
  }
  return result;
}

}  // namespace

absl::StatusOr<WaitResult> WaitUntilComplete(const PipelineOptions& options, Ledger& ledger,
                                             Clock& clock, std::string_view date,
                                             const WaitOptions& wait) {
  if (wait.timeout < absl::ZeroDuration() || wait.poll <= absl::ZeroDuration()) {
    return absl::InvalidArgumentError("the timeout cannot be negative, and poll must be positive");
  }
  PARTINGEST_ASSIGN_OR_RETURN(const Layout layout, LayoutOf(options.source));
  PARTINGEST_ASSIGN_OR_RETURN(const PartitionRange range, layout.Resolve(date));
  const absl::Time deadline = clock.Now() + wait.timeout;
  while (true) {
    absl::StatusOr<WaitResult> result = LookOnce(options, ledger, range, wait.allow_empty);
    const bool decided = result.ok() ? result->complete || layout.period() == Period::kAll
                                     : !IsTransient(result.status());
    const absl::Duration left = deadline - clock.Now();
    if (decided || left <= absl::ZeroDuration()) return result;
    if (!clock.SleepFor(std::min(wait.poll, left), wait.stop)) {
      return absl::CancelledError(fmt::format("the wait for {} was stopped", date));
    }
  }
}

}  // namespace partingest
