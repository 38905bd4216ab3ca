#include "publish.h"

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/guarded.h"
#include "base/status.h"
#include "base/stop.h"

namespace partingest::delta {
namespace {

class Publisher {
 public:
  Publisher(Table& table, const TableSpec& spec, lake::Preparation& preparation,
            const Publication& how)
      : table_(table), spec_(spec), preparation_(preparation), how_(how) {}

  absl::StatusOr<bool> Run() {
    const absl::Status status = table_.Transact(
        how_.operation, [this] { return Decide(); },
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
  absl::StatusOr<std::optional<Actions>> Decide() {
    offered_ = false;
    PARTINGEST_ASSIGN_OR_RETURN(auto schema, table_.WritableSchema());
    PARTINGEST_ASSIGN_OR_RETURN(std::optional<Actions> actions, how_.check(*schema));
    if (!actions) return Actions();
    PARTINGEST_ASSIGN_OR_RETURN(std::string epoch, table_.Epoch());
    if (schema_ && (epoch != epoch_ || schema->columns != schema_->columns)) stale_ = true;
    epoch_ = std::move(epoch);
    schema_ = std::move(schema);
    PARTINGEST_ASSIGN_OR_RETURN(files_, table_.log().Files(preparation_.Scope()));
    if (stale_ || !preparation_.HoldsFor(files_)) return std::nullopt;

    const lake::Edit& edit = preparation_.Result();
    if (how_.changes_data && schema_->append_only &&
        !(edit.removed.empty() && edit.marked.empty())) {
      return absl::FailedPreconditionError(
          "the Delta table sets delta.appendOnly, and this commit must replace rows; unset it");
    }
    AddActions(edit, *actions);
    offered_ = !actions->empty();
    return actions;
  }

  void AddActions(const lake::Edit& edit, Actions& actions) const {
    const absl::Time now = table_.Now();
    for (const lake::FilePtr& file : edit.removed) {
      actions.push_back(DataFile::Of(file).RemoveAction(how_.changes_data, now));
    }
    for (const lake::MarkedFile& marked : edit.marked) {
      actions.push_back(DataFile::Of(marked.file).RemoveAction(how_.changes_data, now));
    }
    for (const DataFile& file : marked_) actions.push_back(file.AddAction(how_.changes_data));
    for (const lake::Files* files : {&edit.rewritten, &edit.added}) {
      for (const lake::FilePtr& file : *files) {
        actions.push_back(DataFile::Of(file).AddAction(how_.changes_data));
      }
    }
  }

  absl::Status Work() {
    PARTINGEST_RETURN_IF_ERROR(CheckStop(spec_.stop));
    if (stale_) Discard();
    DiscardVectors();
    PARTINGEST_RETURN_IF_ERROR(preparation_.Advance(table_.WorkspaceOf(spec_, schema_), files_));
    if (preparation_.Result().marked.empty()) return absl::OkStatus();
    VectorFile vectors;
    for (const auto& [file, marks] : preparation_.Result().marked) {
      marked_.push_back(DataFile::Of(file).With(vectors.Add(marks), marks.size()));
    }
    vectors_key_ = vectors.key();
    const absl::Status put = table_.store().PutIfAbsent(vectors_key_, vectors.bytes());
    // Nobody else has the name, so a repeated request met its own first attempt.
    return absl::IsAlreadyExists(put) ? absl::OkStatus() : put;
  }

  void DiscardVectors() {
    if (!vectors_key_.empty()) table_.store().Delete(std::exchange(vectors_key_, "")).IgnoreError();
    marked_.clear();
  }

  void Discard() {
    DiscardVectors();
    preparation_.Discard();
    stale_ = false;
  }

  Table& table_;
  const TableSpec& spec_;
  lake::Preparation& preparation_;
  const Publication& how_;

  // Of the version that Decide saw last.
  std::shared_ptr<const TableSchema> schema_;
  std::string epoch_;
  lake::Files files_;
  // The work so far was done for another epoch or other columns.
  bool stale_ = false;
  // Its last actions may have landed.
  bool offered_ = false;

  // The edit's marked files with their new vectors, and the file of those.
  std::vector<DataFile> marked_;
  std::string vectors_key_;
};

}  // namespace

absl::StatusOr<bool> Publish(Table& table, const TableSpec& spec, lake::Preparation& preparation,
                             const Publication& how) {
  return Publisher(table, spec, preparation, how).Run();
}

}  // namespace partingest::delta
