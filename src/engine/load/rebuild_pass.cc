#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/distinct_counter.h"
#include "engine/load/pass.h"
#include "fmt/format.h"

namespace partingest {
namespace {

class RebuildPass final : public Pass {
 public:
  using Pass::Pass;

  absl::Status Run() override {
    PARTINGEST_ASSIGN_OR_RETURN(ListingResult listed, List(setup_.listing));
    if (!listed.whole && !listed.all_else && survey_.wanted > 0) {
      PARTINGEST_ASSIGN_OR_RETURN(listed, List([&](PageVisitor visit) {
                                    return ListPartition(context_, setup_.partition, visit);
                                  }));
    }
    survey_.restated = listed.restated;
    standing_.objects_skipped = survey_.done;
    standing_.objects_failed = survey_.still_failed;
    bool may_rebuild = listed.whole;
    if (!listed.fault.ok() && listed.all_else && survey_.wanted > 0 &&
        listed_known_ == known_before_) {
      // No row can be lost, unless the table has some that the ledger does not know of.
      PARTINGEST_ASSIGN_OR_RETURN(const int64_t rows, writer_.RowsInTable());
      may_rebuild = rows == summary_.rows;
    }
    if (may_rebuild) PARTINGEST_RETURN_IF_ERROR(RebuildIfDue());
    Conclude(listed);
    return absl::OkStatus();
  }

 private:
  using Unloaded = std::vector<std::pair<Candidate, ObjectRecord>>;

  // Keeps the listing, so that the rebuild reads exactly the set that was judged.
  absl::StatusOr<ListingResult> List(const Listing& listing) {
    survey_ = {};
    listed_known_ = uploads_ = 0;
    objects_.emplace(context_.spec().memory.listing, context_.options().limits.temp_dir);
    return listing([&](std::span<const ObjectInfo> page) -> absl::Status {
      PARTINGEST_ASSIGN_OR_RETURN(const std::vector<Candidate> candidates, JudgeListed(page));
      for (const Candidate& candidate : candidates) {
        survey_.Add(candidate);
        PARTINGEST_RETURN_IF_ERROR(objects_->Add("", candidate.object));
      }
      return absl::OkStatus();
    });
  }

  absl::Status RebuildIfDue() {
    if (survey_.current > 0 && survey_.current_set != summary_.refused_set) {
      summary_.refusal.clear();
      summary_.refused_set = 0;
    }

    if (survey_.wanted > 0 && context_.Expired(setup_.partition)) {
      // A ledger that was lost or reset does not know that the partition has been built.
      PARTINGEST_ASSIGN_OR_RETURN(summary_.rows, writer_.RowsInTable());
    }
    const Rebuild decision =
        RebuildDecision(context_, setup_.partition, summary_, survey_, setup_.reprocess);
    if (decision == Rebuild::kNotNeeded) return absl::OkStatus();
    if (survey_.missing > 0) summary_.closed = summary_.had_completed = false;
    if (decision == Rebuild::kExpired) {
      Refuse(
          "it has new objects but is older than source.retention. To rebuild it, raise that and "
          "run again with --force");
    }
    if (decision != Rebuild::kDue) return absl::OkStatus();
    cut_short_ = !context_.control().Admit();
    return cut_short_ ? absl::OkStatus() : ReadAll();
  }

  absl::Status ReadAll() {
    PARTINGEST_ASSIGN_OR_RETURN(summary_.rows, writer_.RowsInTable());
    if (!setup_.session.marks) {
      summary_.in_doubt = true;
      PARTINGEST_RETURN_IF_ERROR(Flush());
    }
    const PartitionSummary before = summary_;
    summary_.objects = summary_.bytes = summary_.records = summary_.rejects = summary_.misplaced =
        0;
    standing_.objects_skipped = 0;
    writer_.Expect(static_cast<size_t>(survey_.current));
    PARTINGEST_RETURN_IF_ERROR(objects_->Stream("", [&](auto page) { return ReadPage(page); }));
    PARTINGEST_RETURN_IF_ERROR(FinishReads());

    const bool whole = !moved() && failures_.empty() && summary_.objects > 0;
    int64_t rows = 0;
    if (whole) {
      PARTINGEST_ASSIGN_OR_RETURN(rows, CountRows());
    }
    const bool shrinks = 2 * rows < before.rows && !context_.run().force;
    if (whole && !shrinks) {
      // Only now, or a partition that fails on every run would use up every run's cap.
      context_.control().Charge(survey_.current, survey_.current_bytes);
      known_before_ = 0;
      if (survey_.restated) PARTINGEST_RETURN_IF_ERROR(DismissRestated());
      PARTINGEST_RETURN_IF_ERROR(AddUnloaded(retracted_, /*rebuilt=*/true));
      summary_.built_set = built_set_;
      summary_.rows = rows;
      summary_.in_doubt = false;
      summary_.refusal.clear();
      summary_.refused_set = 0;
      return absl::OkStatus();
    }
    PARTINGEST_RETURN_IF_ERROR(KeepOnlyFailures(before));
    if (whole) {
      Refuse(
          fmt::format("rebuilding it would leave {} of its {} rows. If that is right, run again "
                      "with --force",
                      rows, before.rows));
    }
    return absl::OkStatus();
  }

