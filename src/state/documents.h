#pragma once

// What the core keeps in a ledger's summaries and notes: JSON documents with a format version.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "partingest/ledger_records.h"

namespace partingest {

// Where an object, or a manifest itself, is not as it should be.
struct ManifestMismatch {
  std::string key;
  std::string reason;
  // Of the key, its version and the claim, so that a dismissal accepts nothing else.
  uint64_t id = 0;

  friend bool operator==(const ManifestMismatch&, const ManifestMismatch&) = default;
};

// The last comparison of a partition's manifests with its objects.
struct ManifestState {
  // Fingerprints: of all that it depended on, or zero if it must be made again; and of the
  // manifests' versions alone.
  uint64_t inputs = 0;
  uint64_t versions = 0;
  // The real time by which those versions had been seen.
  std::optional<absl::Time> seen_at;
  // An entry is not loaded yet; and the clock had closed the partition.
  bool waiting = false;
  bool overdue = false;
  // The first, and how many others there are.
  std::vector<ManifestMismatch> mismatches;
  int64_t more = 0;
  // Ids of the mismatches that a person accepted.
  std::vector<uint64_t> dismissed;
  // The sum of the ids of the checksums that held, and until all agrees some of them, sorted.
  uint64_t verified_set = 0;
  std::vector<uint64_t> verified;

  // Accepts a key's mismatches, or every one. False if it has none.
  bool Dismiss(std::string_view key);
  bool DismissAll();

  friend bool operator==(const ManifestState&, const ManifestState&) = default;
};

// What backfills have finished in a partition, so that those beside them need not. See Sharing.
struct BackfillStamp {
  // The last whole listing: the BackfillNote::round in which it began, and under what.
  int64_t round = 0;
  uint64_t listing_terms = 0;
  // How often all of it has been read again, and the last time under what.
  int64_t reprocessed = 0;
  uint64_t reprocess_terms = 0;
};

// PartitionRecord::summary.
struct PartitionSummary {
  // The loaded objects, and what their current versions hold.
  int64_t objects = 0;
  int64_t bytes = 0;
  int64_t records = 0;
  int64_t rejects = 0;
  int64_t misplaced = 0;
  // The others.
  int64_t failed = 0;
  int64_t dismissed = 0;
  // How many were ever first found after it had closed.
  int64_t late = 0;
  // It has given the table a row at some time.
  bool had_rows = false;

  std::optional<absl::Time> listed_at;
  std::optional<absl::Time> changed_at;

  // PipelineSpec::scope when it was last leased.
  uint64_t scope = 0;
  // A listing closed it and nothing has turned up since; and whether one ever did.
  bool closed = false;
  bool had_closed = false;
  // The last listing was whole, and after source.lateness. If it is open, only a marker or a
  // manifest is lacking.
  bool overdue = false;
  // ListingResult::markers, and the real time by which they had been seen.
  uint64_t markers = 0;
  std::optional<absl::Time> markers_seen_at;

  // Only under `replace`. A set of object versions is known by the sum of their fingerprints.
  uint64_t built_set = 0;
  int64_t rows = 0;
  bool had_completed = false;
  // A sink without marks may hold a rebuild that the ledger does not know of.
  bool in_doubt = false;
  // The set whose rebuild was refused, and why. A dismissed refusal keeps its set and has no
  // reason.
  uint64_t refused_set = 0;
  std::string refusal;

  // Only with source.manifest.
  ManifestState manifest;

  BackfillStamp backfill;

  // Of the loaded and failed objects, those that the last whole listing lacked.
  int64_t vanished = 0;
  // source.min_objects when it was last leased, and whether a person has accepted fewer.
  int64_t min_objects = 0;
  bool shortfall_dismissed = false;

  // Why the last listing missed a part of it, if it did.
  std::string unlisted;
  // Since when the store has withheld that part or an object, and when a routine run next asks.
  std::optional<absl::Time> fault_since;
  std::optional<absl::Time> retry_at;

  int64_t all_objects() const { return objects + failed + dismissed; }
  bool falls_short() const { return closed && all_objects() < min_objects && !shortfall_dismissed; }

  // Adds a record to the counts, or with -1 takes it out.
  void Count(const ObjectRecord& record, int64_t sign);

  PartitionState state() const;
};

// The ObjectRecord::reason of a retracted version, which counts as dismissed.
inline constexpr std::string_view kRetractedReason = "it was retracted";

// Ties a pipeline's entries to the table that they describe.
struct BindingNote {
  static constexpr std::string_view kName = "binding";

