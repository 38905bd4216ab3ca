#include "table.h"

#include <algorithm>
#include <random>
#include <utility>

#include "base/status.h"
#include "fmt/format.h"
#include "lake/store_io.h"
#include "partingest/retries.h"

namespace partingest::delta {
namespace {

constexpr int kCommitAttempts = 200;
constexpr int kLogReadings = 4;
constexpr const char* kProbeKey = "_partingest/create-only-probe";

DeltaOptions WithClock(DeltaOptions options) {
  if (!options.clock) options.clock = NewSystemClock();
  return options;
}

absl::Status AboutTable(const absl::Status& status) {
  return {status.code(), fmt::format("the Delta table {}", internal::Message(status))};
}

Json CommitInfo(std::string_view operation, absl::Time now) {
  Json info;
  info["timestamp"] = absl::ToUnixMillis(now);
  info["operation"] = operation;
  info["operationParameters"] = Json::object();
  info["engineInfo"] = "partingest";
  // It tells our commit from an equal one by another writer.
  info["txnId"] = RandomUuid();
  return NewAction("commitInfo", std::move(info));
}

}  // namespace

Table::Table(std::shared_ptr<ObjectStore> store, DeltaOptions options)
    : options_(WithClock(std::move(options))),
      store_(WithRetries(std::move(store), {}, options_.clock)),
      log_(*store_) {}

lake::Workspace Table::WorkspaceOf(const TableSpec& spec,
                                   const std::shared_ptr<const TableSchema>& schema) {
  const auto describe = [this, schema](const lake::WrittenFile& written) -> lake::FilePtr {
    return std::make_shared<DataFile>(DataFile::New(written, *schema, Now()));
  };
  return {*store_, workers_, turns_, spec, schema, describe};
}

absl::StatusOr<std::shared_ptr<const TableSchema>> Table::Schema() {
  if (!log_.exists()) return absl::NotFoundError("there is no Delta table at sink.url");
  if (schema_definitions_ != log_.definitions()) {
    absl::StatusOr<TableSchema> schema = TableSchema::Parse(log_.protocol(), log_.metadata());
    if (!schema.ok()) return AboutTable(schema.status());
    schema_ = std::make_shared<const TableSchema>(*std::move(schema));
    schema_definitions_ = log_.definitions();
  }
  return schema_;
}

absl::StatusOr<std::shared_ptr<const TableSchema>> Table::WritableSchema() {
  PARTINGEST_ASSIGN_OR_RETURN(auto schema, Schema());
  if (!schema->unwritable.ok()) return AboutTable(schema->unwritable);
  return schema;
}

absl::StatusOr<std::string> Table::Epoch() {
  PARTINGEST_ASSIGN_OR_RETURN(const int64_t vacuums, log_.Txn(kVacuumAppId));
  return fmt::format("{} {}", TextIn(log_.metadata(), "id"), vacuums);
}

absl::Status Table::Retrying(absl::FunctionRef<absl::Status()> work) {
  for (int reading = 1;; ++reading) {
    absl::Status status = work();
    if (!IsVanished(status)) return status;
    log_.Forget();
    if (reading == kLogReadings) {
      return absl::DataLossError(
          fmt::format("the Delta table is damaged: {}", internal::Message(status)));
    }
  }
}

absl::Status Table::Transact(std::string_view operation,
                             absl::FunctionRef<absl::StatusOr<Actions>()> prepare) {
  const auto decide = [&]() -> absl::StatusOr<std::optional<Actions>> {
    const std::pair seen(log_.version(), TextIn(log_.metadata(), "id"));
    PARTINGEST_ASSIGN_OR_RETURN(Actions actions, prepare());
    if (actions.empty()) return actions;
    // That may have taken long, and a put also succeeds where an old version has expired.
    PARTINGEST_RETURN_IF_ERROR(log_.Refresh());
    if (seen != std::pair(log_.version(), TextIn(log_.metadata(), "id"))) return std::nullopt;
    return actions;
  };
  int overtaken = 0;
  return Transact(operation, decide, [&] {
    BackOff(overtaken++);
    return absl::OkStatus();
  });
}

absl::Status Table::Transact(std::string_view operation,
                             absl::FunctionRef<absl::StatusOr<std::optional<Actions>>()> decide,
                             absl::FunctionRef<absl::Status()> work) {
  // An attempt takes up to three: to do the work, to do what needs a turn, and to commit.
  constexpr int kSteps = 3 * kCommitAttempts;
  int steps = 0;
  for (int races_lost = 0; races_lost < kCommitAttempts; ++races_lost) {
    std::optional<Actions> actions;
    PARTINGEST_RETURN_IF_ERROR(Retrying([&]() -> absl::Status {
      while (!actions && steps++ < kSteps) {
        PARTINGEST_RETURN_IF_ERROR(log_.Refresh());
        PARTINGEST_ASSIGN_OR_RETURN(actions, decide());
        if (!actions) PARTINGEST_RETURN_IF_ERROR(Unlocked(work));
      }
      return absl::OkStatus();
    }));
    if (!actions) break;
    if (actions->empty()) return absl::OkStatus();
    PARTINGEST_RETURN_IF_ERROR(CheckCreateOnly());
    actions->insert(actions->begin(), CommitInfo(operation, Now()));
    const absl::StatusOr<bool> landed = log_.TryCommit(*actions);
    if (IsVanished(landed.status())) return absl::UnavailableError(landed.status().message());
    if (!landed.ok() || *landed) return landed.status();
    Unlocked([&] { BackOff(races_lost); });
  }
  return absl::UnavailableError(
      fmt::format("other writers got to the Delta table first {} times", kCommitAttempts));
}

void Table::BackOff(int times_before) const {
  const int64_t most_micros = int64_t{2000} * std::min(times_before * times_before, 250);
  options_.clock->SleepFor(absl::Microseconds(std::random_device()() % (most_micros + 1)), {});
}

absl::Status Table::CheckpointIfDue() {
  return Retrying([&]() -> absl::Status {
    PARTINGEST_RETURN_IF_ERROR(log_.Refresh());
    PARTINGEST_ASSIGN_OR_RETURN(const auto schema, WritableSchema());
    if (!log_.CheckpointIsDue(schema->checkpoint_interval)) return absl::OkStatus();
    return log_.WriteCheckpoint(Now() - schema->file_retention);
  });
}

absl::Status Table::CheckCreateOnly() {
  // The file stays, so that later checks take one request.
  for (int put = 0; put < 2 && !create_only_; ++put) {
    const absl::Status status = store_->PutIfAbsent(kProbeKey, RandomUuid());
    create_only_ = absl::IsAlreadyExists(status);
    if (!create_only_) PARTINGEST_RETURN_IF_ERROR(status);
  }
  if (create_only_) return absl::OkStatus();
  return absl::FailedPreconditionError(
      "the store at sink.url overwrote a file that it was told only to create (If-None-Match), so "
      "one commit to a Delta table there could erase another; use a store that honours it");
}

}  // namespace partingest::delta
