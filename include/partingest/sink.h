#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "partingest/batch.h"
#include "partingest/log.h"
#include "partingest/schema.h"

namespace partingest {

// What a commit does to the table.
enum class Mode {
  // One row per id in the table, or in the part that a sink names. The highest-ranking one stays.
  kMerge,
  // One row per record. The source's rows from the change's keys go, and the change's rows come.
  kAppend,
  // The source's rows in the partition go, and the change's rows come: the highest-ranking one per
  // id, or all of them without ids.
  kReplace,
};

// "merge", "append" or "replace".
std::string_view ToString(Mode mode);

// The table as one pipeline sees it. Pipelines that share a table may declare different columns.
struct TableSpec {
  std::string name;
  Mode mode = Mode::kAppend;
  bool has_id = false;
  std::vector<Column> columns;
  // An index into `columns`.
  std::optional<size_t> order_by;
  // What the sink may use for its own caches and buffers, in bytes, and where it may spill.
  size_t memory = size_t{64} << 20;
  std::string temp_dir;
  // Requested when the run is to end. Commit and Read may then give up with kCancelled.
  std::stop_token stop;
  // Into the run's log, which fills in the time. It may be called from any thread until the sink's
  // call returns. A warning or an error is for what went wrong without failing the call.
  std::function<void(LogEvent)> log = [](const LogEvent&) {};
  // How many threads its calls may keep busy between them, and how many requests to a store they
  // may have in flight.
  int threads = 1;
  int requests = 1;
};

// One row of the table. It borrows its text, which lasts as long as the call it is passed to.
struct Row {
  std::span<const Value> values;  // The declared columns, in their order.
  std::optional<std::string_view> id;
  std::optional<absl::Time> time;
  std::optional<std::string_view> rest;
  // Its origin. (source, key, version, number) is the same however often a record is delivered.
  std::string_view source;
  std::string_view partition;
  std::string_view key;
  std::string_view version;
  int64_t number = 0;  // In its object, from 1: the table's `_row`.
  // Only for ranking.
  absl::Time rank_time;
  int64_t commit = 0;
};

// Whether `a` wins over `b`, which has the same id: the greater
// (order_by, rank_time, source, key, commit, number).
bool Outranks(const TableSpec& table, const Row& a, const Row& b);

// An object version whose records are all in the change. It may have none.
struct ChangedObject {
  std::string key;
  std::string version;
  absl::Time rank_time;  // In whole microseconds.
};

// The rows of a change, which may be far larger than memory.
class BatchSource {
 public:
  virtual ~BatchSource() = default;

  // Passes every batch to `visit`, as many at a time as memory holds, and stops at its first error.
  // The batches last until `visit` returns. It can be called again, and never waits on the store.
  virtual absl::Status Scan(
      absl::FunctionRef<absl::Status(std::span<const Batch>)> visit) const = 0;
};

// One atomic step of one source's partition. Its rows are valid and may repeat an id.
struct Change {
  const TableSpec& table;
  std::string_view source;  // The pipeline's name.
  std::string_view partition;
  // From 1; it rises with each change to this source's partition, with gaps.
  int64_t commit = 0;
  // No key comes twice.
  std::span<const ChangedObject> objects;
  const BatchSource& batches;

  // The rows one at a time, for sinks that have no use for columns.
  absl::Status ForEachRow(absl::FunctionRef<absl::Status(const Row&)> visit) const;

  // How many of the table's notes its rows respect. See Sink::AddNote.
  int64_t notes = 0;
};

// Selects rows of the table. An empty field selects everything.
struct RowQuery {
  std::string source;
  // Partition labels, both included.
  std::string first_partition;
  std::string last_partition;
  std::string id;
  // The times that the caller cares about: from `first_time`, and before `end_time`. A sink may
  // leave out rows that have another, or pass them on.
  absl::Time first_time = absl::InfinitePast();
  absl::Time end_time = absl::InfiniteFuture();
};

// How a sink differs from the usual.
struct SinkTraits {
  // Mode::kMerge keeps one row for each id and day, not one for each id. A row's day is that of its
  // time in UTC, or without a time the first of its partition.
  bool merges_by_day = false;
  // With `merges_by_day`: a row's day is the first of its partition, whatever its time.
  bool days_by_arrival = false;
  // Commit, CommitTogether, Mark and Fence may be called from several threads at once, each for
  // other partitions.
  bool commits_concurrently = false;
  // CommitTogether costs much less than a Commit for each change.
  bool shares_commits = false;
};

// How stored values become those of a wider type. See ValueWidener in sink_rules.h.
struct Widening {
  // The IANA zone in which a date's day begins.
  std::string timezone = "UTC";
  // Whether an integer may become the nearest double.
  bool may_round = false;
};

// Where rows go.
//
// A sink that implements only Commit sees every change at least once, with stable identities. For
// exactly once it also keeps a *mark*, an integer per table, source and partition that starts at 0,
// never falls, and is stored atomically with the rows; and it implements Open, Mark and Fence.
// sink_rules.h has the arithmetic.
//
// One pipeline makes one call at a time, from any thread, unless SinkTraits allow more. A sink that
// several pipelines share must be thread-safe, as the bundled ones are. Constructing a sink does no
// I/O.
class Sink {
 public:
  virtual ~Sink() = default;

