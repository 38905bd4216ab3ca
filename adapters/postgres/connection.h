#pragma once

#include <libpq-fe.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "wire.h"

namespace partingest::postgres {

// The SQLSTATE codes that callers act on.
inline constexpr std::string_view kUniqueViolation = "23505";
inline constexpr std::string_view kReadOnly = "25006";
inline constexpr std::string_view kUndefinedSchema = "3F000";
inline constexpr std::string_view kDeadlock = "40P01";
inline constexpr std::string_view kUndefinedTable = "42P01";
inline constexpr std::string_view kLimitExceeded = "54000";

// A statement's rows, in binary form.
class Result {
 public:
  explicit Result(PGresult* result) : result_(result, PQclear) {}

  PGresult* get() const { return result_.get(); }
  int rows() const { return PQntuples(get()); }
  // How many rows the statement inserted, updated or deleted.
  int64_t changed() const;

  bool IsNull(int row, int column) const { return PQgetisnull(get(), row, column) != 0; }
  // Text or bytes. Null is empty.
  std::string_view View(int row, int column) const {
    return {PQgetvalue(get(), row, column), static_cast<size_t>(PQgetlength(get(), row, column))};
  }
  std::string String(int row, int column) const { return std::string(View(row, column)); }
  // A boolean or an integer of any width. Null is 0.
  int64_t Integer(int row, int column) const;

 private:
  std::unique_ptr<PGresult, void (*)(PGresult*)> result_;
};

// One libpq connection, for one thread at a time. It never waits without asking `on_silence`.
class Connection {
 public:
  using Handle = std::unique_ptr<PGconn, void (*)(PGconn*)>;
  // Called for each `patience` that passes without traffic, counting from 1 while the silence
  // lasts. An error gives the connection up.
  using OnSilence = std::function<absl::Status(int count)>;

  // Until OnLongWait is called, it gives up at the fourth silence.
  Connection(Handle handle, absl::Duration patience);

  void OnLongWait(OnSilence on_silence) { on_silence_ = std::move(on_silence); }

  // Sends the statements in one round trip, and returns a result for each or the first error.
  absl::StatusOr<std::vector<Result>> RunAll(std::span<const Statement> statements);
  absl::StatusOr<Result> Run(const Statement& statement);
  // RunAll as one transaction, which the server finishes without waiting for the client.
  absl::StatusOr<std::vector<Result>> Transact(std::vector<Statement> statements);

  // Sends binary rows to `target`, a table with its columns. It does not wait for the server to
  // store them: an error in that is returned by the next call.
  absl::Status Copy(std::string_view target, std::span<const std::string_view> rows);

  // Passes each row to `visit` as it arrives. An error from `visit` closes the connection.
  absl::Status Stream(const Statement& statement,
                      absl::FunctionRef<absl::Status(const Result&)> visit);

  // Rolls back whatever is open and forgets the last error. False if it cannot be used again.
  bool Reset();

  PGconn* handle() const { return handle_.get(); }
  // Whether the last error was the loss of the connection, and otherwise its SQLSTATE, if any.
  bool lost() const { return lost_; }
  std::string_view sqlstate() const { return sqlstate_; }

 private:
  absl::Status Send(const Statement& statement);
  absl::Status Flush();
  absl::Status Await(bool to_write);
  // Holds no PGresult at the end of a statement's results.
  absl::StatusOr<Result> Next();
  // Reads to the end of a statement's results, and returns the first error.
  absl::Status Drain(absl::Status status = absl::OkStatus());
  absl::Status FinishCopy();
  absl::Status PutCopyData(std::string_view bytes);
  absl::Status Check(const Result& result);
  absl::Status Lose(std::string_view reason = {});

  Handle handle_;
  std::string place_;
  absl::Duration patience_;
  OnSilence on_silence_;
  absl::Duration silent_for_;
  int silences_ = 0;
  bool copying_ = false;
  bool lost_ = false;
  std::string sqlstate_;
};

// A message of libpq's on one line.
std::string OneLine(std::string_view message);

}  // namespace partingest::postgres
