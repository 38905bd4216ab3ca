#include "database.h"

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/time/clock.h"
#include "base/status.h"
#include "fmt/format.h"
#include "local_disk.h"

namespace partingest::sqlite {
namespace {

// An absolute path outlasts a change of directory, and SQLite never takes one for a URI.
std::string Absolute(std::string path) {
  std::error_code error;
  const std::filesystem::path absolute = std::filesystem::absolute(path, error);
  return error ? std::move(path) : absolute.string();
}

absl::StatusOr<std::string> Pragma(Connection& connection, std::string_view sql) {
  std::string answer;
  Statement pragma(connection, sql);
  PARTINGEST_RETURN_IF_ERROR(pragma.ForEach([&] { answer = pragma.Text(0); }));
  return answer;
}

// The switch upgrades a read lock, so when two processes race SQLite fails one of them at once,
// without its busy timeout.
absl::Status UseWriteAheadLog(Connection& connection) {
  constexpr int kPauseMs = 10;
  constexpr int kAttempts = 1000;
  const absl::Time deadline = absl::Now() + absl::Milliseconds(kBusyTimeoutMs);
  absl::StatusOr<std::string> mode;
  for (int attempt = 0; attempt < kAttempts && absl::Now() < deadline; ++attempt) {
    mode = Pragma(connection, "PRAGMA journal_mode = WAL");
    if (!absl::IsUnavailable(mode.status())) break;
    sqlite3_sleep(kPauseMs);
  }
  if (!mode.ok() || *mode == "wal") return mode.status();
  return absl::UnknownError(fmt::format(
      "SQLite file {}: cannot use a write-ahead log; put it on a local disk", connection.path()));
}

absl::StatusOr<std::unique_ptr<Connection>> OpenWriter(const std::string& path) {
  PARTINGEST_RETURN_IF_ERROR(CheckLocalDisk(path));
  PARTINGEST_ASSIGN_OR_RETURN(auto connection,
                              Connection::Open(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE));
  // The page size takes effect only in a new file.
  PARTINGEST_RETURN_IF_ERROR(
      connection->Execute("PRAGMA page_size = 8192; PRAGMA journal_size_limit = 268435456"));
  // Keys are compared and kept byte for byte, which no other encoding allows.
  PARTINGEST_ASSIGN_OR_RETURN(const std::string encoding, Pragma(*connection, "PRAGMA encoding"));
  if (encoding != "UTF-8") {
    return absl::FailedPreconditionError(
        fmt::format("SQLite file {} is in {}; use a file in UTF-8", path, encoding));
  }
  PARTINGEST_RETURN_IF_ERROR(UseWriteAheadLog(*connection));
  return connection;
}

absl::Status Transact(Connection& connection, std::string_view begin,
                      absl::FunctionRef<absl::Status()> work) {
  // SQLite would go on using a deleted file, and what it wrote there would be lost.
  int moved = 0;
  sqlite3_file_control(connection.handle(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
  if (moved != 0) {
    return absl::DataLossError(
        fmt::format("SQLite file {} was deleted or replaced while in use", connection.path()));
  }
  PARTINGEST_RETURN_IF_ERROR(connection.Run(begin));
  const absl::Cleanup roll_back = [&] {
    if (sqlite3_get_autocommit(connection.handle()) == 0) connection.Run("ROLLBACK").IgnoreError();
  };
  PARTINGEST_RETURN_IF_ERROR(work());
  return connection.Run("COMMIT");
}

// In the caller's transaction, so it is done whole or not at all.
absl::Status BringUpToDate(Connection& connection, const Component& component, int64_t version) {
  if (version == 0) {
    PARTINGEST_RETURN_IF_ERROR(connection.Execute(
        "CREATE TABLE IF NOT EXISTS partingest_formats"
        " (component TEXT PRIMARY KEY, version INTEGER NOT NULL) WITHOUT ROWID"));
    PARTINGEST_RETURN_IF_ERROR(connection.Execute(component.definition));
  }
  for (const char* upgrade : component.upgrades.subspan(std::max<int64_t>(version, 1) - 1)) {
    PARTINGEST_RETURN_IF_ERROR(connection.Execute(upgrade));
  }
  return connection.Run("INSERT OR REPLACE INTO partingest_formats VALUES (?, ?)", component.name,
                        component.version);
}

}  // namespace

// Asked in every transaction, since a newer release may upgrade the file at any time.
absl::StatusOr<int64_t> StoredVersion(Connection& connection, const Component& component) {
  Statement formats(connection, "SELECT 1 FROM sqlite_master WHERE name = 'partingest_formats'");
  PARTINGEST_ASSIGN_OR_RETURN(const bool has_formats, formats.Step());
  if (!has_formats) return 0;
  Statement format(connection, "SELECT version FROM partingest_formats WHERE component = ?",
                   component.name);
  PARTINGEST_ASSIGN_OR_RETURN(const bool exists, format.Step());
  if (exists && format.Integer(0) > component.version) {
    return absl::FailedPreconditionError(fmt::format(
        "SQLite file {}: its {} has format {}, newer than this release's {}; upgrade partingest",
        connection.path(), component.name, format.Integer(0), component.version));
  }
  return exists ? format.Integer(0) : 0;
}

Database::Database(std::string path) : path_(Absolute(std::move(path))) {}

absl::Status Database::Write(const Component& component, Durability durability, Work work) {
  const std::scoped_lock lock(writer_mutex_);
  if (writer_ == nullptr) {
    PARTINGEST_ASSIGN_OR_RETURN(writer_, OpenWriter(path_));
  }
  PARTINGEST_RETURN_IF_ERROR(writer_->Execute(durability == Durability::kPowerFailure
                                                  ? "PRAGMA synchronous = FULL"
                                                  : "PRAGMA synchronous = NORMAL"));
  return Transact(*writer_, "BEGIN IMMEDIATE", [&]() -> absl::Status {
    PARTINGEST_ASSIGN_OR_RETURN(const int64_t version, StoredVersion(*writer_, component));
    if (version < component.version) {
      PARTINGEST_RETURN_IF_ERROR(BringUpToDate(*writer_, component, version));
    }
    return work(*writer_);
  });
}

absl::Status Database::Purge() {
  const std::scoped_lock lock(writer_mutex_);
  if (writer_ == nullptr) {
    PARTINGEST_ASSIGN_OR_RETURN(writer_, OpenWriter(path_));
  }
  PARTINGEST_RETURN_IF_ERROR(writer_->Execute("PRAGMA synchronous = FULL; VACUUM"));
  PARTINGEST_ASSIGN_OR_RETURN(const std::string busy,
                              Pragma(*writer_, "PRAGMA wal_checkpoint(TRUNCATE)"));
  if (busy == "0") return absl::OkStatus();
  return absl::UnavailableError(fmt::format(
      "SQLite file {}: a long query keeps deleted rows in its log; end it, and repeat", path_));
}

absl::Status Database::Read(const Component& component, Work work) {
  PARTINGEST_ASSIGN_OR_RETURN(std::unique_ptr<Connection> reader, TakeReader());
  if (reader == nullptr) return absl::OkStatus();
  absl::Status status = Transact(*reader, "BEGIN", [&]() -> absl::Status {
    PARTINGEST_ASSIGN_OR_RETURN(const int64_t version, StoredVersion(*reader, component));
    return version > 0 ? work(*reader) : absl::OkStatus();
  });
  const std::scoped_lock lock(readers_mutex_);
  idle_readers_.push_back(std::move(reader));
  return status;
}

absl::StatusOr<std::unique_ptr<Connection>> Database::TakeReader() {
  if (const std::scoped_lock lock(readers_mutex_); !idle_readers_.empty()) {
    std::unique_ptr<Connection> reader = std::move(idle_readers_.back());
    idle_readers_.pop_back();
    return reader;
  }
  if (std::error_code error; !std::filesystem::exists(path_, error) && !error) return nullptr;
  // A read-only connection that closed last would leave the log's files behind. SQLite falls back
  // to one if the file is write-protected.
  return Connection::Open(path_, SQLITE_OPEN_READWRITE);
}

}  // namespace partingest::sqlite
