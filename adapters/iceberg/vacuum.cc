#include <map>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "base/status.h"
#include "base/stop.h"
#include "fmt/format.h"
#include "lake/store_io.h"
#include "lake/sweep.h"
#include "table.h"

namespace partingest::iceberg {

namespace {

constexpr lake::Workers::Limit kVacuumRequests = {lake::Workers::kRequesting, 16};

lake::Sweep::Kind KindOfKey(std::string_view key) {
  if (key.starts_with("data/") && key.ends_with(".parquet")) return lake::Sweep::kData;
  const bool is_metadata =
      key.starts_with("metadata/") && (key.ends_with(".avro") || key.ends_with(".metadata.json"));
  return is_metadata ? lake::Sweep::kMetadata : lake::Sweep::kForeign;
}

class Vacuuming {
 public:
  Vacuuming(Table& table, const VacuumOptions& options) : table_(table), sweep_{table, options} {}

  absl::StatusOr<VacuumResult> Run() && {
    PARTINGEST_RETURN_IF_ERROR(table_.Retrying([&] { return Begin(); }));
    if (!sweep_.options.dry_run) PARTINGEST_RETURN_IF_ERROR(table_.Expire(expiry_));
    PARTINGEST_RETURN_IF_ERROR(table_.Retrying([&] {
      PARTINGEST_RETURN_IF_ERROR(table_.Refresh());
      PARTINGEST_RETURN_IF_ERROR(table_.Writable().status());
      return NoteNeeded();
    }));
    PARTINGEST_RETURN_IF_ERROR(SurveyMetadata());
    PARTINGEST_RETURN_IF_ERROR(sweep_.Run(expiry_.cutoff, KindOfKey, [&] { return NoteNeeded(); }));
    return std::move(sweep_.result);
  }

 private:
  absl::Status Begin() {
    PARTINGEST_RETURN_IF_ERROR(table_.Refresh());
    PARTINGEST_RETURN_IF_ERROR(table_.Writable().status());
    const Metadata& metadata = *table_.metadata();
    if (TextIn(metadata.properties(), "gc.enabled") == "false") {
      return table_.AboutTable(
          lake::Refusal("sets gc.enabled to false, so another table may use its files"));
    }
    constexpr int64_t kWeek = int64_t{7} * 24 * 3600 * 1000;
    const absl::Duration usual =
        absl::Milliseconds(metadata.Retention("max-snapshot-age-ms", kWeek));
    PARTINGEST_ASSIGN_OR_RETURN(const absl::Duration retain,
                                lake::RetentionOf(sweep_.options, usual));
    expiry_.cutoff = table_.Now() - retain;
    expiry_.kept = metadata.Retention("min-snapshots-to-keep", 1);
    return absl::OkStatus();
  }

  // Reads the files that it has not read before, side by side, and calls `use` for one at a time
  // with what the metadata says of it.
  template <typename About, typename Use>
  absl::Status ForEachNew(const std::map<std::string, About>& files, Use use) {
    std::vector<std::string> unread;
    for (const auto& [path, about] : files) {
      if (!read_.contains(path)) unread.push_back(path);
    }
    std::mutex mutex;
    return table_.workers().ForEach(kVacuumRequests, unread.size(), [&](size_t i) -> absl::Status {
      PARTINGEST_RETURN_IF_ERROR(CheckStop(sweep_.options.stop));
      PARTINGEST_ASSIGN_OR_RETURN(const std::string bytes,
                                  ReadPath(table_.store(), unread[i], table_.schema()));
      const std::scoped_lock lock(mutex);
      sweep_.needed.Add(unread[i]);
      const absl::Status used = use(bytes, files.at(unread[i]));
      return used.ok() ? used : internal::Annotate(used, "read " + unread[i]);
    });
  }

