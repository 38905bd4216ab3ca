#include "table.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/escaping.h"
#include "base/status.h"
#include "base/stop.h"
#include "fmt/format.h"
#include "lake/store_io.h"
#include "location.h"
#include "next_snapshot.h"

namespace partingest::iceberg {

namespace {

// How often the table was taken as it stood after it had diverged. It is part of its identity.
constexpr const char* kRestartsCounter = "partingest-restarts";
// Notes are properties as far as this allows, since other engines may take files for orphans.
constexpr std::string_view kNoteProperty = "partingest.note.";
constexpr size_t kInnerNoteBytes = 256 << 10;
constexpr int64_t kSnapshotsKept = 100;
// So many expire in one commit.
constexpr size_t kExpiredTogether = 20;
constexpr lake::Workers::Limit kMetadataRequests = {lake::Workers::kRequesting, 32};

}  // namespace

lake::FilePtr Table::Describe(const lake::WrittenFile& written,
                              const lake::Definition& definition) {
  return std::make_shared<DataFile>(
      DataFile::New(written, static_cast<const TableSchema&>(definition)));
}

absl::StatusOr<lake::Files> Table::StoreMarks(const lake::Workspace& space,
                                              std::span<const lake::MarkedFile> marked,
                                              std::vector<std::string>& keys) {
  lake::Files files(marked.size());
  const absl::Status stored =
      space.workers.ForEach(space.requesting(), marked.size(), [&](size_t i) {
        PARTINGEST_RETURN_IF_ERROR(CheckStop(space.spec.stop));
        std::string bytes;
        files[i] = std::make_shared<DataFile>(
            DataFile::Of(marked[i].file)
                .With(marked[i].marks, static_cast<const TableSchema&>(*space.schema), bytes));
        return lake::PutNew(space.store, DataFile::Of(files[i]).deletes.begin()->first, bytes);
      });
  for (const lake::FilePtr& file : files) {
    if (file) keys.push_back(DataFile::Of(file).deletes.begin()->first);
  }
  PARTINGEST_RETURN_IF_ERROR(stored);
  return files;
}

absl::Status Table::Refresh() {
  PARTINGEST_ASSIGN_OR_RETURN(MetadataPtr newest, catalog_->Load());
  if (newest != metadata_) schema_.reset();
  metadata_ = std::move(newest);
  return absl::OkStatus();
}

void Table::Forget() {
  metadata_.reset();
  schema_.reset();
}

std::string Table::Version() const {
  if (!metadata_) return "";
  return fmt::format("{} {} {}", metadata_->file(), metadata_->current_id(),
                     IntegerIn(metadata_->json(), "last-updated-ms"));
}

absl::StatusOr<lake::DefinitionPtr> Table::Readable() {
  if (!metadata_)
    return absl::NotFoundError("the Iceberg catalog has no table by the name in sink.table");
  if (schema_) return schema_;
  absl::StatusOr<TableSchema> schema = TableSchema::Parse(*metadata_, settings());
  if (!schema.ok()) return AboutTable(schema.status());
  only_diverged_ = schema->unwritable.ok() && metadata_->HasDiverged();
  if (only_diverged_) {
    const std::string head = TextIn(metadata_->properties(), kHeadProperty);
    schema->unwritable =
        lake::Refusal(fmt::format("was rolled back or replaced by another engine, so it may lack "
                                  "rows that the ledger has. Make snapshot {} "
                                  "the current one again; or run `partingest reset --force`, which "
                                  "takes the table as it is and loads "
                                  "every object again",
                                  head.substr(0, head.find(' '))));
  }
  schema_ = std::make_shared<const TableSchema>(*std::move(schema));
  manifests_.Show(metadata_->Snapshot(metadata_->current_id()), schema_);
  return schema_;
}

absl::StatusOr<lake::DefinitionPtr> Table::Retyped(std::span<const Column> columns) {
  const Metadata wider("",
                       Updated(*metadata_, ColumnUpdates(*metadata_, *schema_, columns), Now()));
  PARTINGEST_ASSIGN_OR_RETURN(TableSchema schema, TableSchema::Parse(wider, settings()));
  return std::make_shared<const TableSchema>(std::move(schema));
}

absl::StatusOr<int64_t> Table::Counter(const std::string& name) {
  return metadata_ ? counters_.Get(metadata_->properties(), name) : 0;
}

absl::StatusOr<std::vector<std::string>> Table::InnerNotes() {
  std::vector<std::string> notes;
  while (true) {
    const std::string name = fmt::format("{}{}", kNoteProperty, notes.size());
    if (!metadata_->properties().contains(name)) return notes;
    if (absl::Base64Unescape(TextIn(metadata_->properties(), name), &notes.emplace_back()))
      continue;
    return AboutTable(absl::DataLossError(fmt::format(
        "has a damaged property {}, which says what was erased or retracted; restore it", name)));
  }
}

bool Table::HasRoomFor(std::string_view note) {
  size_t bytes = note.size() * 4 / 3;
  for (const auto& [name, value] : metadata_->properties().items()) {
    if (name.starts_with(kNoteProperty)) bytes += name.size() + Dump(value).size();
  }
  return bytes <= kInnerNoteBytes;
}

absl::Status Table::ForEachFile(const lake::FileFilter& filter,
                                absl::FunctionRef<absl::Status(const lake::StoredFile&)> visit) {
  PARTINGEST_RETURN_IF_ERROR(Readable().status());
  return manifests_.ForEachFile(filter, visit);
}

absl::StatusOr<lake::Files> Table::ListFiles(const lake::FileFilter& filter) {
  PARTINGEST_RETURN_IF_ERROR(Readable().status());
  lake::Files files;
  PARTINGEST_RETURN_IF_ERROR(manifests_.ForEachFile(filter, [&](DataFile& file) {
    files.push_back(std::make_shared<DataFile>(std::move(file)));
    return absl::OkStatus();
  }));
  std::ranges::sort(files, {}, [](const lake::FilePtr& file) {
    return std::tie(file->day, DataFile::Of(file).entry->sequence, file->key);
  });
  return files;
}

absl::StatusOr<lake::Attempt> Table::AttemptAt(lake::Proposal proposal) {
  Json updates = Json::array();
  lake::DefinitionPtr schema = schema_;
  if (!proposal.retyped.empty()) {
    updates = ColumnUpdates(*metadata_, *schema_, proposal.retyped);
    PARTINGEST_ASSIGN_OR_RETURN(schema, Retyped(proposal.retyped));
  }
  PARTINGEST_ASSIGN_OR_RETURN(NextSnapshot next,
                              PlanSnapshot(*metadata_, static_cast<const TableSchema&>(*schema),
                                           manifests_, proposal, Now()));
  const int64_t id = IntegerIn(next.json, "snapshot-id");
  PARTINGEST_ASSIGN_OR_RETURN(Json properties,
                              counters_.Set(metadata_->properties(), proposal.counters));
  if (proposal.note) {
    properties[fmt::format("{}{}", kNoteProperty, proposal.counters.at(lake::kNotesCounter) - 1)] =
        absl::Base64Escape(*proposal.note);
  }
  properties[kHeadProperty] = fmt::format("{} {}", id, IntegerIn(next.json, "sequence-number"));
  // It keeps the branch's own settings.
  Json branch = Member(Member(metadata_->json(), "refs"), "main");
  branch.update({{"action", "set-snapshot-ref"},
                 {"ref-name", "main"},
                 {"type", "branch"},
                 {"snapshot-id", id}});
  updates.push_back({{"action", "add-snapshot"}, {"snapshot", next.json}});
  updates.push_back(std::move(branch));
  updates.push_back({{"action", "set-properties"}, {"updates", std::move(properties)}});

  return [this, id, next = std::move(next), location = schema_->location,
          commit = Committing(std::move(updates))]() -> absl::StatusOr<bool> {
    const auto key = [&](size_t i) { return KeyOf(next.files[i].first, location); };
    PARTINGEST_RETURN_IF_ERROR(workers().ForEach(
        kMetadataRequests, next.files.size(),
        [&](size_t i) { return lake::PutNew(store(), key(i), next.files[i].second); }));
    absl::StatusOr<bool> landed = commit();
    if (!landed.value_or(false)) {
      // A proxy, or the client, may have repeated a request that had succeeded.
      const absl::Status refreshed = Refresh();
      if (!refreshed.ok()) return landed.ok() ? refreshed : landed.status();
      if (metadata_ && metadata_->snapshots().contains(id)) landed = true;
    }
    if (landed.ok() && *landed) {
      manifests_.RememberList(TextIn(next.json, "manifest-list"), next.list);
    } else if (landed.ok()) {
      workers()
          .ForEach(kMetadataRequests, next.files.size(),
                   [&](size_t i) { return store().Delete(key(i)); })
          .IgnoreError();
    }
    return landed;
  };
}

lake::Attempt Table::Committing(Json updates) {
  return [this, base = metadata_, updates = std::move(updates)] {
    return catalog_->TryCommit(*base, updates);
  };
}

absl::StatusOr<std::string> Table::Open(const TableSpec& spec, bool create) {
  PARTINGEST_RETURN_IF_ERROR(lake::CheckColumnNames(spec, settings().format, ""));
  std::string identity;
  const auto step = [&]() -> absl::StatusOr<lake::Attempt> {
    if (create && !metadata_)
      return [&] { return catalog_->TryCreate(CreateRequest(spec, settings())); };
    PARTINGEST_RETURN_IF_ERROR(Readable().status());
    if (!(create && only_diverged_)) PARTINGEST_RETURN_IF_ERROR(Writable().status());
    PARTINGEST_RETURN_IF_ERROR(schema_->CheckFits(spec, settings()));
    PARTINGEST_ASSIGN_OR_RETURN(const int64_t restarts, Counter(kRestartsCounter));
    if (only_diverged_) {
      spec.log({.level = LogEvent::kWarning,
                .name = "table_rolled_back",
                .fields = {{"error",
                            "another engine rolled back or replaced the Iceberg table, and it is "
                            "now taken as it is; "
                            "reset any other pipeline that loads it, and repeat any erasure that "
                            "was undone"}}});
      return Propose({.operation = "RESTART", .counters = {{kRestartsCounter, restarts + 1}}});
    }
    std::vector<Column> missing = spec.columns;
    std::erase_if(missing,
                  [&](const Column& column) { return schema_->Find(column.name).has_value(); });
    if (!missing.empty()) return Committing(ColumnUpdates(*metadata_, *schema_, missing));
    identity = fmt::format("{}.{}", schema_->id, restarts);
    return lake::Attempt();
  };
  // To make it or restart it, to add columns, and to find that it is ready.
  for (int steps = 0; steps < 4; ++steps) {
    PARTINGEST_RETURN_IF_ERROR(Transact(step));
    if (!identity.empty()) return identity;
  }
  return absl::UnavailableError(
      "the Iceberg catalog does not show the table as it was just made or changed");
}

absl::Status Table::Expire(const Metadata::Expiry& expiry) {
  return Transact([&]() -> absl::StatusOr<lake::Attempt> {
    PARTINGEST_RETURN_IF_ERROR(Writable().status());
    Json updates;
    // Older catalogs take only one in each update.
    for (const int64_t id : metadata_->Expirable(expiry)) {
      updates.push_back({{"action", "remove-snapshots"}, {"snapshot-ids", Json::array({id})}});
    }
    return updates.empty() ? lake::Attempt() : Committing(std::move(updates));
  });
}

// The view may be a commit behind, which does not matter here.
absl::Status Table::Tidy() {
  if (!metadata_ || TextIn(metadata_->properties(), "gc.enabled") == "false")
    return absl::OkStatus();
  const Metadata::Expiry expiry{
      .kept = metadata_->Retention("min-snapshots-to-keep", kSnapshotsKept),
      .cutoff = Now() - absl::Milliseconds(metadata_->Retention("max-snapshot-age-ms", 0)),
      .only_of_main = true};
  if (metadata_->Expirable(expiry).size() < kExpiredTogether) return absl::OkStatus();
  PARTINGEST_RETURN_IF_ERROR(Expire(expiry));
  // Each added column leaves a whole schema behind. Older catalogs do not know this update.
  Transact([&]() -> absl::StatusOr<lake::Attempt> {
    PARTINGEST_RETURN_IF_ERROR(Writable().status());
    const std::set<int64_t> unused = metadata_->UnusedSchemas();
    if (unused.empty()) return lake::Attempt();
    return Committing(Json::array({{{"action", "remove-schemas"}, {"schema-ids", unused}}}));
  }).IgnoreError();
  return absl::OkStatus();
}

}  // namespace partingest::iceberg
