#include "prepared_changes.h"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "base/status.h"

namespace partingest::lake {
namespace {

void DiscardStaged(std::optional<StagedFiles>& staged) {
  if (staged) staged->Discard();
  staged.reset();
}

size_t CountSet(const std::vector<bool>& rows) {
  return std::count(rows.begin(), rows.end(), true);
}

}  // namespace

absl::Status PreparedChanges::Advance(const Workspace& space, const Files& files) {
  PARTINGEST_RETURN_IF_ERROR(Replan(space, files));
  if (!turn_) {
    std::set<Day> days = plan_.Scope().days.value_or(std::set<Day>());
    bool any_loses = false;
    for (const auto& [identity, touched] : plan_.touched()) {
      days.insert(touched.file->day);
      any_loses = any_loses || CountSet(touched.dropped) > 0;
    }
    PARTINGEST_ASSIGN_OR_RETURN(turn_, space.turns.Take(std::move(days), space.spec.stop));
    // Whoever had the turn before may have replaced those files.
    if (any_loses) return absl::OkStatus();
  }
  if (!complete_) PARTINGEST_RETURN_IF_ERROR(DropLosers(space));
  complete_ = true;
  return absl::OkStatus();
}

absl::Status PreparedChanges::Replan(const Workspace& space, const Files& files) {
  const Workers::Caller caller(space.workers);
  const std::vector<bool> lost_before = plan_.lost();
  PARTINGEST_ASSIGN_OR_RETURN(const bool changed, plan_.Update(space, files));
  if (!changed) return absl::OkStatus();
  complete_ = false;
  DiscardStaged(rewritten_);
  if (plan_.lost() != lost_before) DiscardStaged(added_);
  if (!added_) {
    added_.emplace(space, CommitFileBytes(space.spec.memory));
    PARTINGEST_RETURN_IF_ERROR(incoming_.WriteTo(*added_, plan_.lost(), TailCut()));
  }
  edit_ = {.added = added_->files()};
  return absl::OkStatus();
}

absl::Status PreparedChanges::DropLosers(const Workspace& space) {
  const Workers::Caller caller(space.workers);
  std::map<Day, std::vector<const ChangePlan::Touched*>> by_day;
  for (const auto& [identity, touched] : plan_.touched()) {
    const size_t dropped = CountSet(touched.dropped);
    if (dropped == 0) continue;
    const size_t rows = touched.dropped.size();
    const size_t gone = dropped + CountSet(touched.marks);
    if (rules_.marks_rows && 2 * gone < rows) {
      std::vector<bool> marks = touched.dropped;
      for (size_t row = 0; row < touched.marks.size(); ++row) {
        if (touched.marks[row]) marks[row] = true;
      }
      edit_.marked.push_back({touched.file, std::move(marks)});
      continue;
    }
    edit_.removed.push_back(touched.file);
    if (gone < rows) by_day[touched.file->day].push_back(&touched);
  }

  StagedFiles& out = rewritten_.emplace(space, CommitFileBytes(space.spec.memory));
  std::vector<Day> days;
  std::vector<size_t> memory;
  for (const auto& [day, losers] : by_day) {
    size_t bytes = 0;
    for (const ChangePlan::Touched* touched : losers) bytes += touched->file->size;
    days.push_back(day);
    memory.push_back(StagedFiles::MemoryToCopy(*space.schema, bytes, out.file_bytes()));
  }
  PARTINGEST_RETURN_IF_ERROR(
      space.workers.ForEach(space.requesting(), memory, space.spec.memory / 2, [&](size_t i) {
        DayWriter writer(out, days[i]);
        for (const ChangePlan::Touched* touched : by_day.at(days[i])) {
          PARTINGEST_RETURN_IF_ERROR(writer.Copy(*touched->file, touched->dropped));
        }
        return writer.EndFile();
      }));
  PARTINGEST_RETURN_IF_ERROR(out.Await());
  edit_.rewritten = out.files();
  return absl::OkStatus();
}

// Where deliveries repeat some of the one before, each large commit of a day would rewrite the last
// one's last file. So that file is made small.
size_t PreparedChanges::TailCut() const {
  constexpr size_t kLargeCommitRows = 100'000;
  const size_t rows = plan_.lost().size();
  const bool overlaps = incoming_.spec().mode == Mode::kMerge && !plan_.touched().empty();
  return overlaps && !rules_.marks_rows && rows >= kLargeCommitRows &&
                 incoming_.objects().size() > 1
             ? rows - (rows / 10)
             : std::numeric_limits<size_t>::max();
}

void PreparedChanges::Discard() {
  DiscardStaged(added_);
  DiscardStaged(rewritten_);
  plan_.Forget();
  edit_ = {};
  complete_ = false;
  turn_.reset();
}

}  // namespace partingest::lake
