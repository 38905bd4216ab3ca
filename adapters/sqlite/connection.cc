#include "connection.h"

#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include "base/status.h"
#include "fmt/format.h"

namespace partingest::sqlite {
namespace {

// Never a code that blames the settings, nor kNotFound, which says that a table is missing.
absl::StatusCode Classify(int primary_code, int system_error) {
  if (system_error == ENOSPC || system_error == EDQUOT || system_error == EFBIG ||
      system_error == EMFILE || system_error == ENFILE) {
    return absl::StatusCode::kResourceExhausted;
  }
  switch (primary_code) {
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
    case SQLITE_PROTOCOL:
    case SQLITE_IOERR:
      return absl::StatusCode::kUnavailable;
    case SQLITE_FULL:
    case SQLITE_NOMEM:
      return absl::StatusCode::kResourceExhausted;
    case SQLITE_PERM:
    case SQLITE_READONLY:
      return absl::StatusCode::kPermissionDenied;
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      return absl::StatusCode::kDataLoss;
    default:
      return absl::StatusCode::kUnknown;
  }
}

}  // namespace

std::string Quote(std::string_view name) {
  std::string quoted = "\"";
  for (const char c : name) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

absl::StatusOr<std::unique_ptr<Connection>> Connection::Open(std::string path, int flags) {
  std::unique_ptr<Connection> connection(new Connection(std::move(path)));
  const int code = sqlite3_open_v2(connection->path_.c_str(), &connection->handle_,
                                   flags | SQLITE_OPEN_NOMUTEX, nullptr);
  if (code != SQLITE_OK) return connection->Error(code);
  sqlite3_busy_timeout(connection->handle_, kBusyTimeoutMs);
  // Or SQLite would plan some statements again each time that a parameter is bound.
  sqlite3_db_config(connection->handle_, SQLITE_DBCONFIG_ENABLE_QPSG, 1, nullptr);
  return connection;
}

Connection::~Connection() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  sqlite3_close(handle_);
}

absl::Status Connection::Execute(const std::string& script) {
  const int code = sqlite3_exec(handle_, script.c_str(), nullptr, nullptr, nullptr);
  return code == SQLITE_OK ? absl::OkStatus() : Error(code);
}

absl::Status Connection::Error(int code) const {
  const int primary_code = code & 0xff;
  const bool from_system = primary_code == SQLITE_CANTOPEN || primary_code == SQLITE_IOERR;
  int system_error = from_system ? sqlite3_system_errno(handle_) : 0;
  // SQLite tries to read a file that it could not create, which hides why it could not.
  if (system_error == ENOENT &&
      access((std::filesystem::path(path_).parent_path() / ".").c_str(), W_OK) != 0) {
    system_error = errno;
  }
  std::string message = fmt::format("SQLite file {}: {}", path_, sqlite3_errmsg(handle_));
  if (system_error != 0) {
    message += fmt::format(" ({})", std::generic_category().message(system_error));
  }
  return {Classify(primary_code, system_error), message};
}

Statement::~Statement() {
  if (handle_ == nullptr) return;
  sqlite3_reset(handle_);
  sqlite3_clear_bindings(handle_);
}

void Statement::Prepare(std::string_view sql) {
  auto& statements = connection_.statements_;
  if (const auto found = statements.find(sql); found != statements.end()) {
    handle_ = found->second;
    return;
  }
  Note(sqlite3_prepare_v2(connection_.handle_, sql.data(), static_cast<int>(sql.size()), &handle_,
                          nullptr));
  if (status_.ok()) statements.emplace(sql, handle_);
}

absl::StatusOr<bool> Statement::Step() {
  if (!status_.ok()) return status_;
  const int code = sqlite3_step(handle_);
  if (code != SQLITE_ROW && code != SQLITE_DONE) return connection_.Error(code);
  return code == SQLITE_ROW;
}

absl::Status Statement::Run() {
  return ForEach([] {});
}

absl::Status Statement::ForEach(absl::FunctionRef<void()> visit_row) {
  while (true) {
    PARTINGEST_ASSIGN_OR_RETURN(const bool has_row, Step());
    if (!has_row) break;
    visit_row();
  }
  Reset();
  return absl::OkStatus();
}

std::string_view Statement::Text(int column) const {
  const auto* bytes = reinterpret_cast<const char*>(sqlite3_column_text(handle_, column));
  return {bytes, static_cast<size_t>(sqlite3_column_bytes(handle_, column))};
}

}  // namespace partingest::sqlite
