#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "actions.h"
#include "checkpoint.h"
#include "partingest/object_store.h"

namespace partingest::delta {

// One version of a table: a checkpoint, which is read as needed, and the commits since, which are
// held. Any call can find that a file has Vanished; Forget and Refresh then. For one thread.
class Log {
 public:
  explicit Log(ObjectStore& store) : store_(store) {}

  // Moves to the newest version, even if the table was dropped or its log trimmed meanwhile.
  absl::Status Refresh();
  // The same in one request if nothing is new, but blind to those two.
  absl::Status Poll();
  void Forget() { state_ = {}; }

  bool exists() const { return state_.version >= 0; }
  int64_t version() const { return state_.version; }
  const Json& protocol() const { return state_.protocol; }
  const Json& metadata() const { return state_.metadata; }
  // Changes whenever either of those may have.
  int64_t definitions() const { return definitions_; }

  // 0 if there is none.
  absl::StatusOr<int64_t> Txn(const std::string& app_id);
  // `visit` must not call the log.
  absl::Status ForEachFile(const FileFilter& filter,
                           absl::FunctionRef<absl::Status(const DataFile&)> visit);
  // In order of day and age.
  absl::StatusOr<lake::Files> Files(const FileFilter& filter);
  // The bodies of the `remove` actions that stand.
  absl::Status ForEachTombstone(absl::FunctionRef<void(const Json&)> visit);

  // Writes the next version, unless another writer has: then false, and `actions` never land.
  // After an error they may have. It does not move to that version.
  absl::StatusOr<bool> TryCommit(const Actions& actions);

  // Without an `interval`, a larger table gets fewer, so that their cost for each commit is level.
  bool CheckpointIsDue(std::optional<int64_t> interval) const;
  absl::Status WriteCheckpoint(absl::Time keep_tombstones_since);
  // Writes _last_checkpoint again if it was found lost. Otherwise it makes no request.
  absl::Status RepairLostHint();

 private:
  struct State {
    int64_t version = -1;
    // The file that made this version.
    ObjectInfo anchor;
    Json protocol;
    Json metadata;

    int64_t checkpoint_version = -1;
    Checkpoint checkpoint;
    bool lacks_hint = false;
    // Since the checkpoint. Files go by DataFile::Identity.
    std::map<std::string, Json> txns;
    std::map<std::string, DataFile> added;
    std::map<std::string, Json> removed;
  };

  absl::Status Load();
  absl::Status LoadCommits(std::span<const ObjectInfo> commits);
  // Returns false if more than `most` commits are new.
  absl::StatusOr<bool> Advance(int64_t most);
  absl::Status Apply(const ObjectInfo& commit, std::string_view text);
  absl::Status AddFilesByDay(CheckpointWriter& writer);

  ObjectStore& store_;
  State state_;
  int64_t definitions_ = 0;
};

// The actions of a commit's text.
absl::Status ForEachAction(const std::string& key, std::string_view text,
                           absl::FunctionRef<absl::Status(Json&)> visit);

}  // namespace partingest::delta
