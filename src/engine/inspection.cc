#include "engine/inspection.h"

#include <cstdint>
#include <deque>
#include <limits>
#include <memory>
#include <utility>
#include <vector>

#include "engine/commit/binding.h"
#include "engine/parts.h"
#include "engine/schedule/selection.h"

namespace partingest {
namespace {

// One queue serves all partitions, so that small ones are read side by side. The queue's own
// partition decides only what counts as misplaced, which no audit asks.
class SourceReader {
 public:
  SourceReader(RunContext& context, SourceVisitor& visitor)
      : context_(context),
        spec_(context.spec()),
        visitor_(visitor),
        reader_(spec_, context.source().store(), context.log(), context.control().stop()),
        queue_(reader_, {}, /*order=*/0) {}

  // `partition` lasts until Finish.
  absl::Status Read(const Partition& partition, const Scan* scan) {
    const auto visit = [&](std::span<const ObjectInfo> page) { return ReadPage(partition, page); };
    const PartitionTask task = WholeTask(partition, scan);
    return (task.listing ? task.listing(visit) : ListPartition(context_, partition, visit))
        .status();
  }

  absl::Status Finish() {
    while (!queue_.empty()) PARTINGEST_RETURN_IF_ERROR(TakeOldest());
    return absl::OkStatus();
  }

 private:
  absl::Status ReadPage(const Partition& partition, std::span<const ObjectInfo> page) {
    PARTINGEST_ASSIGN_OR_RETURN(std::vector<Candidate> candidates,
                                Judge(context_, partition, page, Reprocess::kNone));
    for (Candidate& candidate : candidates) {
      PARTINGEST_ASSIGN_OR_RETURN(const bool wanted, visitor_.Wants(partition, candidate));
      if (!wanted) continue;
      while (queue_.full()) PARTINGEST_RETURN_IF_ERROR(TakeOldest());
      queue_.Push(candidate.object);
      queued_.emplace_back(&partition, std::move(candidate));
    }
    return absl::OkStatus();
  }

  absl::Status TakeOldest() {
    const auto [partition, candidate] = std::move(queued_.front());
    queued_.pop_front();
    PARTINGEST_ASSIGN_OR_RETURN(ReadResult result, queue_.Pop());
    PARTINGEST_RETURN_IF_ERROR(visitor_.TakeObject(*partition, candidate, result));
    if (result.outcome != ReadResult::kAccepted) return absl::OkStatus();

    const ChangedObject object{
        .key = candidate.object.key,
        .version = candidate.object.version,
        .rank_time = RecordOf(context_, candidate, result, /*had_closed=*/false).rank_time};
    SpooledBatches batches(spec_.table, spec_.memory.reload,
                           [this] { return context_.control().CheckStop(); });
    batches.Take(0, result.spool);
    const Change change{.table = spec_.table,
                        .source = spec_.options.name,
                        .partition = partition->label,
                        .commit = std::numeric_limits<int64_t>::max(),
                        .objects = {&object, 1},
                        .batches = batches};
    return change.ForEachRow([this](const Row& record) { return visitor_.TakeRecord(record); });
  }

  RunContext& context_;
  const PipelineSpec& spec_;
  SourceVisitor& visitor_;
  ObjectReader reader_;
  ReadQueue queue_;
  std::deque<std::pair<const Partition*, Candidate>> queued_;
};

}  // namespace

Inspection::Inspection(const Pipeline& pipeline, const RunOptions& run)
    : call_(std::make_unique<PipelineCall>(PipelineParts::Of(pipeline), run)) {}

Inspection::~Inspection() = default;

const PipelineSpec& Inspection::spec() const { return call_->context.spec(); }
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

absl::StatusOr<bool> Inspection::StillRefused(const PartitionFacts& facts) const {
  PARTINGEST_ASSIGN_OR_RETURN(const Partition partition,
                              PartitionLabelled(spec().layout, facts.record.label));
  PARTINGEST_ASSIGN_OR_RETURN(const Survey survey,
                              SurveyPartition(call_->context, {.partition = partition}));
  return survey.current_set == facts.summary.refused_set;
}

absl::Status Inspection::ReadTable(const RowQuery& query,
                                   absl::FunctionRef<absl::Status(const Row&)> visit) const {
  bool any = false;
  const absl::Status read = call_->sink.Read(query, [&](const Row& row) {
    any = true;
    return visit(row);
  });
  return absl::IsNotFound(read) && !any ? absl::OkStatus() : read;
}

absl::Status Inspection::ReadSource(std::span<const Partition> partitions,
                                    SourceVisitor& visitor) const {
  RunContext& context = call_->context;
  if (partitions.empty()) return absl::OkStatus();
  PARTINGEST_ASSIGN_OR_RETURN(const std::unique_ptr<Scan> scan, ScanIfNeeded(context));
  context.log().Advance({.partitions_total = static_cast<int64_t>(partitions.size())});
  SourceReader reader(context, visitor);
  for (const Partition& partition : partitions) {
    PARTINGEST_RETURN_IF_ERROR(reader.Read(partition, scan.get()));
    context.log().Advance({.partitions_done = 1});
  }
  return reader.Finish();
}

}  // namespace partingest