  std::string table;
  std::string identity;  // From Sink::Open.
  std::vector<std::string> id;
  std::string mode;
  std::string period;
  // The type of every column ever declared, by its name in lower case.
  std::map<std::string, std::string> columns;
  // The table has rows of this pipeline that a reset made the ledger forget.
  bool had_rows = false;
};

// The settings that the table's rows are known to fit. See GuardSettings.
struct TermsNote {
  static constexpr std::string_view kName = "terms";

  // Fingerprints of those that decide an object's key and partition, and what a merge goes by.
  uint64_t keys = 0;
  uint64_t merge = 0;
  // Only a sample of the rows has been compared since `merge` changed.
  bool merge_sampled = false;
  // The table has rows of this pipeline that the ledger has lost or forgotten.
  bool table_ahead = false;
};

// The declared columns that a record has had a value for: each name, and where it was read from.
struct FilledNote {
  static constexpr std::string_view kName = "filled";

  std::map<std::string, std::string> columns;
};

// A field that records have had. Days count from 1970.
struct SeenField {
  std::string path;
  // The first day of each of kFieldKindNames; and by a column's type, that of a value that did not
  // fit it.
  std::map<std::string, int32_t> kinds;
  std::map<std::string, int32_t> misfits;
  // The last day that had it, and from there back a bit for each day that did.
  int32_t last = 0;
  uint64_t days = 0;
};

struct FieldsNote {
  static constexpr std::string_view kName = "fields";

  // In order of path. The one with an empty path stands for any record.
  std::vector<SeenField> fields;
};

struct RulesNote {
  static constexpr std::string_view kName = "rules";

  // The ledger shows every erasure that had finished when the table had this many notes. A
  // reset keeps it, as 1 for another table, so that a table which lacks them is noticed.
  int64_t applied = 0;
  // The table's notes, if its sink keeps none.
  std::vector<std::string> notes;
};

// Lets a routine run pass over history without reading it.
struct ScheduleNote {
  static constexpr std::string_view kName = "schedule";

  uint64_t scope = 0;
  // Labels. Every partition in [start, frontier) has been listed under `scope`. One that the ledger
  // does not have was closed and empty.
  std::string start;
  std::string frontier;
  // `start` is the store's earliest partition, not a setting or a guess for an empty store.
  bool start_found = false;
  // What lies before `start` is still to be listed.
  bool behind = false;
  // A label. Before it no partition is unfinished, but for those that are past source.retention and
  // never got their marker.
  std::string let_go;

  bool Listed(const std::string& label) const { return label >= start && label < frontier; }
};

// When the sweep last listed a stretch of time, which ends where the next begins.
struct SweptStretch {
  absl::Time begin;
  absl::Time stamp;
  // Otherwise `stamp` is only when the sweep first heard of it.
  bool listed = false;
};

// A listing that a run left unfinished, unless `first` is empty.
struct SweepListing {
  // Its labels, and its stamp.
  std::string first;
  std::string last;
  absl::Time began;
  // Where it goes on: the prefix, and the last key or with an unordered store the next page's
  // token.
  std::string prefix;
  std::string after;
  std::string page;
};

// See SweepMap.
struct SweepNote {
  static constexpr std::string_view kName = "sweep_by_age";

  uint64_t scope = 0;
  std::vector<SweptStretch> stretches;
  absl::Time end;
  // The stamp of the last run, and the seconds between the last few.
  absl::Time stamp;
  std::vector<int64_t> gaps;

  // What was last seen: the most keys in a page, the pages that a period takes, and since when the
  // source has delivered without a gap of a year.
  int64_t page_size = 0;
  double pages_per_period = 0;
  std::optional<absl::Time> steady_since;

  // Of the time since then, and of all before it.
  SweepListing steady;
  SweepListing far;
};

// Orders the starts of backfills and of their listings.
struct BackfillNote {
  static constexpr std::string_view kName = "backfill";

  int64_t round = 0;
};

// Encode and Decode exist for each document above. Empty text decodes to the defaults. A newer
// format is kFailedPrecondition, and damaged text kDataLoss.
template <typename Document>
std::string Encode(const Document& document);
template <typename Document>
absl::Status Decode(std::string_view text, Document& document);

}  // namespace partingest
