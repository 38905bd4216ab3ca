#pragma once

#include <atomic>
#include <mutex>

#include "engine/commit/field_tally.h"
#include "engine/commit/filled_columns.h"
#include "engine/commit/lease_keeper.h"
#include "engine/commit/sink_calls.h"
#include "engine/run/run_context.h"
#include "source/reading/object_reader.h"

namespace partingest {

// What the partitions of a run that writes have in common.
struct Session {
  // `sink_keeps_marks` is BindTable's answer.
  Session(RunContext& run_context, const SinkCalls& sink_calls, bool sink_keeps_marks,
          ScheduleNote listed = {})
      : context(run_context),
        sink(sink_calls),
        marks(sink_keeps_marks),
        schedule(std::move(listed)),
        reader(context.spec(), context.source().store(), context.log(), context.control().stop()),
        leases(run_context, [this] { return reader.space().committing(); }) {}

  RunContext& context;
  const SinkCalls& sink;
  const bool marks;
  // As it was when the run began.
  const ScheduleNote schedule;
  ObjectReader reader;
  LeaseKeeper leases;
  FilledColumns columns;
  FieldTally fields{context.view()};
  // Held while records.evolve adds columns.
  std::mutex evolving;
  // Partitions that are committing, or waiting for the sink to.
  std::atomic<int> commits = 0;
};

}  // namespace partingest
