#include "connection.h"

#include <poll.h>

#include <algorithm>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "fmt/format.h"

namespace partingest::postgres {
namespace {

constexpr int kBinary = 1;
// TLS can hold decrypted bytes that poll does not see, so no poll is long.
constexpr absl::Duration kLongestPoll = absl::Milliseconds(100);
constexpr size_t kCopyMessageBytes = size_t{64} << 10;
constexpr std::string_view kCopyHeader("PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0", 19);
constexpr std::string_view kCopyTrailer = "\xff\xff";

std::string_view ErrorField(const Result& result, int field) {
  const char* const text = PQresultErrorField(result.get(), field);
  return text == nullptr ? "" : text;
}

absl::StatusCode CodeOfState(std::string_view state) {
  if (state == "42501") return absl::StatusCode::kPermissionDenied;
  if (state.starts_with("53")) return absl::StatusCode::kResourceExhausted;
  if (state.empty() || state.starts_with("XX")) return absl::StatusCode::kInternal;
  // Connections, deadlocks, shutdowns and cancels, I/O, a lock's timeout, and a standby.
  for (const std::string_view transient : {"08", "40", "57", "58", "55P03", "25006"}) {
    if (state.starts_with(transient)) return absl::StatusCode::kUnavailable;
  }
  return absl::StatusCode::kFailedPrecondition;
}

}  // namespace

std::string OneLine(std::string_view message) {
  return absl::StrJoin(
      absl::StrSplit(internal::ToAbsl(message), absl::ByAnyChar(" \t\n"), absl::SkipEmpty()), " ");
}

int64_t Result::changed() const {
  int64_t count = 0;
  return absl::SimpleAtoi(PQcmdTuples(get()), &count) ? count : 0;
}

int64_t Result::Integer(int row, int column) const {
  const std::string_view bytes = View(row, column);
  uint64_t bits = !bytes.empty() && static_cast<uint8_t>(bytes[0]) >= 0x80 ? ~uint64_t{0} : 0;
  for (const char byte : bytes) bits = bits << 8 | static_cast<uint8_t>(byte);
  return static_cast<int64_t>(bits);
}

Connection::Connection(Handle handle, absl::Duration patience)
    : handle_(std::move(handle)),
      place_(fmt::format("PostgreSQL database {} at {}:{}", PQdb(handle_.get()),
                         PQhost(handle_.get()), PQport(handle_.get()))),
      patience_(patience),
      on_silence_([](int count) {
        return count < 4 ? absl::OkStatus() : absl::UnavailableError("the server does not answer");
      }) {
  // libpq would print notices.
  PQsetNoticeProcessor(handle_.get(), [](void*, const char*) {}, nullptr);
  PQsetnonblocking(handle_.get(), 1);
}

absl::StatusOr<std::vector<Result>> Connection::RunAll(std::span<const Statement> statements) {
  PARTINGEST_RETURN_IF_ERROR(FinishCopy());
  if (PQenterPipelineMode(handle()) == 0) return Lose();
  for (const Statement& statement : statements) PARTINGEST_RETURN_IF_ERROR(Send(statement));
  if (PQpipelineSync(handle()) == 0) return Lose();
  PARTINGEST_RETURN_IF_ERROR(Flush());

  std::vector<Result> results;
  absl::Status status;
  for (const Statement& statement : statements) {
    PARTINGEST_ASSIGN_OR_RETURN(Result result, Next());
    if (result.get() == nullptr) return Lose();
    status = Drain(status.ok() ? Check(result) : status);
    if (lost_) return status;
    // After an error, COMMIT succeeds by rolling back.
    if (status.ok() && statement.sql == "COMMIT" && statement.sql != PQcmdStatus(result.get())) {
      status = absl::InternalError(place_ + ": the transaction was rolled back at its commit");
    }
    results.push_back(std::move(result));
  }
  PARTINGEST_ASSIGN_OR_RETURN(const Result sync, Next());
  if (PQresultStatus(sync.get()) != PGRES_PIPELINE_SYNC || PQexitPipelineMode(handle()) == 0) {
    return Lose();
  }
  if (!status.ok()) return status;
  return results;
}

absl::StatusOr<Result> Connection::Run(const Statement& statement) {
  PARTINGEST_ASSIGN_OR_RETURN(std::vector<Result> results, RunAll({&statement, 1}));
  return std::move(results.front());
}

absl::StatusOr<std::vector<Result>> Connection::Transact(std::vector<Statement> statements) {
  statements.insert(statements.begin(), Statement{"BEGIN"});
  statements.push_back({"COMMIT"});
  PARTINGEST_ASSIGN_OR_RETURN(std::vector<Result> results, RunAll(statements));
  results.pop_back();
  results.erase(results.begin());
  return results;
}

absl::Status Connection::Copy(std::string_view target, std::span<const std::string_view> rows) {
  PARTINGEST_RETURN_IF_ERROR(FinishCopy());
  const std::string sql = fmt::format("COPY {} FROM STDIN (FORMAT binary)", target);
  if (PQsendQuery(handle(), sql.c_str()) == 0) return Lose();
  PARTINGEST_RETURN_IF_ERROR(Flush());
  PARTINGEST_ASSIGN_OR_RETURN(const Result start, Next());
  if (PQresultStatus(start.get()) != PGRES_COPY_IN) {
    const absl::Status refusal = Drain(Check(start));
    return refusal.ok() ? Lose() : refusal;
  }
  PARTINGEST_RETURN_IF_ERROR(PutCopyData(kCopyHeader));
  for (const std::string_view bytes : rows) PARTINGEST_RETURN_IF_ERROR(PutCopyData(bytes));
  PARTINGEST_RETURN_IF_ERROR(PutCopyData(kCopyTrailer));
  if (PQputCopyEnd(handle(), nullptr) != 1) return Lose();
  copying_ = true;
  return Flush();
}

absl::Status Connection::Stream(const Statement& statement,
                                absl::FunctionRef<absl::Status(const Result&)> visit) {
  PARTINGEST_RETURN_IF_ERROR(FinishCopy());
  PARTINGEST_RETURN_IF_ERROR(Send(statement));
  if (PQsetSingleRowMode(handle()) == 0) return Lose();
  PARTINGEST_RETURN_IF_ERROR(Flush());
  while (true) {
    PARTINGEST_ASSIGN_OR_RETURN(const Result row, Next());
    if (PQresultStatus(row.get()) != PGRES_SINGLE_TUPLE) {
      PARTINGEST_RETURN_IF_ERROR(Drain(Check(row)));
      break;
    }
    // Reset finds the statement still running, and gives the connection up.
    PARTINGEST_RETURN_IF_ERROR(visit(row));
  }
  // libpq would keep single-row mode for the first statement of the next pipeline.
  PARTINGEST_RETURN_IF_ERROR(Send({"SELECT"}));
  PARTINGEST_RETURN_IF_ERROR(Flush());
  return Drain();
}

bool Connection::Reset() {
  FinishCopy().IgnoreError();
  const PGTransactionStatusType state = PQtransactionStatus(handle());
  if (!lost_ && (state == PQTRANS_INTRANS || state == PQTRANS_INERROR)) {
    Run({"ROLLBACK"}).IgnoreError();
  }
  sqlstate_.clear();
  return !lost_ && PQtransactionStatus(handle()) == PQTRANS_IDLE;
}

absl::Status Connection::Send(const Statement& statement) {
  std::vector<Oid> types;
  std::vector<const char*> values;
  std::vector<int> lengths;
  for (const Parameter& parameter : statement.parameters) {
    types.push_back(parameter.oid);
    values.push_back(parameter.bytes.data());
    lengths.push_back(static_cast<int>(parameter.bytes.size()));
  }
  const std::vector<int> formats(types.size(), kBinary);
  const int sent =
      PQsendQueryParams(handle(), statement.sql.c_str(), static_cast<int>(types.size()),
                        types.data(), values.data(), lengths.data(), formats.data(), kBinary);
  return sent == 0 ? Lose() : absl::OkStatus();
}

absl::Status Connection::Flush() {
  silent_for_ = {};
  silences_ = 0;
  while (true) {
    const int left = PQflush(handle());
    if (left <= 0) return left == 0 ? absl::OkStatus() : Lose();
    PARTINGEST_RETURN_IF_ERROR(Await(/*to_write=*/true));
  }
}

absl::Status Connection::Await(bool to_write) {
  pollfd socket{.fd = PQsocket(handle()), .events = POLLIN};
  if (socket.fd < 0) return Lose();
  if (to_write) socket.events |= POLLOUT;
  const absl::Duration slice = std::clamp(patience_, absl::Milliseconds(1), kLongestPoll);
  const absl::Time start = absl::Now();
  if (poll(&socket, 1, static_cast<int>(absl::ToInt64Milliseconds(slice))) > 0) {
    silent_for_ = {};
    silences_ = 0;
  } else {
    // Time that this process spent suspended is not the server's silence.
    silent_for_ += std::clamp(absl::Now() - start, absl::ZeroDuration(), slice);
  }
  if (PQconsumeInput(handle()) == 0) return Lose();
  if (silent_for_ < patience_) return absl::OkStatus();
  silent_for_ = {};
  const absl::Status verdict = on_silence_(++silences_);
  return verdict.ok() ? verdict : Lose(internal::Message(verdict));
}

absl::StatusOr<Result> Connection::Next() {
  while (PQisBusy(handle()) != 0) PARTINGEST_RETURN_IF_ERROR(Await(/*to_write=*/false));
  return Result(PQgetResult(handle()));
}

absl::Status Connection::Drain(absl::Status status) {
  while (!lost_) {
    const absl::StatusOr<Result> result = Next();
    if (!result.ok()) return result.status();
    if (result->get() == nullptr) break;
    if (PQstatus(handle()) == CONNECTION_BAD) return Lose();
    if (status.ok()) status = Check(*result);
  }
  return status;
}

absl::Status Connection::FinishCopy() {
  if (lost_) return Lose("it was lost earlier");
  return std::exchange(copying_, false) ? Drain() : absl::OkStatus();
}

absl::Status Connection::PutCopyData(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::string_view part = bytes.substr(0, kCopyMessageBytes);
    if (PQputCopyData(handle(), part.data(), static_cast<int>(part.size())) != 1) return Lose();
    bytes.remove_prefix(part.size());
    // Or libpq's buffer would take all that the server is not ready for.
    if (part.size() == kCopyMessageBytes) PARTINGEST_RETURN_IF_ERROR(Flush());
  }
  return absl::OkStatus();
}

