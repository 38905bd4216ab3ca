#pragma once

#include <memory>
#include <span>
#include <stop_token>

#include "absl/status/status.h"
#include "base/group_sorter.h"
#include "engine/load/source_visitor.h"
#include "model/pipeline_spec.h"
#include "partingest/pipeline.h"
#include "partingest/sink.h"
#include "source/source_access.h"
#include "state/ledger_view.h"

namespace partingest {

struct PipelineCall;

// One call of a pipeline that only looks: it takes no lease and writes nothing. The pipeline
// outlives it.
class Inspection {
 public:
  Inspection(const Pipeline& pipeline, const RunOptions& run);
  ~Inspection();

  const PipelineSpec& spec() const;
  Clock& clock() const;
  // The instant that the call acts as at, and whether retention has passed for a partition by then.
  absl::Time now() const;
  bool Expired(const Partition& partition) const;
  std::stop_token stop() const;
  // One that spills where the pipeline may, and stops with the call.
  GroupSorter NewSorter(size_t memory) const;

  Ledger& ledger() const;
  LedgerView view() const;
  // kFailedPrecondition if the settings contradict the ledger.
  absl::Status CheckSettings() const;
  // From then on spec() and all reading follow the table's erasures, retractions and added columns.
  absl::Status FollowRules() const;

  SourceAccess& source() const;
  // Lists partitions, and reads and decodes their objects in parallel.
  absl::Status ReadSource(std::span<const Partition> partitions, SourceVisitor& visitor) const;
  // Whether a partition still lists the very versions whose rebuild was refused.
  absl::StatusOr<bool> StillRefused(const PartitionFacts& facts) const;

  SinkTraits sink_traits() const;
  // A table that is missing has no rows.
  absl::Status ReadTable(const RowQuery& query,
                         absl::FunctionRef<absl::Status(const Row&)> visit) const;

 private:
  const std::unique_ptr<PipelineCall> call_;
};

}  // namespace partingest
