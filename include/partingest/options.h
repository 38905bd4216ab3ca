#pragma once

// A pipeline's settings. A pipeline file holds the same ones under the same names.

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "partingest/layout_policy.h"
#include "partingest/record_options.h"
#include "partingest/sink.h"

namespace partingest {

// Settings that only one adapter understands, such as "endpoint" and "region" for S3.
using AdapterOptions = std::map<std::string, std::string>;

// Which clock the producer partitions by.
enum class PartitionedBy { kArrival, kEvent };

// Which of a partition's objects count, where the producer restates a period under new names.
enum class Latest { kAll, kFolder, kFile };

struct SourceOptions {
  // Where a Registry finds the store. A host that passes its own store may leave it empty.
  std::string url;
  AdapterOptions options;
  // See Layout. Empty is flat.
  std::string layout;
  std::string timezone = "UTC";
  // With kEvent, a record whose time lies outside its partition is counted as misplaced.
  PartitionedBy partitioned_by = PartitionedBy::kArrival;
  // Dates or labels, both included. Defaults: the earliest partition in the store, and none.
  std::string start;
  std::string end;
  // How long after its period a partition can still receive data.
  absl::Duration lateness = absl::Hours(72);
  // Partitions that ended longer ago than this are never swept, rebuilt or verified.
  std::optional<absl::Duration> retention;
  // List pages that a routine run spends on closed partitions, the younger ones more often.
  int sweep = 8;
  // A file name. If set, it completes a partition and the clock does not.
  std::string marker;
  // A file name, or '*' and the end of one. If set, that file in each partition's folder names the
  // partition's objects, and the partition completes only when each is loaded and agrees with it.
  std::string manifest;
  // Globs on the file name or, if they hold a '/', on the whole key. An empty `include` admits all.
  std::vector<std::string> include;
  std::vector<std::string> exclude;
  // A partition that closes with fewer objects has failed, until they come or it is dismissed.
  int min_objects = 0;
  // Adds to `sweep` whatever pages it takes to list every closed partition this often.
  std::optional<absl::Duration> sweep_every;
  // If set, takes the place of `layout`. A pipeline file cannot give one.
  std::shared_ptr<const LayoutPolicy> layout_policy;
  // Under Mode::kReplace: only the newest folder or file, or those that the manifest names.
  Latest latest = Latest::kAll;
};

struct SinkOptions {
  std::string url;
  // Default: the pipeline's name.
  std::string table;
  // Default: kMerge with an id, else kAppend.
  std::optional<Mode> mode;
  AdapterOptions options;
};

struct LedgerOptions {
  std::string url;
};

struct Limits {
  // Objects decoded at once. Default: the machine's cores, as far as `memory` allows.
  int threads = 0;
  // Requests to the store in flight. With 1, a run does all its work on the calling thread.
  int requests = 64;
  // In bytes.
  size_t memory = size_t{256} << 20;
  size_t record_size = size_t{16} << 20;
  // Levels of arrays and objects in a record, and fields at its top level.
  int nesting = 128;
  int columns = 10'000;
  // An object fails once it has inflated to over 64 MiB and this many times its stored bytes.
  int expansion = 500;
  // Where what exceeds `memory` goes. Default: the system's temporary folder.
  std::string temp_dir;
  // How long a worker may stall before another takes its partitions over.
  absl::Duration lease = absl::Minutes(5);
};

struct PipelineOptions {
  // Scopes this pipeline's entries in the ledger and its rows in the table.
  std::string name;
  SourceOptions source;
  RecordOptions records;
  SinkOptions sink;
  LedgerOptions ledger;
  Limits limits;
};

// Checks every setting and fills in the defaults of `sink.table`, `sink.mode`, each column's
// `from`, `limits.threads` and `limits.temp_dir`. kInvalidArgument names the setting. Does no I/O,
// and is idempotent; the library's entry points call it themselves.
absl::StatusOr<PipelineOptions> ResolveOptions(PipelineOptions options);

}  // namespace partingest
