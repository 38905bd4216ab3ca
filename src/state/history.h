#pragma once

// The history of runs, kept in one note of the ledger.

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "partingest/monitor.h"

namespace partingest {

// The kind of run that Pipeline::Ingest makes.
inline constexpr std::string_view kIngestKind = "ingest";

inline constexpr std::array kRunOutcomes = {RunOutcome::kOk, RunOutcome::kFailures,
                                            RunOutcome::kStopped, RunOutcome::kError};

// Of all the runs of one kind, those that have left the history included.
struct RunTotals {
  // By the outcome's name.
  std::map<std::string, int64_t> outcomes;
  // Never set for kIngestKind.
  std::optional<absl::Time> last_success;
  int64_t sink_warnings = 0;
};
using RunTotalsByKind = std::map<std::string, RunTotals>;

RunRecord RecordOfRun(std::string_view kind, absl::Time started, const Report& report,
                      const absl::Status& status);

// Numbers a run and adds it, in two calls of the ledger unless another worker gets in between.
absl::Status RecordRun(Ledger& ledger, std::string_view pipeline, RunRecord run);

absl::StatusOr<RunTotalsByKind> ReadRunTotals(Ledger& ledger, std::string_view pipeline);

}  // namespace partingest
