#include "partingest/watch.h"

#include <algorithm>
#include <memory>
#include <string>
#include <system_error>
#include <utility>

#include "base/guarded.h"
#include "base/status.h"
#include "model/report_json.h"
#include "services/watch/event_consumer.h"
#include "services/watch/event_parsers.h"

namespace partingest {
namespace {

absl::Status CheckWatchOptions(const WatchOptions& options) {
  if (options.interval <= absl::ZeroDuration() || options.interval > absl::Hours(24 * 366)) {
    return absl::InvalidArgumentError("a watch's interval must be above zero, and at most a year");
  }
  if (options.run.reprocess) {
    return absl::InvalidArgumentError("a watch cannot reprocess: every run would read all again");
  }
  if (options.max_messages < 1) {
    return absl::InvalidArgumentError("a watch must be allowed to hold at least one message");
  }
  if (options.visibility < absl::Seconds(1) || options.visibility > absl::Hours(1)) {
    return absl::InvalidArgumentError("the visibility of messages must be between 1s and 1h");
  }
  return absl::OkStatus();
}

// Null without a queue.
absl::StatusOr<std::unique_ptr<EventConsumer>> ConsumerFor(WatchState& state) {
  const WatchOptions& options = state.options;
  if (options.queue == nullptr) return std::unique_ptr<EventConsumer>();
  const std::string& url =
      options.events_url.empty() ? state.pipeline.options().source.url : options.events_url;
  EventParser parse = options.parse_event ? options.parse_event : BundledEventParser(url);
  if (!parse) {
    return absl::InvalidArgumentError(
        "events need a source.url of the form s3://bucket/, gs://bucket/ or az://container/, or a "
        "parser of their own");
  }
  try {
    return std::make_unique<EventConsumer>(state, std::move(parse), EventRoot(url));
  } catch (const std::system_error& error) {
    return internal::Annotate(absl::ResourceExhaustedError(error.what()), "start a thread");
  }
}

// An error needs a person.
absl::Status RunRoutine(WatchState& state, Outage& outage) {
  const WatchedRun run{.report = state.pipeline.Run(state.options.run)};
  outage.Note(run.report.status());
  const absl::Duration interval = state.options.interval;
  state.next_routine = state.clock().Now() + (run.report.ok() ? interval : outage.delay());
  state.Record(run);
  return outage.needs_person() ? run.report.status() : absl::OkStatus();
}

}  // namespace

absl::StatusOr<WatchTotals> Watch(const Pipeline& pipeline, const WatchOptions& options) {
  PARTINGEST_RETURN_IF_ERROR(CheckWatchOptions(options));
  WatchState state{.pipeline = pipeline, .options = options};
  PARTINGEST_ASSIGN_OR_RETURN(const std::unique_ptr<EventConsumer> events, ConsumerFor(state));
  Outage routine;
  // The two kinds of run take turns, so that neither starves and `limits` hold for the whole.
  while (!state.stopping()) {
    const absl::Time now = state.clock().Now();
    // The clock may have been set back.
    state.next_routine =
        std::min(state.next_routine, now + std::max(options.interval, routine.delay()));
    if (state.next_routine <= now) {
      PARTINGEST_RETURN_IF_ERROR(RunRoutine(state, routine));
      if (state.stopping()) break;
    }
    if (events != nullptr) {
      PARTINGEST_RETURN_IF_ERROR(Guarded("the layout", [&] { return events->Step(); }));
    } else {
      const absl::Duration left = state.next_routine - state.clock().Now();
      state.clock().SleepFor(std::max(left, absl::ZeroDuration()), options.run.stop);
    }
  }
  PARTINGEST_RETURN_IF_ERROR(state.host_error);
  return state.totals;
}

std::string ToJson(const WatchTotals& totals) {
  JsonOutput json = ReportJson(totals.report);
  json["routine_runs"] = totals.routine_runs;
  json["event_runs"] = totals.event_runs;
  json["run_errors"] = totals.run_errors;
  json["queue_errors"] = totals.queue_errors;
  json["messages_received"] = totals.messages_received;
  json["messages_deleted"] = totals.messages_deleted;
  json["messages_ignored"] = totals.messages_ignored;
  json["messages_poison"] = totals.messages_poison;
  return Dump(json);
}

}  // namespace partingest
