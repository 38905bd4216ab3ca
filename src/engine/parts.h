#pragma once

#include <memory>
#include <utility>

#include "engine/commit/sink_calls.h"
#include "engine/run/run_context.h"
#include "partingest/pipeline.h"

namespace partingest {

// What a Pipeline is made of. Thread-safe.
struct PipelineParts {
  static const PipelineParts& Of(const Pipeline& pipeline) { return *pipeline.parts_; }

  const PipelineSpec spec;
  const HostCalls host;
  const std::shared_ptr<ObjectStore> store;
  const std::shared_ptr<Ledger> ledger;
  const SharedSink sink;
};

// One call of a pipeline, which outlives it.
struct PipelineCall {
  PipelineCall(const PipelineParts& parts, RunOptions run, Reprocess scope = Reprocess::kAll)
      : context(parts.spec, parts.host, parts.store, *parts.ledger, std::move(run), scope),
        sink(parts.sink, context) {}

  RunContext context;
  const SinkCalls sink;
};

}  // namespace partingest
