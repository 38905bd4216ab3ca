#pragma once

// Evidence about a table and its sources. These calls take no lease, and neither write to nor
// create a ledger or a table. Of RunOptions they use `now`, `stop` and `rate`; a stop is
// kCancelled.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "partingest/pipeline.h"
#include "partingest/report.h"

namespace partingest {

// Where one row of the table came from.
struct RowOrigin {
  struct Object {
    std::string version;
    int64_t size = 0;
    absl::Time modified;
    // First found after its partition had closed.
    bool late = false;
    // Unset if the ledger does not say.
    std::optional<absl::Time> loaded_at;
  };

  // The name of the pipeline that wrote it, which may be another that shares the table.
  std::string source;
  std::string partition;
  std::string key;
  std::string version;
  int64_t row = 0;
  std::optional<absl::Time> time;
  // What the ledger has for the key now, if anything. Its version may be a later one.
  std::optional<Object> object;
  // Only for this pipeline's own rows: the object's URL, and whether the store has lost its key.
  // `vanished` is unset if the store could not be asked.
  std::string url;
  std::optional<bool> vanished;

  bool current() const { return object && object->version == version; }
};

struct TraceResult {
  // As the table spells it.
  std::string id;
  // The highest-ranking first. Empty if the table has no such id.
  std::vector<RowOrigin> rows;
};

// Finds an event's rows, and looks up their keys in the store. A composite id is a JSON array of
// its parts, as in the table, or the parts joined by commas. kInvalidArgument if the pipeline has
// no `records.id`.
absl::StatusOr<TraceResult> Trace(const Pipeline& pipeline, std::string_view id);

// Names a record or a row that a comparison found wrong.
struct Discrepancy {
  std::string id;  // Empty without `records.id`.
  std::string key;
  int64_t row = 0;
  // What differs: declared columns, "_id", "_time", and "_rest.FIELD" or "_rest".
  std::vector<std::string> columns;
};

// How many of something there are, and the first ten.
template <typename Example>
struct Findings {
  int64_t count = 0;
  std::vector<Example> examples;
};

struct VerifyResult {
  // Records that the table lacks, rows that no record accounts for, and rows with other values
  // than their record, which is the one named.
  Findings<Discrepancy> missing;
  Findings<Discrepancy> unexpected;
  Findings<Discrepancy> different;

  // Listed versions that the ledger does not have. Their records are compared like any others.
  Findings<Failure> objects_not_loaded;
  // The failures and refusals that stand in the ledger.
  Findings<Failure> failures;
  // Others that could not be read or decoded now.
  Findings<Failure> objects_unreadable;

  // The rest is no fault.
  Findings<Failure> objects_dismissed;
  int64_t partitions_verified = 0;
  // Past `source.retention`, and so not looked at.
  int64_t partitions_expired = 0;
  int64_t objects_read = 0;
  int64_t records_read = 0;  // Rejects and duplicates included.
  int64_t records_rejected = 0;
  int64_t rows_matched = 0;
  // Rows from another partition or pipeline that outrank the range's record.
  int64_t rows_from_elsewhere = 0;
  // Rows kept from an earlier version of an object, and from one that the store no longer has.
  int64_t rows_superseded = 0;
  int64_t rows_vanished = 0;
  // Rows from a version that is listed but was not read.
  int64_t rows_unverified = 0;
  // VerifyOptions::strict, under which superseded and vanished rows are faults after all.
  bool strict = false;
  // Sentences on what `ok` does not vouch for.
  std::vector<std::string> unchecked;
  // Of the records read, those that rightly have no row.
  int64_t records_filtered = 0;
  int64_t records_erased = 0;

  bool ok() const {
    return missing.count == 0 && unexpected.count == 0 && different.count == 0 &&
           objects_not_loaded.count == 0 && failures.count == 0 && objects_unreadable.count == 0 &&
           (!strict || rows_superseded + rows_vanished == 0);
  }
};

// Reads a range's objects again and compares ids and values with the table, sorting both in
// `limits.temp_dir` beyond `limits.memory`. A missing table counts as empty. What a run commits
// meanwhile can show as a discrepancy. kFailedPrecondition if the settings contradict the ledger.
absl::StatusOr<VerifyResult> Verify(const Pipeline& pipeline, const DateRange& range,
                                    const RunOptions& run = {});

struct VerifyOptions {
  // Rows kept from objects that are gone, or from their earlier versions, are faults too.
  bool strict = false;
  // The range is one of event times, whichever partitions they arrived in. Needs `records.time`.
  bool by_event_time = false;
  RunOptions run;
};

absl::StatusOr<VerifyResult> VerifyWith(const Pipeline& pipeline, const DateRange& range,
                                        const VerifyOptions& options);

// What one of the two sources holds.
struct CutoverSide {
  // The labels of the first and the last partition that was read, and what they held.
  std::string first_partition;
  std::string last_partition;
  int64_t objects_read = 0;
  int64_t records_read = 0;
  int64_t records_rejected = 0;
  int64_t objects_dismissed = 0;
  Findings<Failure> objects_unreadable;
  std::optional<absl::Time> newest_object;

  // Within the range: distinct ids, further records with those ids, the latest time, and the
  // undeclared fields that the other side never has.
  int64_t events = 0;
  int64_t duplicates = 0;
  std::optional<absl::Time> newest_event;
  std::vector<std::string> fields_only_here;
};

struct CutoverResult {
  // The events compared have a time in [begin, end).
  absl::Time begin;
  absl::Time end;
  CutoverSide old_source;
  CutoverSide new_source;

  // By id, between each side's highest-ranking records. `different` names the new side's.
  int64_t matched = 0;
  Findings<Discrepancy> only_old;
  Findings<Discrepancy> only_new;
  Findings<Discrepancy> different;

  // Sentences for a person: what stands against the move, and what is only worth a look.
  std::vector<std::string> reasons;
  std::vector<std::string> warnings;

  bool ok() const { return reasons.empty(); }
};

// Says whether one source can take over from another, by comparing the events of both whose time
// lies in `range`, taken in the old source's time zone. It reads no table, pays no heed to
// `source.start` and `source.end`, and sorts within the old pipeline's limits. kInvalidArgument
// unless both have `records.id` and `records.time`.
absl::StatusOr<CutoverResult> CheckCutover(const Pipeline& old_pipeline,
                                           const Pipeline& new_pipeline, const DateRange& range,
                                           const RunOptions& run = {});

// One JSON object whose fields have the members' names, and `ok`. Findings appear as their count,
// with the examples under "examples". A trace repeats its first row's fields at the top level.
std::string ToJson(const TraceResult& result);
std::string ToJson(const VerifyResult& result);
std::string ToJson(const CutoverResult& result);

}  // namespace partingest
