#include "engine/execute.h"

#include <string>

#include "base/guarded.h"
#include "engine/commit/binding.h"
#include "engine/commit/erasure.h"
#include "engine/commit/rules.h"
#include "engine/guard/settings_guard.h"
#include "engine/load/workers.h"
#include "state/history.h"

namespace partingest {
namespace {

absl::Status CheckRunOptions(const RunOptions& run) {
  if (run.max_objects < 0 || run.max_bytes < 0 || !(run.rate.requests_per_second >= 0) ||
      !(run.rate.bytes_per_second >= 0)) {
    return absl::InvalidArgumentError("a cap or rate limit cannot be negative");
  }
  if (run.wait < absl::ZeroDuration()) {
    return absl::InvalidArgumentError("the wait cannot be negative");
  }
  if (run.reprocess && (run.max_objects > 0 || run.max_bytes > 0)) {
    return absl::InvalidArgumentError(
        "reprocessing cannot be capped, because every run would read the same objects first: give "
        "a shorter range or a rate limit");
  }
  return absl::OkStatus();
}

absl::Status BindAndLoad(RunContext& context, const SinkCalls& sink, std::string_view kind,
                         SessionBody body, const std::optional<PartitionRange>& range) {
  PARTINGEST_ASSIGN_OR_RETURN(const bool marks, BindTable(context, sink));
  PARTINGEST_RETURN_IF_ERROR(BindRules(context, sink));
  if (kind != kEraseKind) PARTINGEST_RETURN_IF_ERROR(CheckErasuresRemain(context, sink));
  PARTINGEST_RETURN_IF_ERROR(GuardSettings(context, sink, marks, range));
  PARTINGEST_ASSIGN_OR_RETURN(const Note schedule, context.view().ReadNote<ScheduleNote>());
  Session session(context, sink, marks, schedule.document);
  LoadingWorker worker(session);
  absl::Status status = body(session, worker);
  if (status.ok()) status = FollowErasures(session);
  status.Update(session.fields.Store());
  status.Update(session.columns.Report(context));
  return status;
}

// The history is for people: a run stands or falls without it.
void AddToHistory(RunContext& context, std::string_view kind, const Report& report,
                  const absl::Status& status) {
  const absl::Status recorded = RecordRun(context.ledger(), context.options().name,
                                          RecordOfRun(kind, context.began(), report, status));
  if (recorded.ok()) return;
  context.log().Write(LogEvent::kWarning, "run_not_recorded",
                      {{"error", std::string(internal::Message(recorded))}});
}

}  // namespace

absl::StatusOr<Report> Execute(const PipelineParts& parts, const RunOptions& run,
                               std::string_view kind, RunBody body,
                               const std::optional<PartitionRange>& range, Reprocess scope) {
  return ExecuteInSession(
      parts, run, kind,
      [&](Session& session, Worker& worker) { return body(session.context, worker); }, range,
      scope);
}

absl::StatusOr<Report> ExecuteInSession(const PipelineParts& parts, const RunOptions& run,
                                        std::string_view kind, SessionBody body,
                                        const std::optional<PartitionRange>& range,
                                        Reprocess scope) {
  PARTINGEST_RETURN_IF_ERROR(CheckRunOptions(run));
  PipelineCall call(parts, run, scope);
  RunContext& context = call.context;
  context.log().Write(LogEvent::kInfo, "run_started", {{"kind", std::string(kind)}});
  const absl::Status status =
      Guarded("the layout", [&] { return BindAndLoad(context, call.sink, kind, body, range); });
  Report report = context.report();
  report.stopped = absl::IsCancelled(status) && run.stop.stop_requested();
  AddToHistory(context, kind, report, status);
  if (!status.ok() && !report.stopped) {
    context.log().Write(LogEvent::kError, "run_failed",
                        {{"error", std::string(internal::Message(status))}});
    return status;
  }
  context.log().Write(LogEvent::kInfo, "run_finished",
                      {{"list_requests", std::to_string(report.list_requests)},
                       {"objects_ingested", std::to_string(report.objects_ingested)},
                       {"objects_failed", std::to_string(report.objects_failed)},
                       {"objects_late", std::to_string(report.objects_late)},
                       {"records_read", std::to_string(report.records_read)},
                       {"records_rejected", std::to_string(report.records_rejected)}});
  return report;
}

absl::StatusOr<Plan> Rehearse(const PipelineParts& parts, const RunOptions& run, RunBody body) {
  PARTINGEST_RETURN_IF_ERROR(CheckRunOptions(run));
  PipelineCall call(parts, run);
  PlanningWorker worker(call.context);
  PARTINGEST_RETURN_IF_ERROR(Guarded("the layout", [&] { return body(call.context, worker); }));
  return worker.plan();
}

}  // namespace partingest
