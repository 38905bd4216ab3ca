#include "table.h"

#include <utility>

#include "base/status.h"
#include "fmt/format.h"
#include "partingest/retries.h"

namespace partingest::delta {
namespace {

constexpr const char* kProbeKey = "_partingest/create-only-probe";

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

Table::Table(std::shared_ptr<ObjectStore> store, lake::Settings settings)
    : lake::Table(std::move(settings)),
      store_(WithRetries(std::move(store), {}, this->settings().clock)),
      log_(*store_) {}

lake::FilePtr Table::Describe(const lake::WrittenFile& written,
                              const lake::Definition& definition) {
  return std::make_shared<DataFile>(
      DataFile::New(written, static_cast<const TableSchema&>(definition), Now()));
}

absl::StatusOr<lake::Files> Table::StoreMarks(const lake::Workspace& space,
                                              std::span<const lake::MarkedFile> marked,
                                              std::vector<std::string>& keys) {
  VectorFile vectors;
  lake::Files files;
  for (const auto& [file, marks] : marked) {
    files.push_back(
        std::make_shared<DataFile>(DataFile::Of(file).With(vectors.Add(marks), marks.size())));
  }
  keys.push_back(vectors.key());
  PARTINGEST_RETURN_IF_ERROR(lake::PutNew(space.store, vectors.key(), vectors.bytes()));
  return files;
}

absl::StatusOr<lake::DefinitionPtr> Table::Readable() {
  if (!log_.exists()) return absl::NotFoundError("there is no Delta table at sink.url");
  if (schema_definitions_ != log_.definitions()) {
    absl::StatusOr<TableSchema> schema =
        TableSchema::Parse(log_.protocol(), log_.metadata(), settings());
    if (!schema.ok()) return AboutTable(schema.status());
    schema_ = std::make_shared<const TableSchema>(*std::move(schema));
    schema_definitions_ = log_.definitions();
  }
  return schema_;
}

absl::StatusOr<std::shared_ptr<const TableSchema>> Table::NewestSchema() {
  PARTINGEST_RETURN_IF_ERROR(log_.Refresh());
  PARTINGEST_RETURN_IF_ERROR(Writable().status());
  return schema_;
}

absl::StatusOr<lake::DefinitionPtr> Table::Retyped(std::span<const Column> columns) {
  const Json retype = RetypeAction(columns, log_.metadata());
  PARTINGEST_ASSIGN_OR_RETURN(
      TableSchema wider,
      TableSchema::Parse(log_.protocol(), Member(retype, "metaData"), settings()));
  return std::make_shared<const TableSchema>(std::move(wider));
}

std::string Table::Version() const {
  return fmt::format("{} {}", TextIn(log_.metadata(), "id"), log_.version());
}

absl::StatusOr<lake::Attempt> Table::AttemptAt(lake::Proposal proposal) {
  const bool changes_data = proposal.changes_data;
  if (changes_data && schema_->append_only &&
      !(proposal.removed.empty() && proposal.remarked.empty())) {
    return absl::FailedPreconditionError(
        "the Delta table sets delta.appendOnly, and this commit must replace rows; unset it");
  }
  const absl::Time now = Now();
  Actions actions;
  if (proposal.counters.contains(lake::kNotesCounter))
    actions = FormatWithNotesActions(log_.metadata());
  if (!proposal.retyped.empty()) actions.push_back(RetypeAction(proposal.retyped, log_.metadata()));
  for (const auto& [name, value] : proposal.counters)
    actions.push_back(TxnAction(name, value, now));
  lake::Files marked;
  for (const auto& [before, after] : proposal.remarked) {
    proposal.removed.push_back(before);
    marked.push_back(after);
  }
  proposal.added.insert(proposal.added.begin(), marked.begin(), marked.end());
  for (const lake::FilePtr& file : proposal.removed)
    actions.push_back(DataFile::Of(file).RemoveAction(changes_data, now));
  for (const lake::FilePtr& file : proposal.added)
    actions.push_back(DataFile::Of(file).AddAction(changes_data));
  return Committing(proposal.operation, std::move(actions));
}

lake::Attempt Table::Committing(std::string_view operation, Actions actions) {
  if (actions.empty()) return nullptr;
  actions.insert(actions.begin(), CommitInfo(operation, Now()));
  return [this, actions = std::move(actions)]() -> absl::StatusOr<bool> {
    PARTINGEST_RETURN_IF_ERROR(CheckCreateOnly());
    return log_.TryCommit(actions);
  };
}

absl::StatusOr<std::string> Table::Open(const TableSpec& spec, bool create) {
  PARTINGEST_RETURN_IF_ERROR(lake::CheckColumnNames(spec, settings().format, " .,;{}()\n\t="));
  std::string identity;
  PARTINGEST_RETURN_IF_ERROR(Transact([&]() -> absl::StatusOr<lake::Attempt> {
    if (create && !log_.exists()) PARTINGEST_RETURN_IF_ERROR(CheckHoldsNoData());
    if (create && !log_.exists()) {
      Actions actions = NewTableActions(spec, settings(), Now());
      identity = TextIn(Member(actions.back(), "metaData"), "id");
      return Committing("CREATE TABLE", std::move(actions));
    }
    PARTINGEST_RETURN_IF_ERROR(Writable().status());
    PARTINGEST_RETURN_IF_ERROR(schema_->CheckFits(spec, settings()));
    identity = schema_->id;
    return Committing("ALTER TABLE",
                      UpgradeActions(spec, settings(), *schema_, log_.protocol(), log_.metadata()));
  }));
  // So that a run with nothing to commit does it too. Our own work does not depend on it.
  Retrying([&] { return log_.RepairLostHint(); }).IgnoreError();
  return identity;
}

absl::Status Table::Tidy() {
  return Retrying([&]() -> absl::Status {
    PARTINGEST_ASSIGN_OR_RETURN(const auto schema, NewestSchema());
    if (!log_.CheckpointIsDue(schema->checkpoint_interval)) return log_.RepairLostHint();
    return log_.WriteCheckpoint(Now() - schema->file_retention);
  });
}

// Vacuum may delete the log before the checkpoint that this writes.
absl::Status Table::RetireStatistics() {
  PARTINGEST_RETURN_IF_ERROR(Transact([&]() -> absl::StatusOr<lake::Attempt> {
    PARTINGEST_RETURN_IF_ERROR(Writable().status());
    return Propose({.operation = "PURGE", .counters = {{kPurgeAppId, log_.version() + 1}}});
  }));
  return Retrying([&]() -> absl::Status {
    PARTINGEST_ASSIGN_OR_RETURN(const auto schema, NewestSchema());
    return log_.WriteCheckpoint(Now() - schema->file_retention);
  });
}

// Vacuum would take another's Parquet files for the new table's leftovers.
absl::Status Table::CheckHoldsNoData() {
  std::string found;
  PARTINGEST_RETURN_IF_ERROR(ListPages(*store_, {.delimited = true}, [&](const ListPage& page) {
    for (const ObjectInfo& object : page.objects) {
      if (IsDataKey(object.key)) found = object.key;
    }
    for (const std::string& folder : page.prefixes) {
      if (folder.starts_with("dt=")) found = folder;
    }
    return absl::OkStatus();
  }));
  if (found.empty()) return absl::OkStatus();
  // They may be those of a worker that has just made the table.
  PARTINGEST_RETURN_IF_ERROR(log_.Refresh());
  if (log_.exists()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      fmt::format("sink.url holds {} but no Delta log; empty the folder, or name another", found));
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
