#include "engine/schedule/sweep.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "partingest/errors.h"

namespace partingest {
namespace {

class Sweeper {
 public:
  Sweeper(RunContext& context, Worker& worker, SweepNote& place, int64_t budget)
      : context_(context),
        worker_(worker),
        place_(place),
        request_limit_(context.source().requests().lists + budget) {}

  // Moves `place` on as it goes, and clears it at the end of the range.
  absl::Status Run(const PartitionRange& range, const std::set<std::string>& listed) {
    if (place_.last.empty() || place_.last > range.last.label) place_.last = range.last.label;
    PartitionQuery query{
        .first = std::max(range.first.label, place_.partition), .last = place_.last, .limit = 64};
    for (bool first_page = true;; first_page = false) {
      PARTINGEST_ASSIGN_OR_RETURN(const auto page, context_.view().Partitions(query));
      for (const PartitionFacts& facts : page) {
        const std::string& label = facts.record.label;
        const bool seen = listed.contains(label) || (!first_page && label == query.first);
        if (seen || !facts.finished()) continue;
        if (label != place_.partition) place_ = {.partition = label, .last = place_.last};
        if (started_ && context_.source().requests().lists >= request_limit_) return error_;
        started_ = true;
        PARTINGEST_ASSIGN_OR_RETURN(const bool ended, SweepPartition());
        if (!ended) return error_;
      }
      if (page.size() < query.limit) break;
      query.first = page.back().record.label;
    }
    place_ = {};
    return error_;
  }

 private:
  // Returns whether the sweep is through with place_.partition.
  absl::StatusOr<bool> SweepPartition() {
    PARTINGEST_ASSIGN_OR_RETURN(const PartitionRange range,
                                context_.spec().layout.Resolve(place_.partition));
    const absl::Time began = place_.began.value_or(context_.began());
    std::optional<ListingCursor> reached;
    const auto list_slice = [&](PageVisitor visit) {
      ListingCursor cursor{.prefix = place_.prefix, .after = place_.after, .page = place_.page};
      auto result = ListSlice(context_, range.first, cursor, request_limit_, visit);
      if (result.ok() && result->checked_at) result->checked_at = began;
      if (result.ok()) reached = cursor;
      return result;
    };
    std::vector<bool> finished;
    const absl::Status status =
        worker_.Do({{.partition = range.first, .listing = list_slice}}, finished);
    if (IsTransient(status) || absl::IsCancelled(status)) return status;
    if (context_.control().capped()) return false;
    // A partition that is busy or cannot be listed must not hold up the others.
    error_.Update(status);
    if (!finished.front() || !reached || *reached == ListingCursor()) return true;
    place_ = {.partition = place_.partition,
              .last = place_.last,
              .prefix = reached->prefix,
              .after = reached->after,
              .page = reached->page,
              .began = began};
    return false;
  }

  RunContext& context_;
  Worker& worker_;
  SweepNote& place_;
  const int64_t request_limit_;
  bool started_ = false;
  absl::Status error_;
};

}  // namespace

absl::Status Sweep(RunContext& context, Worker& worker, Note<SweepNote> note, PartitionRange range,
                   const std::set<std::string>& listed, int64_t budget) {
  if (const auto& retention = context.options().source.retention) {
    const Partition kept = context.spec().layout.At(context.now() - *retention);
    if (const std::string& next = note.document.partition; !next.empty() && next < kept.label) {
      context.log().Warn(
          "partitions from " + next +
          " passed source.retention before the sweep reached them; raise source.sweep or "
          "run more often");
    }
    range.first = std::max(range.first, kept);
  }
  absl::Status status = Sweeper(context, worker, note.document, budget).Run(range, listed);
  // If another worker has moved the note, its place is as good as ours.
  if (worker.writes()) status.Update(context.view().WriteNote(note).status());
  return status;
}

}  // namespace partingest
