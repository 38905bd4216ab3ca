#include "engine/load/manifest_comparison.h"

#include <algorithm>
#include <array>
#include <deque>
#include <future>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "base/fingerprint.h"
#include "base/group_sorter.h"
#include "base/packing.h"
#include "base/urls.h"
#include "fmt/format.h"
#include "format/content_input.h"
#include "model/layout/ignored_keys.h"
#include "partingest/errors.h"
#include "source/manifest/entry_keys.h"
#include "source/manifest/manifest_file.h"
#include "source/reading/ranged_bytes.h"

namespace partingest {
namespace {

// A partition's summary keeps this many of each, so that it stays small.
constexpr size_t kMismatchesKept = 100;
constexpr size_t kVerifiedKept = 4096;

// The sides of a key's group, in the order that they are met.
constexpr int64_t kLedgerSide = 0;
constexpr int64_t kManifestSide = 1;

std::string PackRecord(const ObjectRecord& record) {
  std::string packed;
  PackText(record.key, packed);
  PackText(record.version, packed);
  for (const int64_t number : {static_cast<int64_t>(record.state), record.size, record.records}) {
    PackInteger(number, packed);
  }
  return packed;
}

ObjectRecord UnpackRecord(std::string_view& packed) {
  return {.key = std::string(UnpackText(packed)),
          .version = std::string(UnpackText(packed)),
          .state = static_cast<ObjectState>(UnpackInteger(packed)),
          .size = UnpackInteger(packed),
          .records = UnpackInteger(packed)};
}

std::string PackEntry(std::string_view key, const ManifestEntry& entry) {
  std::string packed;
  PackText(key, packed);
  PackInteger(entry.mandatory ? 1 : 0, packed);
  PackInteger(entry.size.value_or(-1), packed);
  PackInteger(entry.rows.value_or(-1), packed);
  PackText(entry.checksum, packed);
  return packed;
}

ManifestEntry UnpackEntry(std::string_view packed) {
  const auto count = [&] {
    const int64_t number = UnpackInteger(packed);
    return number < 0 ? std::nullopt : std::optional(number);
  };
  return {.name = std::string(UnpackText(packed)),
          .mandatory = UnpackInteger(packed) != 0,
          .size = count(),
          .rows = count(),
          .checksum = std::string(UnpackText(packed))};
}

// The ledger does not say. Redshift names its JSON and Parquet files so, and no others.
bool MayHaveHeader(const RecordOptions& records, std::string_view key) {
  if (!records.csv.header.value_or(records.csv.names.empty())) return false;
  if (records.format != "auto") return records.format == "csv";
  const std::string_view name = FileNameOf(key);
  return std::ranges::none_of(std::array{".json", ".ndjson", ".parquet", ".avro"},
                              [&](const char* kind) { return name.find(kind) != name.npos; });
}

// Identifies a claim about one version of a key.
uint64_t ClaimId(std::string_view key, std::string_view version, std::string_view claim) {
  return Fingerprint().Add(key).Add(version).Add(claim).value();
}

std::string_view FolderOf(const ObjectInfo& manifest) {
  return std::string_view(manifest.key).substr(0, manifest.key.rfind('/') + 1);
}

// Keys that deserve one warning between them.
struct KeyTally {
  void Add(std::string_view key) {
    if (count++ == 0) first = key;
  }

  int64_t count = 0;
  std::string first;
};

class ManifestComparison {
 public:
  ManifestComparison(Session& session, const Partition& partition, const PartitionSummary& summary,
                     bool overdue, uint64_t inputs)
      : session_(session),
        context_(session.context),
        spec_(context_.spec()),
        partition_(partition),
        summary_(summary),
        before_(summary.manifest),
        overdue_(overdue),
        keys_(spec_.options.source.url),
        by_key_(context_.NewSorter(spec_.memory.listing / 2)),
        checksums_(context_.NewSorter(spec_.memory.listing / 2)),
        after_{.inputs = inputs, .dismissed = before_.dismissed} {}