  absl::Status ReadPage(std::span<const ObjectInfo> page) {
    PARTINGEST_ASSIGN_OR_RETURN(std::vector<Candidate> candidates,
                                Judge(context_, setup_.partition, page, setup_.reprocess));
    for (Candidate& candidate : candidates) {
      // Once the rebuild is lost, only what may be another failure is worth reading.
      const bool lost = moved() || !failures_.empty();
      if (candidate.wanted() || !(lost || candidate.dismissed())) {
        PARTINGEST_RETURN_IF_ERROR(Read(std::move(candidate)));
      }
    }
    return absl::OkStatus();
  }

  absl::Status Take(const Candidate& candidate, ObjectRecord&& record,
                    ReadResult&& result) override {
    if (record.state == ObjectState::kDismissed) {
      if (!candidate.dismissed()) retracted_.emplace_back(candidate, std::move(record));
      return absl::OkStatus();
    }
    if (IsFailure(record.state)) {
      failures_.emplace_back(candidate, std::move(record));
      return absl::OkStatus();
    }
    // The counts of loaded objects started from nothing.
    if (candidate.known && candidate.known->state != ObjectState::kLoaded) {
      summary_.Count(*candidate.known, -1);
      mended_.insert(record.key);
    }
    built_set_ = AddToSet(built_set_, candidate.object);
    Tally(candidate, record, result);
    return writer_.AddLoaded(std::move(record), std::move(result.spool));
  }

  absl::StatusOr<int64_t> CountRows() const {
    const bool has_id = context_.spec().table.has_id;
    int64_t rows = 0;
    DistinctCounter ids;
    PARTINGEST_RETURN_IF_ERROR(writer_.batches().Scan([&](std::span<const Batch> batches) {
      for (const Batch& batch : batches) {
        rows += static_cast<int64_t>(batch.size);
        for (size_t row = 0; has_id && row < batch.size; ++row) ids.Add(batch.id.text(row));
      }
      return absl::OkStatus();
    }));
    return has_id ? ids.count() : rows;
  }

  // A newer folder or file has taken the place of those that failed.
  absl::Status DismissRestated() {
    return context_.view().ForEachObject(setup_.partition.label, ObjectQuery::kFailed,
                                         [&](ObjectRecord record) {
                                           if (mended_.contains(record.key))
                                             return absl::OkStatus();
                                           summary_.Count(record, -1);
                                           record.state = ObjectState::kDismissed;
                                           summary_.Count(record, 1);
                                           return writer_.AddFailed(std::move(record));
                                         });
  }

  // With `rebuilt`, the counts of loaded objects have started from nothing.
  absl::Status AddUnloaded(Unloaded& objects, bool rebuilt) {
    for (auto& [candidate, record] : objects) {
      if (candidate.known && !(rebuilt && candidate.known->state == ObjectState::kLoaded)) {
        summary_.Count(*candidate.known, -1);
      }
      Tally(candidate, record, {});
      PARTINGEST_RETURN_IF_ERROR(writer_.AddFailed(std::move(record)));
    }
    return absl::OkStatus();
  }

  // Leaves the table as it was.
  absl::Status KeepOnlyFailures(const PartitionSummary& before) {
    PARTINGEST_RETURN_IF_ERROR(writer_.Discard());
    summary_ = before;
    unflushed_ = {};
    standing_.objects_skipped = survey_.done;
    PARTINGEST_RETURN_IF_ERROR(AddUnloaded(retracted_, /*rebuilt=*/false));
    return AddUnloaded(failures_, /*rebuilt=*/false);
  }

  void Refuse(std::string_view why) {
    summary_.refused_set = survey_.current_set;
    summary_.refusal = fmt::format(
        "partition {0} was left as it was: {1}; to keep the rows it has, "
        "dismiss {0}",
        setup_.partition.label, why);
    context_.log().Write(LogEvent::kWarning, "rebuild_refused",
                         {{"partition", setup_.partition.label}, {"reason", summary_.refusal}});
  }

  Survey survey_;
  std::optional<ObjectLists> objects_;
  uint64_t built_set_ = 0;
  Unloaded failures_;
  // New versions with the bytes of one that was retracted.
  Unloaded retracted_;
  // The keys that had failed or been dismissed, and now load.
  std::set<std::string> mended_;
};

}  // namespace

std::unique_ptr<Pass> NewRebuildPass(const Pass::Setup& setup) {
  return std::make_unique<RebuildPass>(setup);
}

}  // namespace partingest
