#include "engine/schedule/source_reader.h"

#include <cstdint>
#include <deque>
#include <limits>
#include <memory>
#include <utility>
#include <vector>

#include "engine/schedule/partition_lister.h"

namespace partingest {
namespace {

SpecPtr WithoutErasures(RunContext& context) {
  TableRules rules = context.ruled_spec()->rules;
  rules.erased.clear();
  return context.spec().Under(std::move(rules));
}

// One queue serves all partitions, so that small ones are read side by side. The queue's own
// partition decides only what counts as misplaced, which no audit asks.
class SourceReader {
 public:
  SourceReader(RunContext& context, SourceVisitor& visitor)
      : context_(context),
        ruled_(visitor.wants_erased() ? WithoutErasures(context) : context.ruled_spec()),
        spec_(*ruled_),
        visitor_(visitor),
        reader_(spec_, context.source().store(), context.log(), context.control().stop()),
        queue_(reader_, ruled_, {}, /*order=*/0) {}

  // `partition` lasts until Finish.
  absl::Status Read(const Partition& partition, const Listing& listing) {
    const auto visit = [&](std::span<const ObjectInfo> page) { return ReadPage(partition, page); };
    PARTINGEST_ASSIGN_OR_RETURN(
        const ListingResult listed,
        listing ? listing(visit) : ListPartition(context_, partition, visit));
    fault_.Update(listed.fault);
    return absl::OkStatus();
  }

  absl::Status Finish() {
    while (!queue_.empty()) PARTINGEST_RETURN_IF_ERROR(TakeOldest());
    return fault_;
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
  const SpecPtr ruled_;
  const PipelineSpec& spec_;
  SourceVisitor& visitor_;
  ObjectReader reader_;
  ReadQueue queue_;
  absl::Status fault_;
  std::deque<std::pair<const Partition*, Candidate>> queued_;
};

}  // namespace

absl::Status ReadSource(RunContext& context, std::span<const Partition> partitions,
                        SourceVisitor& visitor) {
  if (partitions.empty()) return absl::OkStatus();
  PARTINGEST_ASSIGN_OR_RETURN(PartitionLister lister, PartitionLister::Begin(context));
  context.log().Advance({.partitions_total = static_cast<int64_t>(partitions.size())});
  SourceReader reader(context, visitor);
  while (!partitions.empty()) {
    PARTINGEST_ASSIGN_OR_RETURN(const size_t share, lister.ShareOf(partitions));
    PARTINGEST_ASSIGN_OR_RETURN(const std::vector<PartitionTask> tasks,
                                lister.TasksFor(partitions.first(share)));
    for (size_t i = 0; i < share; ++i) {
      PARTINGEST_RETURN_IF_ERROR(reader.Read(partitions[i], tasks[i].listing));
      context.log().Advance({.partitions_done = 1});
    }
    partitions = partitions.subspan(share);
  }
  return reader.Finish();
}

}  // namespace partingest
