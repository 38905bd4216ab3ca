#include "partingest/pipeline.h"

#include <utility>

#include "base/guarded.h"
#include "engine/commit/binding.h"
#include "engine/commit/dismiss.h"
#include "engine/execute.h"
#include "engine/parts.h"
#include "engine/schedule/selection.h"
#include "format/object_decoder.h"
#include "model/layout/ranges.h"
#include "source/wrappers/checked_store.h"
#include "state/guarded_ledger.h"

namespace partingest {

absl::StatusOr<Pipeline> Pipeline::Create(PipelineOptions options,
                                          std::shared_ptr<ObjectStore> store,
                                          std::shared_ptr<Ledger> ledger,
                                          std::shared_ptr<Sink> sink, Host host) {
  if (store == nullptr || ledger == nullptr || sink == nullptr) {
    return absl::InvalidArgumentError("a pipeline needs a store, a ledger and a sink");
  }
  PARTINGEST_ASSIGN_OR_RETURN(
      options, Guarded("the layout", [&] { return ResolveOptions(std::move(options)); }));
  PARTINGEST_ASSIGN_OR_RETURN(Layout layout, LayoutOf(options.source));
  PARTINGEST_RETURN_IF_ERROR(GuardedVoid("the layout", [&] { layout.policy().Identity(); }));
  if (const auto& transform = options.records.transform) {
    PARTINGEST_RETURN_IF_ERROR(GuardedVoid("the transform", [&] { transform->Version(); }));
  }
  PARTINGEST_RETURN_IF_ERROR(ObjectDecoder::Create(options, host.formats).status());
  PARTINGEST_ASSIGN_OR_RETURN(SourceBounds bounds, SourceBounds::Of(layout, options.source));
  PARTINGEST_RETURN_IF_ERROR(GuardedVoid("the store", [&] { store = WithChecks(store); }));
  std::shared_ptr<const PipelineParts> parts(
      new PipelineParts{.spec = {options, std::move(layout), std::move(bounds), host.formats},
                        .host = {options.name, std::move(host)},
                        .store = std::move(store),
                        .ledger = WithGuards(std::move(ledger)),
                        .sink = SharedSink(std::move(sink))});
  return Pipeline(std::move(parts));
}

Pipeline::Pipeline(std::shared_ptr<const PipelineParts> parts) : parts_(std::move(parts)) {}

const PipelineOptions& Pipeline::options() const { return parts_->spec.options; }

absl::StatusOr<Report> Pipeline::Run(const RunOptions& run) const {
  return Execute(*parts_, run, "run", RoutineRun);
}

absl::StatusOr<Report> Pipeline::Backfill(const DateRange& range, const RunOptions& run) const {
  PARTINGEST_ASSIGN_OR_RETURN(const PartitionRange partitions,
                              ResolveRange(parts_->spec.layout, range));
  return Execute(
      *parts_, run, "backfill",
      [&](RunContext& context, Worker& worker) { return RangeRun(context, worker, partitions); },
      partitions);
}

absl::StatusOr<Reconciliation> Pipeline::Reconcile(const std::optional<DateRange>& range,
                                                   const RunOptions& run) const {
  std::optional<PartitionRange> partitions;
  if (range) {
    PARTINGEST_ASSIGN_OR_RETURN(partitions, ResolveRange(parts_->spec.layout, *range));
  }
  Reconciliation found;
  PARTINGEST_ASSIGN_OR_RETURN(found.report, Execute(
                                                *parts_, run, "reconcile",
                                                [&](RunContext& context, Worker& worker) {
                                                  return ReconcileRun(context, worker, partitions,
                                                                      found);
                                                },
                                                partitions));
  return found;
}

absl::StatusOr<Report> Pipeline::Replay(const RunOptions& run) const {
  RunOptions replay = run;
  replay.reprocess = true;
  return Execute(*parts_, replay, "replay", ReplayRun, std::nullopt, Reprocess::kWithRejects);
}

absl::StatusOr<Report> Pipeline::Ingest(std::span<const std::string> keys,
                                        const RunOptions& run) const {
  return Execute(*parts_, run, "ingest", [&](RunContext& context, Worker& worker) {
    return KeysRun(context, worker, keys);
  });
}

absl::StatusOr<Plan> Pipeline::PlanRun(const RunOptions& run) const {
  return Rehearse(*parts_, run, RoutineRun);
}

absl::StatusOr<Plan> Pipeline::PlanBackfill(const DateRange& range, const RunOptions& run) const {
  PARTINGEST_ASSIGN_OR_RETURN(const PartitionRange partitions,
                              ResolveRange(parts_->spec.layout, range));
  return Rehearse(*parts_, run, [&](RunContext& context, Worker& worker) {
    return RangeRun(context, worker, partitions);
  });
}

absl::Status Pipeline::Dismiss(const std::string& key) const {
  PipelineCall call(*parts_, {});
  return DismissFailure(call.context, call.sink, key);
}

absl::Status Pipeline::Reset() const {
  const PipelineCall call(*parts_, {});
  return RebindTable(call.context, call.sink);
}

}  // namespace partingest
