#include "state/history.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_split.h"
#include "base/status.h"
#include "fmt/format.h"
#include "fmt/ranges.h"
#include "model/report_counts.h"
#include "nlohmann/json.hpp"

namespace partingest {
namespace {

constexpr std::string_view kHistoryNote = "runs";
constexpr int kHistoryFormat = 1;
constexpr size_t kRunsKept = 200;
// Of those, how many calls of Ingest stay at the cost of other runs.
constexpr ptrdiff_t kIngestsKept = 50;
constexpr size_t kErrorBytesKept = 500;
// Each lost race is another worker's run recorded, so this many can end at one instant.
constexpr int kMostRecordAttempts = 32;

// The note is JSON lines: a heading with the format and the totals, then one line for each run.
// Adding a run parses only the heading.
struct StoredHistory {
  int64_t last_number = 0;
  RunTotalsByKind totals;
  std::vector<std::string> lines;
};

std::string HistoryLine(const nlohmann::json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

absl::Status DamagedHistory(const nlohmann::json::exception& error) {
  return absl::DataLossError(fmt::format("the history of runs is damaged: {}", error.what()));
}

absl::StatusOr<std::string> ReadHistoryNote(Ledger& ledger, std::string_view pipeline) {
  PARTINGEST_ASSIGN_OR_RETURN(auto notes, ledger.GetNotes(pipeline, kHistoryNote));
  return std::move(notes[std::string(kHistoryNote)]);
}

absl::StatusOr<StoredHistory> DecodeHistory(const std::string& note) {
  StoredHistory history;
  if (note.empty()) return history;
  const std::vector<std::string> lines = absl::StrSplit(note, '\n');
  try {
    const nlohmann::json heading = nlohmann::json::parse(lines.front());
    if (const int format = heading.at("format"); format > kHistoryFormat) {
      return absl::FailedPreconditionError(
          fmt::format("the history of runs is in format {}, which is newer than this release "
                      "reads: upgrade partingest",
                      format));
    }
    heading.at("last_number").get_to(history.last_number);
    for (const auto& kind : heading.at("kinds").items()) {
      RunTotals& totals = history.totals[kind.key()];
      kind.value().at("outcomes").get_to(totals.outcomes);
      totals.sink_warnings = kind.value().value("sink_warnings", int64_t{0});
      if (kind.value().contains("last_success")) {
        totals.last_success = absl::FromUnixMicros(kind.value().at("last_success").get<int64_t>());
      }
    }
  } catch (const nlohmann::json::exception& error) {
    return DamagedHistory(error);
  }
  history.lines.assign(lines.begin() + 1, lines.end());
  return history;
}

std::string EncodeHistory(const StoredHistory& history) {
  nlohmann::json heading = {{"format", kHistoryFormat}, {"last_number", history.last_number}};
  for (const auto& [kind, totals] : history.totals) {
    nlohmann::json& json = heading["kinds"][kind];
    json["outcomes"] = totals.outcomes;
    if (totals.sink_warnings != 0) json["sink_warnings"] = totals.sink_warnings;
    if (totals.last_success) json["last_success"] = absl::ToUnixMicros(*totals.last_success);
  }
  return fmt::format("{}\n{}", HistoryLine(heading), fmt::join(history.lines, "\n"));
}

std::string EncodeRun(const RunRecord& run) {
  nlohmann::json json = {{"number", run.number},
                         {"kind", run.kind},
                         {"started", absl::ToUnixMicros(run.started)},
                         {"elapsed", absl::ToInt64Microseconds(run.report.elapsed)},
                         {"outcome", ToString(run.outcome)}};
  if (!run.error.empty()) json["error"] = run.error;
  for (const auto& [name, count] : kReportCounts) {
    if (run.report.*count != 0) json[name] = run.report.*count;
  }
  return HistoryLine(json);
}

absl::StatusOr<RunRecord> DecodeRun(const std::string& line) {
  RunRecord run;
  try {
    const nlohmann::json json = nlohmann::json::parse(line);
    json.at("number").get_to(run.number);
    json.at("kind").get_to(run.kind);
    run.started = absl::FromUnixMicros(json.at("started").get<int64_t>());
    run.report.elapsed = absl::Microseconds(json.at("elapsed").get<int64_t>());
    for (const RunOutcome outcome : kRunOutcomes) {
      if (json.at("outcome").get<std::string>() == ToString(outcome)) run.outcome = outcome;
    }
    run.error = json.value("error", "");
    for (const auto& [name, count] : kReportCounts)
      run.report.*count = json.value(name, int64_t{0});
  } catch (const nlohmann::json::exception& error) {
    return DamagedHistory(error);
  }
  return run;
}

// Events can bring many calls of Ingest a second, which would soon be the whole history.
void DropOneRun(std::vector<std::string>& lines) {
  // Within a JSON string, the quotes would be escaped.
  const std::string field = fmt::format(R"("kind":"{}")", kIngestKind);
  const auto is_ingest = [&](const std::string& line) { return line.find(field) != line.npos; };
  const bool flooded = std::ranges::count_if(lines, is_ingest) > kIngestsKept;
  lines.erase(flooded ? std::ranges::find_if(lines, is_ingest) : lines.begin());
}

void AppendRun(RunRecord& run, StoredHistory& history) {
  run.number = ++history.last_number;
  RunTotals& totals = history.totals[run.kind];
  ++totals.outcomes[std::string(ToString(run.outcome))];
  totals.sink_warnings += run.report.sink_warnings;
  const bool ended = run.outcome == RunOutcome::kOk || run.outcome == RunOutcome::kFailures;
  // Ingest lists nothing, so it must not hide that the runs that do have stopped.
  const bool lists = run.kind != kIngestKind && run.kind != "erase" && run.kind != "retract";
  if (ended && lists) {
    totals.last_success = std::max(totals.last_success, std::optional(run.started));
  }
  history.lines.push_back(EncodeRun(run));
  while (history.lines.size() > kRunsKept) DropOneRun(history.lines);
}

}  // namespace

std::string_view ToString(RunOutcome outcome) {
  switch (outcome) {
    case RunOutcome::kOk:
      return "ok";
    case RunOutcome::kFailures:
      return "failures";
    case RunOutcome::kStopped:
      return "stopped";
    case RunOutcome::kError:
      break;
  }
  return "error";
}

RunRecord RecordOfRun(std::string_view kind, absl::Time started, const Report& report,
                      const absl::Status& status) {
  RunRecord run{.kind = std::string(kind), .started = started, .report = report};
  if (!status.ok() && !report.stopped) {
    run.outcome = RunOutcome::kError;
    run.error = internal::Message(status).substr(0, kErrorBytesKept);
  } else if (report.stopped || report.capped) {
    run.outcome = RunOutcome::kStopped;
  } else if (!report.failures.empty()) {
    run.outcome = RunOutcome::kFailures;
  }
  return run;
}

absl::Status RecordRun(Ledger& ledger, std::string_view pipeline, RunRecord run) {
  for (int attempt = 1;; ++attempt) {
    PARTINGEST_ASSIGN_OR_RETURN(const std::string note, ReadHistoryNote(ledger, pipeline));
    absl::StatusOr<StoredHistory> history = DecodeHistory(note);
    // A damaged history starts again. A newer release's is left as it is.
    if (absl::IsDataLoss(history.status())) history = StoredHistory();
    PARTINGEST_RETURN_IF_ERROR(history.status());
    AppendRun(run, *history);
    absl::Status status = ledger.SwapNote(pipeline, kHistoryNote, note, EncodeHistory(*history));
    // After any other error the run may be recorded already.
    if (!absl::IsAborted(status) || attempt == kMostRecordAttempts) return status;
  }
}

absl::StatusOr<RunTotalsByKind> ReadRunTotals(Ledger& ledger, std::string_view pipeline) {
  PARTINGEST_ASSIGN_OR_RETURN(const std::string note, ReadHistoryNote(ledger, pipeline));
  PARTINGEST_ASSIGN_OR_RETURN(StoredHistory stored, DecodeHistory(note));
  return std::move(stored.totals);
}

absl::StatusOr<RunHistory> ReadHistory(const PipelineOptions& options, Ledger& ledger) {
  PARTINGEST_ASSIGN_OR_RETURN(const std::string note, ReadHistoryNote(ledger, options.name));
  PARTINGEST_ASSIGN_OR_RETURN(const StoredHistory stored, DecodeHistory(note));
  RunHistory history;
  for (const std::string& line : stored.lines) {
    PARTINGEST_ASSIGN_OR_RETURN(history.runs.emplace_back(), DecodeRun(line));
  }
  return history;
}

}  // namespace partingest
