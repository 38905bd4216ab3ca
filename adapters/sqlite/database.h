#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "connection.h"

namespace partingest::sqlite {

// A set of our own tables with one format version: the ledger's or the sink's.
struct Component {
  std::string_view name;
  int version = 0;
  // Creates the tables.
  const char* definition = nullptr;
  // What takes them from version 1 to 2, from 2 to 3 and so on. The definition is of version 1.
  std::span<const char* const> upgrades;
};

// 0 if it does not exist, and kFailedPrecondition if it is newer than `component`.
absl::StatusOr<int64_t> StoredVersion(Connection& connection, const Component& component);

enum class Durability {
  kProcessCrash,  // A power failure may undo the transaction, if no synced one followed it.
  kPowerFailure,
};

// One file: a writing connection, and as many reading ones as are needed at once, each opened on
// first use. Thread-safe.
class Database {
 public:
  using Work = absl::FunctionRef<absl::Status(Connection&)>;

  explicit Database(std::string path);

  // Runs `work` in a write transaction, which commits if it returns OK. Creates the file and the
  // component, or upgrades that, if need be. `work` must not call Write.
  absl::Status Write(const Component& component, Durability durability, Work work);

  // Runs `work` on a snapshot, without waiting for any writer. If the file or the component does
  // not exist yet, succeeds without running it. An earlier version stays as it is.
  absl::Status Read(const Component& component, Work work);

  // Writes the file anew and empties its log, so that neither keeps bytes of deleted rows.
  absl::Status Purge();

  // Absolute.
  const std::string& path() const { return path_; }

 private:
  // Null if the file does not exist.
  absl::StatusOr<std::unique_ptr<Connection>> TakeReader();

  const std::string path_;

  std::mutex writer_mutex_;
  std::unique_ptr<Connection> writer_;

  std::mutex readers_mutex_;
  std::vector<std::unique_ptr<Connection>> idle_readers_;
};

}  // namespace partingest::sqlite
