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
  // Keeps one row for each id: the one that ranks highest (see Outranks). That holds for the whole
  // table, or for each day if SinkTraits say so.
  kMerge,
  // Keeps one row for each record. A commit deletes this pipeline's earlier rows from the change's
  // keys, and adds the change's rows.
  kAppend,
  // A commit deletes all of this pipeline's rows in the partition, and adds the change's rows. If
  // there are ids, it adds only the highest-ranking row for each.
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
  // Writes to the run's log, which fills in the time. Any thread may call it until the sink's call
  // returns. Use a warning or an error for something that went wrong without failing the call.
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
  // Where the row came from. (source, key, version, number) is the same however often a record is
  // delivered.
  std::string_view source;
  std::string_view partition;
  std::string_view key;
  std::string_view version;
  int64_t number = 0;  // In its object, from 1: the table's `_row`.
  // Only for ranking.
  absl::Time rank_time;
  int64_t commit = 0;
};

// Whether row `a` wins over row `b`, which has the same id. It compares order_by, rank_time,
// source, key, commit and number, in that order, and the greater wins.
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

  // Passes every batch to `visit`, as many at a time as fit in memory, and stops if `visit` returns
  // an error. The batches are valid until `visit` returns. You can scan more than once. A scan
  // never waits for the store, because the records have all been read.
  virtual absl::Status Scan(
      absl::FunctionRef<absl::Status(std::span<const Batch>)> visit) const = 0;
};

// What one commit must apply, atomically, to one partition of one pipeline. Its rows have passed
// validation, but several may have the same id.
struct Change {
  const TableSpec& table;
  std::string_view source;  // The pipeline's name.
  std::string_view partition;
  // The commit's number, from 1. Each change to this pipeline's partition has a higher number than
  // the last, but numbers can be skipped.
  int64_t commit = 0;
  // No key comes twice.
  std::span<const ChangedObject> objects;
  const BatchSource& batches;

  // The rows one at a time, for sinks that have no use for columns.
  absl::Status ForEachRow(absl::FunctionRef<absl::Status(const Row&)> visit) const;

  // How many of the table's notes the pipeline knew of when it made these rows. See Sink::AddNote.
  int64_t notes = 0;
};

// Selects rows of the table. An empty field selects everything.
struct RowQuery {
  std::string source;
  // Partition labels, both included.
  std::string first_partition;
  std::string last_partition;
  std::string id;
  // The caller needs only rows whose time is at or after `first_time` and before `end_time`. This
  // is a hint: a sink may skip other rows, or return them too.
  absl::Time first_time = absl::InfinitePast();
  absl::Time end_time = absl::InfiniteFuture();
};

// What a sink can do, or does differently, compared with the simplest one.
struct SinkTraits {
  // Mode::kMerge keeps one row for each id in each day, instead of one in the whole table. A row's
  // day is that of its time in UTC. If it has no time, it is the first day of its partition.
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
// A sink that implements only Commit sees every change at least once, and a repeated row has the
// same identity each time. To get each change exactly once, a sink also implements Open, Mark and
// Fence, and keeps a mark. A mark is an integer for each table, source and partition, which says
// how far commits have got. It starts at 0, never falls, and is stored atomically with the rows.
// docs/concepts.md has an example, and sink_rules.h does the arithmetic.
//
// One pipeline makes one call at a time, from any thread, unless SinkTraits allow more. A sink that
// several pipelines share must be thread-safe, as the bundled ones are. Constructing a sink does no
// I/O.
class Sink {
 public:
  virtual ~Sink() = default;

  // Applies the change as its table's mode says, either whole or not at all. It never refuses a
  // single row. On success the change is durable. After a failure it may have been applied, or may
  // still be applied later. Repeating it is safe if the sink keeps marks.
  //
  // With marks, let n be `change.commit`. If the mark is below 2n, apply the change and set the
  // mark to 2n. If it is 2n, the change has already landed, so do nothing and succeed. If it is
  // above 2n, do nothing and return kAborted.
  virtual absl::Status Commit(const Change& change) = 0;