absl::Status Connection::Check(const Result& result) {
  const ExecStatusType outcome = PQresultStatus(result.get());
  if (outcome == PGRES_COMMAND_OK || outcome == PGRES_TUPLES_OK) return absl::OkStatus();
  std::string message(ErrorField(result, PG_DIAG_MESSAGE_PRIMARY));
  const std::string_view severity = ErrorField(result, PG_DIAG_SEVERITY_NONLOCALIZED);
  // Without a severity the error is libpq's own, and its state is not to be trusted.
  if (severity != "ERROR" || PQstatus(handle()) == CONNECTION_BAD) return Lose(message);
  sqlstate_ = ErrorField(result, PG_DIAG_SQLSTATE);
  if (const std::string_view detail = ErrorField(result, PG_DIAG_MESSAGE_DETAIL); !detail.empty()) {
    message += fmt::format(" ({})", detail);
  }
  return {CodeOfState(sqlstate_),
          fmt::format("{}: {} [SQLSTATE {}]", place_, OneLine(message), sqlstate_)};
}

absl::Status Connection::Lose(std::string_view reason) {
  lost_ = true;
  sqlstate_.clear();
  return absl::UnavailableError(
      fmt::format("{}: the connection failed: {}", place_,
                  OneLine(reason.empty() ? PQerrorMessage(handle()) : reason)));
}

}  // namespace partingest::postgres
