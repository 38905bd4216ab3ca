#include <memory>
#include <utility>
#include <vector>

#include "engine/load/pass.h"

namespace partingest {
namespace {

class IncrementalPass final : public Pass {
 public:
  using Pass::Pass;

  absl::Status Run() override {
    absl::Status loading;
    const absl::StatusOr<ListingResult> listed =
        setup_.listing([&](std::span<const ObjectInfo> page) {
          loading = LoadPage(page);
          return cut_short_ ? absl::CancelledError() : loading;
        });
    PARTINGEST_RETURN_IF_ERROR(loading);
    // What a broken listing gave before it broke is worth keeping.
    PARTINGEST_RETURN_IF_ERROR(FinishReads());
    if (listed.ok()) Conclude(*listed);
    if (listed.ok() || cut_short_) return absl::OkStatus();
    if (found_work_) PARTINGEST_RETURN_IF_ERROR(Flush());
    return listed.status();
  }

 private:
  absl::Status LoadPage(std::span<const ObjectInfo> page) {
    PARTINGEST_ASSIGN_OR_RETURN(std::vector<Candidate> candidates, JudgeListed(page));
    if (!setup_.session.marks) PARTINGEST_RETURN_IF_ERROR(DoubtReplacedVersions(candidates));
    for (Candidate& candidate : candidates) {
      if (!candidate.wanted()) {
        ++(candidate.verdict == Candidate::kDone ? standing_.objects_skipped
                                                 : standing_.objects_failed);
        continue;
      }
      found_work_ = true;
      if (candidate.missing()) summary_.closed = false;
      cut_short_ = !context_.control().Admit();
      if (cut_short_) break;
      // A retry counts only if it loads, or an archived object would use up every run's cap.
      if (candidate.verdict != Candidate::kRetry)
        context_.control().Charge(1, static_cast<int64_t>(candidate.object.size));
      PARTINGEST_RETURN_IF_ERROR(Read(std::move(candidate)));
    }
    return absl::OkStatus();
  }

  // A sink without marks cannot say whether it got version B before a crash. If the key then went
  // back to A, the ledger would call it done while the sink has B. So A is struck out first.
  absl::Status DoubtReplacedVersions(const std::vector<Candidate>& candidates) {
    std::vector<ObjectRecord> doubted;
    for (const Candidate& candidate : candidates) {
      if (candidate.verdict != Candidate::kChanged || candidate.known->version.empty()) continue;
      doubted.push_back(*candidate.known);
      doubted.back().version.clear();
      doubted.back().digest = 0;
    }
    if (doubted.empty()) return absl::OkStatus();
    summary_.closed = false;
    PARTINGEST_RETURN_IF_ERROR(Flush());
    return writer_.Record(std::move(doubted), summary_);
  }

  absl::Status Take(const Candidate& candidate, ObjectRecord&& record,
                    ReadResult&& result) override {
    if (candidate.verdict == Candidate::kRetry && record.state == ObjectState::kLoaded) {
      context_.control().Charge(1, record.size);
    }
    if (candidate.known) summary_.Count(*candidate.known, -1);
    Tally(candidate, record, result);
    PARTINGEST_RETURN_IF_ERROR(record.state == ObjectState::kLoaded
                                   ? writer_.AddLoaded(std::move(record), std::move(result.spool))
                                   : writer_.AddFailed(std::move(record)));
    return writer_.fullness() >= 1 ? Flush() : absl::OkStatus();
  }

  bool found_work_ = false;
};

}  // namespace

std::unique_ptr<Pass> NewIncrementalPass(const Pass::Setup& setup) {
  return std::make_unique<IncrementalPass>(setup);
}

}  // namespace partingest