  // Applies the change as its table's mode says, whole or not at all, and never refuses single
  // rows. On success it is durable. After a failure it may have been applied, or may yet be.
  //
  // With marks, for n = change.commit: below 2n, apply the change and set the mark to 2n; at 2n,
  // do nothing and succeed; above 2n, do nothing and return kAborted.
  virtual absl::Status Commit(const Change& change) = 0;

  // Readies the table, adding the columns that it lacks, and returns its identity: text that stays
  // the same for the table's life and differs for a table made again, whose marks start afresh.
  // Empty means that this sink keeps no marks. Called before every run.
  //
  // A missing table is created if `create` is set, and is otherwise kNotFound. One with another
  // mode, use of ids or column type, or in a newer format, is kFailedPrecondition and is left as it
  // was.
  virtual absl::StatusOr<std::string> Open(const TableSpec& table, bool create);

  virtual absl::StatusOr<int64_t> Mark(const TableSpec& table, std::string_view source,
                                       std::string_view partition);

  // Atomically and durably raises a mark below 2 * commit to 2 * commit + 1, so that this commit
  // can never land. Returns the mark that then stands.
  virtual absl::StatusOr<int64_t> Fence(const TableSpec& table, std::string_view source,
                                        std::string_view partition, int64_t commit);

  // Streams rows in any order, from one snapshot, and changes nothing. A declared column that the
  // table lacks reads as null, and a cell that was edited to another type as text. `visit` must not
  // call the sink. A missing table is kNotFound. Only audits need it.
  virtual absl::Status Read(const TableSpec& table, const RowQuery& query,
                            absl::FunctionRef<absl::Status(const Row&)> visit);

  // Never changes, and does no I/O. A sink that wraps another must forward it.
  virtual SinkTraits DeclaredTraits() const { return {}; }

  // The rest is optional: by default all but PurgeRemoved are kUnimplemented.

  // *Notes* are opaque documents of up to a few MiB that live and die with the table: what was
  // erased or retracted, and which columns were added. They are numbered from 0 and never change.
  // AddNote is durable, and kAborted unless the table has exactly `number` of them. From then on
  // Commit refuses, with kAborted, to apply a change whose `notes` is lower than their count.
  virtual absl::Status AddNote(const TableSpec& table, int64_t number, std::string_view note);
  // Those from `first` on, in order. A missing table is kNotFound.
  virtual absl::Status ReadNotes(const TableSpec& table, int64_t first,
                                 absl::FunctionRef<absl::Status(std::string_view)> visit);

  // Deletes the rows, of those that Read would give, that `selects` is true of. It may ask about a
  // row twice, and after a failure some may be gone. Returns how many it deleted. Marks stay.
  virtual absl::StatusOr<int64_t> RemoveRows(const TableSpec& table, const RowQuery& query,
                                             absl::FunctionRef<bool(const Row&)> selects);
  // After an erasure: gets rid of what the storage still holds of deleted rows, as far as it can.
  virtual absl::Status PurgeRemoved(const TableSpec& table);

  // Gives each column that `table` declares with another type that type, whole or not at all.
  // Returns those columns with the types that they had. Errors of CheckWidening and ValueWidener
  // come back unchanged.
  virtual absl::StatusOr<std::vector<Column>> WidenColumns(const TableSpec& table,
                                                           const Widening& how);

  // Commits changes of one table and source, each to another partition and under its own mark.
  // After a failure, kAborted included, any of them may have been applied, and the caller commits
  // them again one by one. By default it calls Commit for each.
  virtual absl::Status CommitTogether(std::span<const Change> changes);
};

// A sink whose Commit is `commit`, and which keeps no marks.
std::shared_ptr<Sink> NewCallbackSink(std::function<absl::Status(const Change&)> commit);

}  // namespace partingest
