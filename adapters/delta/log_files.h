#pragma once

// The names in _delta_log, and which of its files make up the newest version.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "partingest/object_store.h"

namespace partingest::delta {

inline constexpr const char* kLogFolder = "_delta_log/";
inline constexpr const char* kCheckpointHintKey = "_delta_log/_last_checkpoint";

std::string CommitKey(int64_t version);
std::string CheckpointKey(int64_t version);

struct LogName {
  enum Kind { kCommitFile, kCheckpointPart, kOtherFile };

  // Nothing unless the name starts with a version.
  static std::optional<LogName> Parse(std::string_view key);

  int64_t version = 0;
  Kind kind = kOtherFile;
  // How many files its checkpoint has.
  int64_t parts = 1;
};

// Where to start reading the log. Later commits may exist.
struct LogSegment {
  int64_t checkpoint_version = -1;
  std::vector<ObjectInfo> checkpoint;
  // The commit of the checkpoint's own version, if it is still there.
  std::optional<ObjectInfo> checkpoint_commit;
  // Those that follow it without a gap.
  std::vector<ObjectInfo> commits;
  // The greatest version that was seen.
  int64_t newest = -1;
  // There is a checkpoint, but _last_checkpoint is missing or did not lead to one.
  bool lacks_hint = false;
};

// With a sound _last_checkpoint, its cost does not grow with the log.
absl::StatusOr<LogSegment> FindSegment(ObjectStore& store);

// Makes _last_checkpoint name this checkpoint. A store cannot overwrite, so the file is missing for
// a moment, and stays so if the writer dies then.
absl::Status WriteHint(ObjectStore& store, int64_t version, int64_t actions, int64_t parts = 1);

// Makes it name the newest checkpoint, if there is one and it does not. We can do without the file,
// but Trino cannot once the log's start has expired.
absl::Status RepairHint(ObjectStore& store);

}  // namespace partingest::delta
