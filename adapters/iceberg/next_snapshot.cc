#include "next_snapshot.h"

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "absl/strings/numbers.h"
#include "base/status.h"
#include "fmt/format.h"
#include "lake/store_io.h"

namespace partingest::iceberg {

namespace {

constexpr size_t kMostEntries = 512;
constexpr int64_t kSmallEntries = kMostEntries / 4;
constexpr int kMostSmall = 8;

int64_t NewSnapshotId() {
  std::random_device random;
  return std::uniform_int_distribution<int64_t>(1)(random);
}

class Planner {
 public:
  Planner(const Metadata& base, const TableSchema& schema, Manifests& manifests)
      : base_(base),
        schema_(schema),
        manifests_(manifests),
        sequence_(IntegerIn(base.json(), "last-sequence-number") + 1) {}

  absl::StatusOr<NextSnapshot> Plan(const lake::Proposal& proposal, absl::Time now) && {
    PARTINGEST_RETURN_IF_ERROR(FindRemoved(proposal));
    std::vector<Entry> rows;
    std::vector<Entry> deletes;
    for (const lake::FilePtr& file : proposal.added)
      rows.push_back(Added(*DataFile::Of(file).entry));
    for (const auto& [before, after] : proposal.remarked) {
      for (const auto& [key, entry] : DataFile::Of(after).deletes) deletes.push_back(Added(*entry));
    }
    PARTINGEST_RETURN_IF_ERROR(PlanManifests(std::move(rows), /*of_deletes=*/false));
    PARTINGEST_RETURN_IF_ERROR(PlanManifests(std::move(deletes), /*of_deletes=*/true));

    const std::string list =
        fmt::format("{}/metadata/snap-{}-{}.avro", schema_.location, id_, lake::RandomUuid());
    next_.json = {{"snapshot-id", id_},
                  {"sequence-number", sequence_},
                  {"timestamp-ms",
                   std::max(absl::ToUnixMillis(now), IntegerIn(base_.json(), "last-updated-ms"))},
                  {"manifest-list", list},
                  {"summary", Summary(proposal)},
                  {"schema-id", schema_.schema["schema-id"]}};
    if (base_.current_id() != kNoSnapshot) next_.json["parent-snapshot-id"] = base_.current_id();
    next_.files.emplace_back(list, EncodeManifestList(next_.list, next_.json));
    return std::move(next_);
  }

 private:
  // The proposal's files, and those days' files of deletes that no file needs any more.
  absl::Status FindRemoved(const lake::Proposal& proposal) {
    std::set<std::string> remarked;
    for (const lake::FilePtr& file : proposal.removed) {
      removed_.insert(DataFile::Of(file).entry->path);
      days_.insert(file->day);
    }
    for (const auto& [before, after] : proposal.remarked) {
      remarked.insert(before->key);
      days_.insert(before->day);
    }
    PARTINGEST_ASSIGN_OR_RETURN(const auto deletes, manifests_.DeletesOf(days_));
    if (deletes.empty()) return absl::OkStatus();
    for (const auto& [day, entry] : deletes) removed_.insert(entry->path);
    return manifests_.ForEachFile({.days = days_}, [&](const DataFile& file) {
      if (!removed_.contains(file.entry->path) && !remarked.contains(file.key)) {
        for (const auto& [key, entry] : file.deletes) removed_.erase(entry->path);
      }
      return absl::OkStatus();
    });
  }

  Entry Added(Entry entry) {
    entry.status = Entry::kAdded;
    entry.snapshot = id_;
    entry.sequence = entry.file_sequence = sequence_;
    Count(entry);
    return entry;
  }

  Entry Carried(Entry entry) {
    entry.status = Entry::kExisting;
    if (!removed_.contains(entry.path)) return entry;
    entry.status = Entry::kDeleted;
    entry.snapshot = id_;
    // They may quote an erased value.
    entry.lower.clear();
    entry.upper.clear();
    Count(entry);
    return entry;
  }

  void Count(const Entry& entry) {
    const bool added = entry.status == Entry::kAdded;
    if (entry.content == kRows) {
      ++counts_[added ? "added-data-files" : "deleted-data-files"];
      counts_[added ? "added-records" : "deleted-records"] += entry.rows;
    } else {
      ++counts_[added ? "added-delete-files" : "removed-delete-files"];
      counts_[added ? "added-position-deletes" : "removed-position-deletes"] += entry.rows;
    }
    growth_ += added ? entry.size : -entry.size;
  }

