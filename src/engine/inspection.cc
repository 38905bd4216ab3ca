#include "engine/inspection.h"

#include <memory>

#include "base/guarded.h"
#include "engine/commit/binding.h"
#include "engine/commit/rules.h"
#include "engine/load/partition_task.h"
#include "engine/parts.h"
#include "engine/schedule/source_reader.h"

namespace partingest {

Inspection::Inspection(const Pipeline& pipeline, const RunOptions& run)
    : call_(std::make_unique<PipelineCall>(PipelineParts::Of(pipeline), run)) {}

Inspection::~Inspection() = default;

const PipelineSpec& Inspection::spec() const { return *call_->context.ruled_spec(); }
Clock& Inspection::clock() const { return call_->context.clock(); }
absl::Time Inspection::now() const { return call_->context.now(); }
std::stop_token Inspection::stop() const { return call_->context.control().stop(); }
Ledger& Inspection::ledger() const { return call_->context.ledger(); }
LedgerView Inspection::view() const { return call_->context.view(); }
SourceAccess& Inspection::source() const { return call_->context.source(); }
SinkTraits Inspection::sink_traits() const { return call_->sink.traits(); }

bool Inspection::Expired(const Partition& partition) const {
  return call_->context.Expired(partition);
}

GroupSorter Inspection::NewSorter(size_t memory) const { return call_->context.NewSorter(memory); }

absl::Status Inspection::CheckSettings() const { return CheckSettingsAreBound(call_->context); }

absl::Status Inspection::FollowRules() const { return ReadRules(call_->context, call_->sink); }

absl::StatusOr<bool> Inspection::StillRefused(const PartitionFacts& facts) const {
  PARTINGEST_ASSIGN_OR_RETURN(const Partition partition,
                              PartitionLabelled(spec().layout, facts.record.label));
  PARTINGEST_ASSIGN_OR_RETURN(const Survey survey,
                              SurveyPartition(call_->context, {.partition = partition}));
  PARTINGEST_RETURN_IF_ERROR(survey.fault);
  return survey.current_set == facts.summary.refused_set;
}

absl::Status Inspection::ReadTable(const RowQuery& query,
                                   absl::FunctionRef<absl::Status(const Row&)> visit) const {
  return call_->sink.Read(query, visit);
}

absl::Status Inspection::ReadSource(std::span<const Partition> partitions,
                                    SourceVisitor& visitor) const {
  return Guarded("the layout",
                 [&] { return partingest::ReadSource(call_->context, partitions, visitor); });
}

}  // namespace partingest
