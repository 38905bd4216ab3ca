#include "audit/source_reader.h"

#include <cstdint>
#include <deque>
#include <limits>
#include <memory>
#include <utility>
#include <vector>

#include "pipeline/selection.h"

namespace partingest {
namespace {

// One queue serves all partitions, so that small ones are read side by side. The queue's own
// partition decides only what counts as misplaced, which no audit asks.
class SourceReader {
 public:
  SourceReader(RunContext& context, SourceVisitor& visitor)
      : context_(context),
        parts_(context.parts()),
        visitor_(visitor),
        reader_(context),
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
    SpooledBatches batches(parts_.table, parts_.memory.reload,
                           [this] { return context_.CheckStop(); });
    batches.Take(0, result.spool);
    const Change change{.table = parts_.table,
                        .source = parts_.options.name,
                        .partition = partition->label,
                        .commit = std::numeric_limits<int64_t>::max(),
                        .objects = {&object, 1},
                        .batches = batches};
    return change.ForEachRow([this](const Row& record) { return visitor_.TakeRecord(record); });
  }

  RunContext& context_;
  const PipelineParts& parts_;
  SourceVisitor& visitor_;
  ObjectReader reader_;
  ReadQueue queue_;
  std::deque<std::pair<const Partition*, Candidate>> queued_;
};

}  // namespace

absl::Status ReadSource(RunContext& context, std::span<const Partition> partitions,
                        SourceVisitor& visitor) {
  if (partitions.empty()) return absl::OkStatus();
  PARTINGEST_ASSIGN_OR_RETURN(const std::unique_ptr<Scan> scan, ScanIfNeeded(context));
  context.Advance({.partitions_total = static_cast<int64_t>(partitions.size())});
  SourceReader reader(context, visitor);
  for (const Partition& partition : partitions) {
    PARTINGEST_RETURN_IF_ERROR(reader.Read(partition, scan.get()));
    context.Advance({.partitions_done = 1});
  }
  return reader.Finish();
}

}  // namespace partingest
