#pragma once

// Checks of a table against its source files. These calls only read: they take no lease, and never
// write to or create a ledger or a table. They use only `now`, `stop` and `rate` from RunOptions,
// and return kCancelled if they are stopped.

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
    // Whether the object was first found after its partition had closed.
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
  // The object's URL, and whether the store no longer has its key. These are filled in only for
  // this pipeline's own rows. `vanished` is unset if the store could not be asked.
  std::string url;
  std::optional<bool> vanished;

  bool current() const { return object && object->version == version; }
};

struct TraceResult {
  // The id, spelled as in the table.
  std::string id;
  // Every row with that id, the highest-ranking first. Empty if the table has none.
  std::vector<RowOrigin> rows;
};

// Finds the rows with an id, and asks the store whether their files still exist. Give an id of
// several fields as a JSON array, as in the table, or as its parts joined by commas. Returns
// kInvalidArgument if the pipeline has no `records.id`.
absl::StatusOr<TraceResult> Trace(const Pipeline& pipeline, std::string_view id);

// Names a record or a row that a comparison found wrong.
struct Discrepancy {
  std::string id;  // Empty without `records.id`.
  std::string key;
  int64_t row = 0;
  // What differs: declared columns, "_id", "_time", and "_rest.FIELD" or "_rest".
  std::vector<std::string> columns;
};

// A count of things found, with the first ten as examples.
template <typename Example>
struct Findings {
  int64_t count = 0;
  std::vector<Example> examples;
};

struct VerifyResult {
  // `missing` are records that have no row, and `unexpected` are rows that no record accounts for.
  // `different` are records whose row has other values.
  Findings<Discrepancy> missing;
  Findings<Discrepancy> unexpected;
  Findings<Discrepancy> different;

  // Listed versions that the ledger does not have. Their records are compared like any others.
  Findings<Failure> objects_not_loaded;
  // The failed objects and refused rebuilds that the ledger still holds.
  Findings<Failure> failures;
  // Other objects, which could not be read or decoded during this check.
  Findings<Failure> objects_unreadable;

  // The members from here on are for information, and do not make ok() false.
  Findings<Failure> objects_dismissed;
  int64_t partitions_verified = 0;
  // Partitions that were not checked, because they are older than `source.retention`.
  int64_t partitions_expired = 0;
  int64_t objects_read = 0;
  int64_t records_read = 0;  // Rejects and duplicates included.
  int64_t records_rejected = 0;
  int64_t rows_matched = 0;
  // Rows from another partition or pipeline that outrank the range's record.
  int64_t rows_from_elsewhere = 0;
  // Rows that have no record to compare with: those kept from an earlier version of an object, and
  // those from an object that the store no longer has.
  int64_t rows_superseded = 0;
  int64_t rows_vanished = 0;
  // Rows from a version that is listed but was not read.
  int64_t rows_unverified = 0;
  // A copy of VerifyOptions::strict. If set, superseded and vanished rows do make ok() false.
  bool strict = false;
  // Sentences for a person, on what this check could not cover.
  std::vector<std::string> unchecked;
  // Records that rightly have no row, because a filter dropped them or they were erased.
  int64_t records_filtered = 0;
  int64_t records_erased = 0;

  bool ok() const {
    return missing.count == 0 && unexpected.count == 0 && different.count == 0 &&
           objects_not_loaded.count == 0 && failures.count == 0 && objects_unreadable.count == 0 &&
           (!strict || rows_superseded + rows_vanished == 0);
  }
};

// Reads a range's objects again, and compares their ids and values with the table. Both sides are
// sorted, in `limits.temp_dir` if they exceed `limits.memory`. A missing table counts as empty. If
// a run commits during the check, that can show as a discrepancy. Returns kFailedPrecondition if
// the settings contradict the ledger.
absl::StatusOr<VerifyResult> Verify(const Pipeline& pipeline, const DateRange& range,
                                    const RunOptions& run = {});

struct VerifyOptions {
  // Rows kept from objects that are gone, or from their earlier versions, are faults too.
  bool strict = false;
  // Makes the range select events by their own time, whichever partitions they arrived in. Needs
  // `records.time`.
  bool by_event_time = false;
  RunOptions run;
};

// The same as Verify, with more options.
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

  // These count only events in the range: distinct ids, further records with the same ids, the
  // latest event time, and the undeclared fields that the other source never has.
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

  // The result of comparing, for each id, the highest-ranking record of each source. The examples
  // in `different` name the new source's record.
  int64_t matched = 0;
  Findings<Discrepancy> only_old;
  Findings<Discrepancy> only_new;
  Findings<Discrepancy> different;

  // Sentences for a person. `reasons` say why not to switch; `warnings` are only worth a look.
  std::vector<std::string> reasons;
  std::vector<std::string> warnings;

  bool ok() const { return reasons.empty(); }
};

// Says whether a new source can take over from an old one. It compares the events of both whose
// time lies in `range`, taken in the old source's time zone. It reads no table, ignores
// `source.start` and `source.end`, and sorts within the old pipeline's limits. Returns
// kInvalidArgument unless both pipelines have `records.id` and `records.time`.
absl::StatusOr<CutoverResult> CheckCutover(const Pipeline& old_pipeline,
                                           const Pipeline& new_pipeline, const DateRange& range,
                                           const RunOptions& run = {});

// These give one JSON object, with a field for each member and one for `ok`. Each Findings appears
// as its count, with its examples under "examples". A trace repeats its first row's fields at the
// top level.
std::string ToJson(const TraceResult& result);
std::string ToJson(const VerifyResult& result);
std::string ToJson(const CutoverResult& result);

}  // namespace partingest