  // What the snapshots that stay can reach.
  absl::Status NoteNeeded() {
    const Metadata& metadata = *table_.metadata();
    if (metadata.file().empty())
      return lake::Refusal(
          "the Iceberg catalog does not say which metadata file is the table's; leave its upkeep "
          "to the catalog");
    sweep_.needed.Add(metadata.file());
    for (const Json& earlier : Member(metadata.json(), "metadata-log"))
      sweep_.needed.Add(TextIn(earlier, "metadata-file"));
    std::map<int64_t, const Json*> snapshots = metadata.snapshots();
    if (sweep_.options.dry_run) {
      for (const int64_t id : metadata.Expirable(expiry_)) snapshots.erase(id);
    }
    std::map<std::string, const Json*> lists;
    for (const auto& [id, snapshot] : snapshots)
      lists[TextIn(*snapshot, "manifest-list")] = snapshot;
    std::map<std::string, ManifestFile> manifests;
    PARTINGEST_RETURN_IF_ERROR(
        ForEachNew(lists, [&](const std::string& bytes, const Json* snapshot) -> absl::Status {
          PARTINGEST_ASSIGN_OR_RETURN(const std::vector<ManifestFile> files,
                                      ParseManifestList(bytes, *snapshot));
          for (const ManifestFile& file : files) manifests[file.path] = file;
          return absl::OkStatus();
        }));
    PARTINGEST_RETURN_IF_ERROR(ForEachNew(
        manifests, [&](const std::string& bytes, const ManifestFile& file) -> absl::Status {
          PARTINGEST_ASSIGN_OR_RETURN(const std::vector<Entry> entries,
                                      ParseManifest(bytes, file, table_.schema()));
          for (const Entry& entry : entries) {
            if (entry.status != Entry::kDeleted) sweep_.needed.Add(entry.path);
          }
          return absl::OkStatus();
        }));
    for (const auto& [path, snapshot] : lists) read_.insert(path);
    for (const auto& [path, file] : manifests) read_.insert(path);
    return absl::OkStatus();
  }

  // Reads the metadata files that NoteNeeded has not.
  absl::Status SurveyMetadata() {
    std::mutex mutex;
    const auto survey = [&](const ObjectInfo& object) -> absl::Status {
      const bool is_json = object.key.ends_with(".metadata.json");
      const bool is_recent = object.key.ends_with(".avro") && object.modified > expiry_.cutoff;
      if (const std::scoped_lock lock(mutex);
          is_json ? sweep_.needed.Holds(object.key) : !is_recent)
        return absl::OkStatus();
      PARTINGEST_RETURN_IF_ERROR(CheckStop(sweep_.options.stop));
      const absl::StatusOr<std::string> bytes = lake::ReadWhole(table_.store(), object);
      // It may be of a commit that has failed, or is being written.
      if (!bytes.ok()) return lake::IsVanished(bytes.status()) ? absl::OkStatus() : bytes.status();
      const std::scoped_lock lock(mutex);
      if (is_json) return CheckIsOurs(object.key, *bytes);
      NoteRecent(*bytes);
      return absl::OkStatus();
    };
    return lake::ListPages(table_.store(), {.prefix = "metadata/"}, [&](const ListPage& page) {
      return table_.workers().ForEach(kVacuumRequests, page.objects.size(),
                                      [&](size_t i) { return survey(page.objects[i]); });
    });
  }

  // A catalog may let two tables have one location.
  absl::Status CheckIsOurs(const std::string& key, const std::string& text) const {
    const Json json = Json::parse(text, nullptr, /*allow_exceptions=*/false);
    if (TextIn(json, "table-uuid") == table_.schema().id || Member(json, "snapshots").empty())
      return absl::OkStatus();
    return table_.AboutTable(
        lake::Refusal(fmt::format("shares its folder with another, of which {} is the metadata, "
                                  "and vacuum would delete that one's files. "
                                  "If it was dropped, delete its metadata files first",
                                  key)));
  }

  // Commits expire snapshots by their number, however young. What those had is still named by their
  // lists, and a file that they removed by their manifests, as deleted.
  void NoteRecent(const std::string& bytes) {
    if (const auto files = ParseManifestList(bytes, nullptr); files.ok()) {
      for (const ManifestFile& file : *files) sweep_.needed.Add(file.path);
    } else if (const auto entries = ParseManifest(bytes, {}, table_.schema()); entries.ok()) {
      for (const Entry& entry : *entries) sweep_.needed.Add(entry.path);
    }
  }

  Table& table_;
  lake::Sweep sweep_;
  Metadata::Expiry expiry_;
  // The lists and manifests whose files are noted.
  std::set<std::string> read_;
};

}  // namespace

absl::StatusOr<VacuumResult> Table::Vacuum(const VacuumOptions& options) {
  return Vacuuming(*this, options).Run();
}

}  // namespace partingest::iceberg
