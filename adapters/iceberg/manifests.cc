#include "manifests.h"

#include <algorithm>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "fmt/format.h"
#include "lake/store_io.h"
#include "location.h"

namespace partingest::iceberg {

namespace {

// Each takes a KiB or two.
constexpr size_t kEntriesKept = 8192;
constexpr std::string_view kOurEnding = ".partitions.avro";

absl::Status Unsupported(const std::string& what, std::string_view advice) {
  return lake::Refusal(
      fmt::format("the Iceberg table has {}, which partingest does not support; {}", what, advice));
}

absl::Status CheckSupported(const Entry& entry) {
  constexpr std::string_view kAdvice = "have the engine that wrote it rewrite the table's files";
  if (entry.content == kEqualityDeletes)
    return Unsupported("equality deletes in " + entry.path, kAdvice);
  if (absl::EqualsIgnoreCase(entry.format, "PARQUET")) return absl::OkStatus();
  return Unsupported(fmt::format("the {} file {}", entry.format, entry.path), kAdvice);
}

}  // namespace

absl::StatusOr<std::string> ReadPath(ObjectStore& store, const std::string& path,
                                     const TableSchema& schema) {
  PARTINGEST_ASSIGN_OR_RETURN(const ObjectInfo object,
                              lake::StatNamed(store, KeyOf(path, schema.location)));
  return lake::ReadWhole(store, object);
}

std::string NewManifestPath(const TableSchema& schema, std::span<const Entry> entries) {
  constexpr size_t kLongest = 24;
  lake::TextRange all{.first = "\xff", .last = ""};
  for (const Entry& entry : entries) {
    if (entry.status == Entry::kDeleted) continue;
    const lake::TextRange range = entry.RangeOf(schema.FieldId(lake::kPartition));
    all = {std::min(all.first, range.first), std::max(all.last, range.last)};
  }
  if (all.last.size() > kLongest) all.last = all.last.substr(0, kLongest) + '\xff';
  return fmt::format("{}/metadata/{}.{}.{}{}", schema.location, lake::RandomUuid(),
                     absl::BytesToHexString(all.first.substr(0, kLongest)),
                     absl::BytesToHexString(all.last), kOurEnding);
}

std::optional<lake::TextRange> PartitionsOf(const ManifestFile& file) {
  if (!file.path.ends_with(kOurEnding)) return std::nullopt;
  const std::vector<std::string> parts =
      absl::StrSplit(file.path.substr(file.path.rfind('/') + 1), '.');
  lake::TextRange range;
  if (parts.size() != 5 || !absl::HexStringToBytes(parts[1], &range.first) ||
      !absl::HexStringToBytes(parts[2], &range.last))
    return std::nullopt;
  return range;
}

void Manifests::Show(const Json& snapshot, std::shared_ptr<const TableSchema> schema) {
  snapshot_ = snapshot;
  schema_ = std::move(schema);
}

absl::StatusOr<const std::vector<ManifestFile>*> Manifests::List() {
  const std::string shown = TextIn(snapshot_, "manifest-list");
  if (snapshot_.is_null()) {
    RememberList("", {});
  } else if (listed_ != shown || shown.empty()) {
    PARTINGEST_ASSIGN_OR_RETURN(const std::string bytes, ReadPath(store_, shown, *schema_));
    absl::StatusOr<std::vector<ManifestFile>> files = ParseManifestList(bytes, snapshot_);
    if (!files.ok()) return internal::Annotate(files.status(), "read " + shown);
    RememberList(shown, *std::move(files));
  }
  for (const ManifestFile& file : list_) {
    if (file.spec == IntegerIn(schema_->spec, "spec-id")) continue;
    return Unsupported(fmt::format("files under the partition spec {}", file.spec),
                       "have another engine rewrite them under the present one");
  }
  return &list_;
}

void Manifests::RememberList(const std::string& path, std::vector<ManifestFile> files) {
  std::erase_if(files,
                [](const ManifestFile& file) { return ManifestFile::Live(file.files) == 0; });
  listed_ = path;
  list_ = std::move(files);
  std::map<std::string, Entries> before = std::exchange(kept_, {});
  kept_entries_ = 0;
  for (const ManifestFile& file : list_) {
    if (auto kept = before.extract(file.path))
      kept_entries_ += kept_.insert(std::move(kept)).position->second->size();
  }
}

void Manifests::Remember(const std::string& path, std::vector<Entry> entries) {
  std::erase_if(entries, [](const Entry& entry) { return entry.status == Entry::kDeleted; });
  if (kept_entries_ > kEntriesKept) {
    kept_.clear();
    kept_entries_ = 0;
  }
  kept_entries_ += entries.size();
  kept_[path] = std::make_shared<const std::vector<Entry>>(std::move(entries));
}

absl::StatusOr<Manifests::Entries> Manifests::EntriesOf(const ManifestFile& file) {
  if (!kept_.contains(file.path)) {
    PARTINGEST_ASSIGN_OR_RETURN(const std::string bytes, ReadPath(store_, file.path, *schema_));
    absl::StatusOr<std::vector<Entry>> entries = ParseManifest(bytes, file, *schema_);
    if (!entries.ok()) return internal::Annotate(entries.status(), "read " + file.path);
    for (const Entry& entry : *entries) {
      if (entry.status != Entry::kDeleted) PARTINGEST_RETURN_IF_ERROR(CheckSupported(entry));
    }
    Remember(file.path, *std::move(entries));
  }
  return kept_.at(file.path);
}

absl::StatusOr<std::multimap<Day, EntryPtr>> Manifests::DeletesOf(const std::set<Day>& days) {
  std::multimap<Day, EntryPtr> deletes;
  PARTINGEST_ASSIGN_OR_RETURN(const auto* const list, List());
  const lake::FileFilter filter{.days = days};
  for (const ManifestFile& file : *list) {
    if (!file.holds_deletes || days.empty() || !file.MayHave(filter)) continue;
    PARTINGEST_ASSIGN_OR_RETURN(const Entries entries, EntriesOf(file));
    for (const Entry& entry : *entries) {
      if (days.contains(entry.day)) deletes.emplace(entry.day, EntryPtr(entries, &entry));
    }
  }
  return deletes;
}

absl::Status Manifests::ForEachFile(const lake::FileFilter& filter,
                                    absl::FunctionRef<absl::Status(DataFile&)> visit) {
  PARTINGEST_ASSIGN_OR_RETURN(const auto* const list, List());
  for (const ManifestFile& manifest : *list) {
    if (manifest.holds_deletes || !manifest.MayHave(filter)) continue;
    if (filter.partitions &&
        !filter.partitions->Overlaps(PartitionsOf(manifest).value_or(lake::TextRange())))
      continue;
    PARTINGEST_ASSIGN_OR_RETURN(const Entries entries, EntriesOf(manifest));
    std::vector<DataFile> files;
    std::set<Day> days;
    for (const Entry& entry : *entries) {
      if (!filter.AdmitsDays(entry.day, entry.day)) continue;
      DataFile file(EntryPtr(entries, &entry), *schema_);
      if (!filter.Admits(file)) continue;
      days.insert(file.day);
      files.push_back(std::move(file));
    }
    PARTINGEST_ASSIGN_OR_RETURN(const auto deletes, DeletesOf(days));
    for (DataFile& file : files) {
      for (auto [next, end] = deletes.equal_range(file.day); next != end; ++next) {
        if (file.MayLoseRowsTo(*next->second)) file.Add(next->second, *schema_);
      }
      PARTINGEST_RETURN_IF_ERROR(visit(file));
    }
  }
  return absl::OkStatus();
}

}  // namespace partingest::iceberg