  absl::StatusOr<ManifestState> Run(std::span<const ObjectInfo> manifests) && {
    for (const ObjectInfo& manifest : manifests) PARTINGEST_RETURN_IF_ERROR(Read(manifest));
    PARTINGEST_RETURN_IF_ERROR(context_.view().ForEachObject(
        partition_.label, ObjectQuery::kAll, [&](const ObjectRecord& record) {
          return by_key_.Add(record.key, kLedgerSide, PackRecord(record));
        }));
    PARTINGEST_RETURN_IF_ERROR(CompareKeys());
    PARTINGEST_RETURN_IF_ERROR(VerifyChecksums());
    Warn(unnamed_, "objects that no manifest names, loaded all the same");
    Warn(ignored_,
         "manifest entries that are not data, by source.include, source.exclude or a "
         "leading '_' or '.', and so not loaded");
    return std::move(after_);
  }

 private:
  struct Verification {
    ObjectRecord record;
    std::string expected;
    Digest::Kind kind;
    uint64_t id;
    std::future<absl::StatusOr<std::string>> actual;
  };

  void Add(ManifestMismatch mismatch) {
    if (std::ranges::count(before_.dismissed, mismatch.id) > 0 ||
        std::ranges::count(after_.mismatches, mismatch.id, &ManifestMismatch::id) > 0) {
      return;
    }
    if (after_.mismatches.size() == kMismatchesKept) {
      ++after_.more;
    } else {
      after_.mismatches.push_back(std::move(mismatch));
    }
  }

  void Mismatch(const std::string& key, std::string_view version, const std::string& reason) {
    Add({.key = key, .reason = reason, .id = ClaimId(key, version, reason)});
  }

  // The next run may find things otherwise although no version has changed.
  absl::Status Unreadable(const std::string& key, std::string_view version,
                          const absl::Status& error) {
    if (IsTransient(error) || absl::IsCancelled(error)) return error;
    after_.inputs = 0;
    if (absl::IsAborted(error)) {
      after_.waiting = true;
    } else {
      Add({.key = key,
           .reason = fmt::format("it could not be read for the manifest's check: {}",
                                 internal::Message(error)),
           .id = ClaimId(key, version, "unreadable")});
    }
    return absl::OkStatus();
  }

  absl::Status Read(const ObjectInfo& manifest) {
    constexpr size_t kLeastRange = size_t{256} << 10;
    RangedBytes bytes(context_.source().store(), manifest,
                      std::max(kLeastRange, spec_.memory.listing / 4), spec_.options.limits);
    StoredStream stream(bytes);
    absl::Status spilled;
    const absl::Status read = ReadManifest(
        stream, [&](const ManifestEntry& entry) { return spilled = Place(manifest, entry); },
        &by_redshift_);
    PARTINGEST_RETURN_IF_ERROR(spilled);
    if (manifest.size == 0) empty_.emplace(FolderOf(manifest), manifest);
    if (read.ok()) return read;
    all_read_ = false;
    if (!bytes.error().ok()) return Unreadable(manifest.key, manifest.version, bytes.error());
    Mismatch(manifest.key, manifest.version,
             fmt::format("the manifest is damaged: {}", internal::Message(read)));
    return absl::OkStatus();
  }

  absl::Status Place(const ObjectInfo& manifest, const ManifestEntry& entry) {
    const std::optional<std::string> key = keys_.KeyOf(entry, FolderOf(manifest));
    const KeyClass found = key ? spec_.filter.Classify(*key) : KeyClass();
    if (!found.match || found.match->partition != partition_) {
      Mismatch(manifest.key, "",
               fmt::format("the manifest names {:.1100}, which is outside {}",
                           WithoutCredentials(entry.name),
                           key ? "partition " + partition_.label : "source.url"));
      return absl::OkStatus();
    }
    if (found.kind == KeyKind::kData)
      return by_key_.Add(*key, kManifestSide, PackEntry(*key, entry));
    if (!found.manifest && found.kind != KeyKind::kMarker) ignored_.Add(*key);
    return absl::OkStatus();
  }

