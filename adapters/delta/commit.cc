#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include "base/status.h"
#include "change_plan.h"
#include "fmt/format.h"
#include "notes.h"
#include "operations.h"
#include "partingest/sink_rules.h"

namespace partingest::delta {
namespace {

// Writes a change's files, and keeps as much of that work as stays right when it loses a race.
class ChangeWriter {
 public:
  ChangeWriter(Table& table, const Change& change)
      : table_(table), change_(change), incoming_(change) {}

  // For Table::Transact.
  absl::StatusOr<Actions> Prepare() {
    absl::StatusOr<Actions> actions = TryPrepare();
    if (!actions.ok() || actions->empty()) DiscardAll();
    return actions;
  }

  std::set<Day> Days() const {
    std::set<Day> days;
    if (!added_) return days;
    for (const DataFile& file : added_->files()) days.insert(file.day);
    return days;
  }

 private:
  absl::StatusOr<Actions> TryPrepare() {
    PARTINGEST_ASSIGN_OR_RETURN(const auto schema, table_.WritableSchema());
    PARTINGEST_RETURN_IF_ERROR(schema->CheckFits(change_.table));
    if (std::ranges::count(schema->Places(change_.table), std::optional<size_t>()) > 0) {
      return absl::FailedPreconditionError(
          "the Delta table lacks a declared column; open it again");
    }
    const std::string app_id = MarkAppId(change_.source, change_.partition);
    PARTINGEST_ASSIGN_OR_RETURN(const int64_t mark, table_.log().Txn(app_id));
    PARTINGEST_ASSIGN_OR_RETURN(const bool apply, ShouldApply(change_, mark));
    if (!apply) return Actions();
    PARTINGEST_ASSIGN_OR_RETURN(const int64_t notes, table_.log().Txn(kNotesAppId));
    PARTINGEST_RETURN_IF_ERROR(CheckNotesAreKnown(change_, notes));
    PARTINGEST_RETURN_IF_ERROR(Stage(schema));
    if (schema->append_only && !removed_.empty()) {
      return absl::FailedPreconditionError(
          "the Delta table sets delta.appendOnly, and this commit must replace rows; unset it");
    }

    const absl::Time now = table_.Now();
    Actions actions;
    actions.push_back(TxnAction(app_id, MarkOfCommit(change_.commit), now));
    for (const DataFile* file : removed_) actions.push_back(file->RemoveAction(true, now));
    for (const StagedFiles* staged : {&*rewritten_, &*added_}) {
      for (const DataFile& file : staged->files()) actions.push_back(file.AddAction(true));
    }
    return actions;
  }

  absl::Status Stage(const std::shared_ptr<const TableSchema>& schema) {
    PARTINGEST_ASSIGN_OR_RETURN(std::string epoch, table_.Epoch());
    if (epoch != epoch_) DiscardAll();
    epoch_ = std::move(epoch);
    std::vector<bool> lost_before;
    if (plan_) {
      PARTINGEST_ASSIGN_OR_RETURN(const bool holds, plan_->StillHolds());
      if (holds) return absl::OkStatus();
      lost_before = plan_->lost();
    }
    removed_.clear();
    Discard(rewritten_);
    PARTINGEST_RETURN_IF_ERROR(plan_.emplace(table_, change_, incoming_, schema).Make());

    const size_t file_bytes = CommitFileBytes(change_.table.memory);
    if (plan_->lost() != lost_before) Discard(added_);
    if (!added_) {
      added_.emplace(table_, schema, file_bytes);
      PARTINGEST_RETURN_IF_ERROR(incoming_.WriteTo(*added_, *schema, plan_->lost(), TailCut()));
    }
    rewritten_.emplace(table_, schema, file_bytes);
    for (const auto& [file, dropped] : plan_->touched()) {
      const auto count = std::count(dropped.begin(), dropped.end(), true);
      if (count == 0) continue;
      removed_.push_back(&file);
      if (count < std::ssize(dropped)) PARTINGEST_RETURN_IF_ERROR(rewritten_->Copy(file, dropped));
    }
    return rewritten_->Flush();
  }

  // Where deliveries repeat some of the one before, each large commit of a day would rewrite the
  // last one's last file. So that file is made small.
  size_t TailCut() const {
    constexpr size_t kLargeCommitRows = 100'000;
    const size_t rows = plan_->lost().size();
    const bool overlaps = change_.table.mode == Mode::kMerge && !plan_->touched().empty();
    return overlaps && rows >= kLargeCommitRows && change_.objects.size() > 1
               ? rows - (rows / 10)
               : std::numeric_limits<size_t>::max();
  }

  static void Discard(std::optional<StagedFiles>& staged) {
    if (staged) staged->Discard();
    staged.reset();
  }

  void DiscardAll() {
    Discard(added_);
    Discard(rewritten_);
    removed_.clear();
    plan_.reset();
  }

  Table& table_;
  const Change& change_;
  const Incoming incoming_;

  std::string epoch_;
  std::optional<ChangePlan> plan_;
  // The change's own rows; the files that lose a row; and the other rows of those.
  std::optional<StagedFiles> added_;
  std::vector<const DataFile*> removed_;
  std::optional<StagedFiles> rewritten_;
};

}  // namespace

// No label has a '/', so this is unambiguous.
std::string MarkAppId(std::string_view source, std::string_view partition) {
  return ToStoredText(fmt::format("partingest/{}/{}", source, partition));
}

absl::StatusOr<std::set<Day>> CommitChange(Table& table, const Change& change) {
  ChangeWriter writer(table, change);
  PARTINGEST_RETURN_IF_ERROR(table.Transact(change.table.mode == Mode::kMerge ? "MERGE" : "WRITE",
                                            [&] { return writer.Prepare(); }));
  return writer.Days();
}

}  // namespace partingest::delta