  // Called before every run. Prepares the table, adds the columns that it lacks, and returns its
  // identity. That is text which stays the same for the table's life, and differs if the table is
  // dropped and made again, because its marks then start afresh. An empty identity means that this
  // sink keeps no marks.
  //
  // A missing table is created if `create` is set, and is otherwise kNotFound. The result is
  // kFailedPrecondition, and the table is left as it was, if it has a newer format or differs from
  // `table` in its mode, its use of ids or a column's type.
  virtual absl::StatusOr<std::string> Open(const TableSpec& table, bool create);

  // Returns the mark of a source's partition, or 0 if it has none.
  virtual absl::StatusOr<int64_t> Mark(const TableSpec& table, std::string_view source,
                                       std::string_view partition);

  // Makes sure that a commit which has not landed never will. If the mark is below 2 * commit, this
  // raises it to 2 * commit + 1, atomically and durably. Returns the mark afterwards.
  virtual absl::StatusOr<int64_t> Fence(const TableSpec& table, std::string_view source,
                                        std::string_view partition, int64_t commit);

  // Calls `visit` for each row, in any order, from one snapshot of the table. Only checks such as
  // Verify need this. A declared column that the table lacks reads as null. A cell that somebody
  // has edited to another type reads as text. `visit` must not call the sink. A missing table is
  // kNotFound.
  virtual absl::Status Read(const TableSpec& table, const RowQuery& query,
                            absl::FunctionRef<absl::Status(const Row&)> visit);

  // Never changes, and does no I/O. A sink that wraps another must forward it.
  virtual SinkTraits DeclaredTraits() const { return {}; }

  // The rest is optional: by default all but PurgeRemoved are kUnimplemented.

  // Adds a note to the table. Notes record what was erased or retracted, and which columns were
  // added. Each is a document of up to a few MiB that the sink does not look inside. They are
  // numbered from 0, never change, and are dropped with the table.
  //
  // This is durable. It returns kAborted unless the table has exactly `number` notes. From then on,
  // Commit returns kAborted for a change whose `notes` is lower than the table's count.
  virtual absl::Status AddNote(const TableSpec& table, int64_t number, std::string_view note);
  // Calls `visit` for each note from number `first` on, in order. A missing table is kNotFound.
  virtual absl::Status ReadNotes(const TableSpec& table, int64_t first,
                                 absl::FunctionRef<absl::Status(std::string_view)> visit);

  // Deletes each row that matches `query` and for which `selects` returns true, and returns how
  // many it deleted. It may call `selects` twice for one row. After a failure, some rows may be
  // gone. Marks do not change.
  virtual absl::StatusOr<int64_t> RemoveRows(const TableSpec& table, const RowQuery& query,
                                             absl::FunctionRef<bool(const Row&)> selects);
  // Called after an erasure. If the storage still holds old copies of deleted rows, this removes
  // them as far as it can.
  virtual absl::Status PurgeRemoved(const TableSpec& table);

  // Converts each column whose stored type differs from the one that `table` declares. Either all
  // are converted or none. Returns those columns with their old types. Errors from CheckWidening
  // and ValueWidener are returned unchanged.
  virtual absl::StatusOr<std::vector<Column>> WidenColumns(const TableSpec& table,
                                                           const Widening& how);

  // Commits several changes of one table and source. Each is for a different partition, and obeys
  // that partition's mark. After any failure, even kAborted, some of them may have been applied,
  // and the caller commits them again one by one. By default this calls Commit for each.
  virtual absl::Status CommitTogether(std::span<const Change> changes);
};

// A sink whose Commit is `commit`, and which keeps no marks.
std::shared_ptr<Sink> NewCallbackSink(std::function<absl::Status(const Change&)> commit);

}  // namespace partingest