  absl::Status CompareKeys() {
    std::optional<ObjectRecord> record;
    bool named = false;
    return by_key_.Drain(
        [&](int64_t side, std::string_view packed) {
          if (side == kLedgerSide) {
            record = UnpackRecord(packed);
            return absl::OkStatus();
          }
          named = true;
          const ManifestEntry entry = UnpackEntry(packed);
          return record ? Compare(entry, *record) : NoteAbsent(entry);
        },
        [&] {
          if (!named && record->state == ObjectState::kLoaded) NoteUnnamed(record->key);
          record.reset();
          named = false;
          return absl::OkStatus();
        });
  }

  // A file of no bytes may be one that its producer has only begun, and vouches for nothing.
  void NoteUnnamed(const std::string& key) {
    const std::optional<KeyMatch> match = spec_.layout.Match(key);
    const auto empty = empty_.find(key.substr(0, match ? match->length : 0));
    if (empty != empty_.end()) {
      Mismatch(empty->second.key, empty->second.version,
               "the manifest is damaged: it is empty, though its folder has data");
    } else if (all_read_) {
      unnamed_.Add(key);
    }
  }

  absl::Status NoteAbsent(const ManifestEntry& entry) {
    // A person who dismissed a refused rebuild chose to do without its objects.
    const bool done_without = summary_.refused_set != 0 && summary_.refusal.empty();
    if (!entry.mandatory || done_without) return absl::OkStatus();
    if (overdue_ && !behind_ && after_.mismatches.size() < kMismatchesKept) {
      // It may have come since the listing, or wait for a rebuild that something else holds back.
      const absl::Status found = context_.source().store().Stat(entry.name).status();
      if (IsTransient(found) || absl::IsCancelled(found)) return found;
      behind_ = found.ok();
      if (behind_) after_.inputs = 0;
    }
    if (overdue_ && !behind_) {
      Mismatch(entry.name, "", "the manifest names it, but it has not arrived");
    } else {
      after_.waiting = true;
    }
    return absl::OkStatus();
  }

  absl::Status Compare(const ManifestEntry& entry, const ObjectRecord& record) {
    if (record.state == ObjectState::kDismissed) return absl::OkStatus();
    const bool loaded = record.state == ObjectState::kLoaded;
    if (!loaded) after_.waiting = true;
    if (entry.size && *entry.size != record.size) {
      Mismatch(record.key, record.version,
               fmt::format("the manifest gives its size as {} bytes, but it has {}", *entry.size,
                           record.size));
      return absl::OkStatus();
    }
    // A transform can make several records of one.
    const bool counts_rows = loaded && entry.rows && !spec_.options.records.transform;
    // Under UNLOAD's HEADER, Redshift counts that line too.
    const bool counts_header = by_redshift_ && entry.rows == record.records + 1 &&
                               MayHaveHeader(spec_.options.records, record.key);
    if (counts_rows && *entry.rows != record.records && !counts_header) {
      Mismatch(record.key, record.version,
               fmt::format("the manifest gives its row count as {}, but it has {}", *entry.rows,
                           record.records));
    }
    if (!loaded || entry.checksum.empty()) return absl::OkStatus();
    claimed_set_ += ClaimId(record.key, record.version, entry.checksum);
    return checksums_.Add(record.key, 0, PackRecord(record) + entry.checksum);
  }

