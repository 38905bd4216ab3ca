#pragma once

#include <optional>
#include <span>
#include <vector>

#include "change_plan.h"
#include "incoming.h"
#include "preparation.h"
#include "staged_files.h"

namespace partingest::lake {

struct ChangeRules {
  // See SinkTraits.
  bool days_by_arrival = false;
  // A file that loses less than half of its rows has them marked, and is not written again.
  bool marks_rows = false;
};

// The edit that applies changes to several partitions at once. Their rows share files.
//
// It stores the changes' own rows first, beside any other commit. Then it waits for its turn at
// its days, and only then deals with the stored rows that lose.
class PreparedChanges final : public Preparation {
 public:
  // As for Incoming. No two changes have the same partition.
  PreparedChanges(std::span<const Change* const> changes, ChangeRules rules)
      : rules_(rules), incoming_(changes, rules.days_by_arrival), plan_(incoming_) {}

  // Call it once, first, and outside every lock.
  absl::Status Survey() { return plan_.Survey(); }

  FileFilter Scope() const override { return plan_.Scope(); }
  bool HoldsFor(const Files& files) const override { return complete_ && plan_.HoldsFor(files); }
  absl::Status Advance(const Workspace& space, const Files& files) override;
  const Edit& Result() const override { return edit_; }
  void Discard() override;

 private:
  absl::Status Replan(const Workspace& space, const Files& files);
  absl::Status DropLosers(const Workspace& space);
  size_t TailCut() const;

  const ChangeRules rules_;
  const Incoming incoming_;
  ChangePlan plan_;

  DayTurns::Turn turn_;
  std::optional<StagedFiles> added_;
  std::optional<StagedFiles> rewritten_;
  Edit edit_;
  // Whether `edit_` is all that `plan_` asks for.
  bool complete_ = false;
};

}  // namespace partingest::lake
