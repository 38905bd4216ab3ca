#include "publish.h"

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/guarded.h"
#include "base/status.h"
#include "base/stop.h"
#include "staged_files.h"

namespace partingest::lake {
namespace {

class Publisher {
 public:
  Publisher(Table& table, const TableSpec& spec, Preparation& preparation, const Publication& how)
      : table_(table), spec_(spec), preparation_(preparation), how_(how) {}

  absl::StatusOr<bool> Run() {
    const absl::Status status =
        table_.Transact([this] { return Decide(); },
                        [this] {
                          absl::Status worked = Guarded("the sink", [this] { return Work(); });
                          if (!worked.ok()) Discard();
                          return worked;
                        });
    if (!offered_) table_.Unlocked([this] { Discard(); });
    PARTINGEST_RETURN_IF_ERROR(status);
    return offered_;
  }

 private:
  absl::StatusOr<std::optional<Attempt>> Decide() {
    offered_ = false;
    PARTINGEST_ASSIGN_OR_RETURN(auto schema, table_.Writable());
    PARTINGEST_ASSIGN_OR_RETURN(std::optional<Counters> counters, how_.check(*schema));
    if (!counters) return Attempt();
    PARTINGEST_ASSIGN_OR_RETURN(std::string epoch, table_.Epoch());
    if (schema_ && (epoch != epoch_ || !schema->SameColumns(*schema_))) stale_ = true;
    epoch_ = std::move(epoch);
    schema_ = std::move(schema);
    PARTINGEST_ASSIGN_OR_RETURN(files_, table_.ListFiles(preparation_.Scope()));
    if (stale_ || !preparation_.HoldsFor(files_)) return std::nullopt;

    const Edit& edit = preparation_.Result();
    Proposal proposal{.operation = how_.operation,
                      .counters = *std::move(counters),
                      .changes_data = how_.changes_data,
                      .added = edit.rewritten,
                      .removed = edit.removed};
    proposal.added.insert(proposal.added.end(), edit.added.begin(), edit.added.end());
    for (size_t i = 0; i < marked_.size(); ++i)
      proposal.remarked.emplace_back(edit.marked[i].file, marked_[i]);
    PARTINGEST_ASSIGN_OR_RETURN(Attempt attempt, table_.Propose(std::move(proposal)));
    offered_ = attempt != nullptr;
    return attempt;
  }

  absl::Status Work() {
    PARTINGEST_RETURN_IF_ERROR(CheckStop(spec_.stop));
    if (stale_) Discard();
    DiscardMarks();
    const Workspace space = table_.WorkspaceOf(spec_, schema_);
    PARTINGEST_RETURN_IF_ERROR(preparation_.Advance(space, files_));
    if (preparation_.Result().marked.empty()) return absl::OkStatus();
    PARTINGEST_ASSIGN_OR_RETURN(
        marked_, table_.StoreMarks(space, preparation_.Result().marked, marks_keys_));
    return absl::OkStatus();
  }

  void DiscardMarks() {
    DeleteUnused(table_.WorkspaceOf(spec_, schema_), std::exchange(marks_keys_, {}));
    marked_.clear();
  }

  void Discard() {
    DiscardMarks();
    preparation_.Discard();
    stale_ = false;
  }

  Table& table_;
  const TableSpec& spec_;
  Preparation& preparation_;
  const Publication& how_;

  // Of the version that Decide saw last.
  DefinitionPtr schema_;
  std::string epoch_;
  Files files_;
  // The work so far was done for another epoch or other columns.
  bool stale_ = false;
  // Its last attempt may have landed.
  bool offered_ = false;

  // The edit's marked files with their new marks, and where those are stored.
  Files marked_;
  std::vector<std::string> marks_keys_;
};

}  // namespace

absl::StatusOr<bool> Publish(Table& table, const TableSpec& spec, Preparation& preparation,
                             const Publication& how) {
  return Publisher(table, spec, preparation, how).Run();
}

}  // namespace partingest::lake