  absl::Status VerifyChecksums() {
    if (claimed_set_ == before_.verified_set) {
      after_.verified_set = claimed_set_;
      after_.verified = before_.verified;
    } else {
      PARTINGEST_RETURN_IF_ERROR(
          checksums_.Drain([&](int64_t, std::string_view packed) { return StartVerifying(packed); },
                           [] { return absl::OkStatus(); }));
      while (!verifying_.empty()) PARTINGEST_RETURN_IF_ERROR(FinishOldest());
      std::ranges::sort(after_.verified);
    }
    // Nothing more is expected to change, and the sum says as much in one number.
    if (!after_.waiting && after_.mismatches.empty()) after_.verified.clear();
    return absl::OkStatus();
  }

  absl::Status StartVerifying(std::string_view packed) {
    ObjectRecord record = UnpackRecord(packed);
    const uint64_t id = ClaimId(record.key, record.version, packed);
    const auto known = std::ranges::find(before_.mismatches, id, &ManifestMismatch::id);
    if (known != before_.mismatches.end()) {
      Add(*known);
    } else if (std::ranges::binary_search(before_.verified, id) ||
               std::ranges::count(before_.dismissed, id) > 0) {
      NoteVerified(id);
    } else {
      const Digest::Kind kind = packed.size() == 32 ? Digest::kMd5 : Digest::kSha256;
      auto actual = session_.reader.Checksum({.key = record.key,
                                              .version = record.version,
                                              .size = static_cast<uint64_t>(record.size)},
                                             kind);
      verifying_.push_back({std::move(record), std::string(packed), kind, id, std::move(actual)});
    }
    const bool full = std::cmp_greater_equal(verifying_.size(), spec_.options.limits.requests);
    return full ? FinishOldest() : absl::OkStatus();
  }

  absl::Status FinishOldest() {
    Verification oldest = std::move(verifying_.front());
    verifying_.pop_front();
    const absl::StatusOr<std::string> actual = oldest.actual.get();
    // What goes from a complete partition is the producer's retention.
    const bool expired = summary_.closed && absl::IsNotFound(actual.status());
    if (expired || (actual.ok() && *actual == oldest.expected)) {
      NoteVerified(oldest.id);
    } else if (actual.ok()) {
      Add({.key = oldest.record.key,
           .reason = fmt::format("the manifest gives its {} checksum as {}, but it is {}",
                                 Digest::Name(oldest.kind), oldest.expected, *actual),
           .id = oldest.id});
    } else {
      return Unreadable(oldest.record.key, oldest.record.version, actual.status());
    }
    return absl::OkStatus();
  }

  void NoteVerified(uint64_t id) {
    after_.verified_set += id;
    if (after_.verified.size() < kVerifiedKept) after_.verified.push_back(id);
  }

  void Warn(const KeyTally& keys, std::string_view what) {
    if (keys.count == 0) return;
    context_.log().Warn(
        fmt::format("partition {} has {}: {}{}", partition_.label, what, keys.first,
                    keys.count > 1 ? fmt::format(" and {} more", keys.count - 1) : ""));
  }

  Session& session_;
  RunContext& context_;
  const PipelineSpec& spec_;
  const Partition& partition_;
  const PartitionSummary& summary_;
  const ManifestState& before_;
  const bool overdue_;
  const EntryKeys keys_;
  GroupSorter by_key_;
  GroupSorter checksums_;
  ManifestState after_;

  // The manifests of no bytes, by folder.
  std::map<std::string, ObjectInfo> empty_;
  bool all_read_ = true;
  bool by_redshift_ = false;
  // The store has an entry that the ledger lacks, so the ledger cannot say what has arrived.
  bool behind_ = false;
  uint64_t claimed_set_ = 0;
  std::deque<Verification> verifying_;
  KeyTally unnamed_;
  KeyTally ignored_;
};

}  // namespace

absl::StatusOr<ManifestState> CompareWithManifests(Session& session, const Partition& partition,
                                                   std::span<const ObjectInfo> manifests,
                                                   const PartitionSummary& summary, bool overdue,
                                                   uint64_t inputs) {
  return ManifestComparison(session, partition, summary, overdue, inputs).Run(manifests);
}

}  // namespace partingest