  absl::StatusOr<bool> LosesAFile(const ManifestFile& file) {
    if (removed_.empty() || !file.MayHave({.days = days_})) return false;
    PARTINGEST_ASSIGN_OR_RETURN(const Manifests::Entries entries, manifests_.EntriesOf(file));
    return std::ranges::any_of(*entries,
                               [&](const Entry& entry) { return removed_.contains(entry.path); });
  }

  // `pool` has the new entries, and takes in those of the small manifests.
  absl::Status PlanManifests(std::vector<Entry> pool, bool of_deletes) {
    PARTINGEST_ASSIGN_OR_RETURN(const auto* const list, manifests_.List());
    const auto is_small = [&](const ManifestFile& file) {
      return file.holds_deletes == of_deletes && ManifestFile::Live(file.files) < kSmallEntries;
    };
    const bool merges = std::ranges::count_if(*list, is_small) >= kMostSmall;
    for (const ManifestFile& file : *list) {
      if (file.holds_deletes != of_deletes) continue;
      PARTINGEST_ASSIGN_OR_RETURN(const bool loses, LosesAFile(file));
      // Or every commit would have to read it.
      const bool needs_name =
          !of_deletes && schema_.mode != ToString(Mode::kMerge) && !PartitionsOf(file);
      if (!loses && !needs_name && !(merges && is_small(file))) {
        next_.list.push_back(file);
        continue;
      }
      PARTINGEST_ASSIGN_OR_RETURN(const Manifests::Entries entries, manifests_.EntriesOf(file));
      std::vector<Entry> alone;
      for (const Entry& entry : *entries) (is_small(file) ? pool : alone).push_back(Carried(entry));
      Write(std::move(alone), of_deletes);
    }
    Write(std::move(pool), of_deletes);
    return absl::OkStatus();
  }

  void Write(std::vector<Entry> entries, bool of_deletes) {
    std::ranges::stable_sort(entries, {}, &Entry::day);
    const size_t parts = (entries.size() + kMostEntries - 1) / kMostEntries;
    for (size_t part = 0; part < parts; ++part) {
      const auto at = [&](size_t i) {
        return std::make_move_iterator(entries.begin() +
                                       static_cast<ptrdiff_t>(entries.size() * i / parts));
      };
      std::vector<Entry> some(at(part), at(part + 1));
      ManifestFile file{.path = NewManifestPath(schema_, some),
                        .holds_deletes = of_deletes,
                        .sequence = sequence_,
                        .snapshot = id_};
      next_.files.emplace_back(file.path, EncodeManifest(some, schema_, file));
      manifests_.Remember(file.path, std::move(some));
      next_.list.push_back(std::move(file));
    }
  }

  Json Summary(const lake::Proposal& proposal) {
    for (const char* total : {"total-records", "total-data-files", "total-delete-files",
                              "total-position-deletes", "total-equality-deletes"})
      counts_[total] = 0;
    for (const ManifestFile& file : next_.list) {
      counts_[file.holds_deletes ? "total-delete-files" : "total-data-files"] +=
          ManifestFile::Live(file.files);
      counts_[file.holds_deletes ? "total-position-deletes" : "total-records"] +=
          ManifestFile::Live(file.rows);
    }
    const Json& parent = base_.Snapshot(base_.current_id());
    if (int64_t size = 0;
        parent.is_null() ||
        absl::SimpleAtoi(TextIn(Member(parent, "summary"), "total-files-size"), &size)) {
      counts_["total-files-size"] = size + growth_;
    }
    // Other engines look for conflicts by the operation.
    const char* const operation = proposal.changes_data ? "overwrite" : "replace";
    Json summary = {{"operation", days_.empty() ? "append" : operation},
                    {"partingest.operation", proposal.operation}};
    for (const auto& [name, count] : counts_) summary[name] = std::to_string(count);
    return summary;
  }

  const Metadata& base_;
  const TableSchema& schema_;
  Manifests& manifests_;
  const int64_t id_ = NewSnapshotId();
  const int64_t sequence_;

  // By path, and their days.
  std::set<std::string> removed_;
  std::set<Day> days_;
  std::map<std::string, int64_t> counts_;
  int64_t growth_ = 0;
  NextSnapshot next_;
};

}  // namespace

absl::StatusOr<NextSnapshot> PlanSnapshot(const Metadata& base, const TableSchema& schema,
                                          Manifests& manifests, const lake::Proposal& proposal,
                                          absl::Time now) {
  return Planner(base, schema, manifests).Plan(proposal, now);
}

}  // namespace partingest::iceberg
