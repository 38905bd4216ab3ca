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

// Whether the date in a key is when its records arrived, or when they happened.
enum class PartitionedBy { kArrival, kEvent };

// For a producer that delivers a period again under new names: whether all of a partition's objects
// count, or only the newest folder or the newest file.
enum class Latest { kAll, kFolder, kFile };

struct SourceOptions {
  // Where a Registry finds the store. A host that passes its own store may leave it empty.
  std::string url;
  AdapterOptions options;
  // A template such as "dt={YYYY}-{MM}-{DD}/"; see Layout. Empty means that keys have no date.
  std::string layout;
  std::string timezone = "UTC";
  // With kEvent, a record whose time lies outside its partition is counted as misplaced.
  PartitionedBy partitioned_by = PartitionedBy::kArrival;
  // The first and last date or label that routine runs cover. By default they start at the store's
  // earliest partition and never end.
  std::string start;
  std::string end;
  // How long after its period a partition can still receive data.
  absl::Duration lateness = absl::Hours(72);
  // Partitions that ended longer ago than this are never swept, rebuilt or verified.
  std::optional<absl::Duration> retention;
  // How many list requests a routine run spends on looking for late files in closed partitions.
  // Recent partitions are listed more often than old ones.
  int sweep = 8;
  // A file name such as "_SUCCESS". If set, a partition completes when that file appears, instead
  // of when `lateness` has passed.
  std::string marker;
  // A file name, or '*' and the end of one. If set, that file in each partition's folder names the
  // partition's objects, and the partition completes only when each is loaded and agrees with it.
  std::string manifest;
  // Globs on the file name or, if they hold a '/', on the whole key. An empty `include` admits all.
  std::vector<std::string> include;
  std::vector<std::string> exclude;
  // A partition that closes with fewer objects has failed, until they come or it is dismissed.
  int min_objects = 0;
  // If set, runs add as many list requests to `sweep` as it takes to list every closed partition
  // this often.
  std::optional<absl::Duration> sweep_every;
  // If set, takes the place of `layout`. A pipeline file cannot give one.
  std::shared_ptr<const LayoutPolicy> layout_policy;
  // Needs Mode::kReplace. Loads only a partition's newest folder or file, or the files that its
  // manifest names.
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
  // An object fails once it has decompressed to over 64 MiB and to this many times its stored size.
  int expansion = 500;
  // Where what exceeds `memory` goes. Default: the system's temporary folder.
  std::string temp_dir;
  // How long a worker may stall before another takes its partitions over.
  absl::Duration lease = absl::Minutes(5);
};

struct PipelineOptions {
  // Keeps this pipeline's entries in the ledger, and its rows in the table, apart from those of
  // other pipelines.
  std::string name;
  SourceOptions source;
  RecordOptions records;
  SinkOptions sink;
  LedgerOptions ledger;
  Limits limits;
};

// Checks every setting, and fills in the defaults of `sink.table`, `sink.mode`, each column's
// `from`, `limits.threads` and `limits.temp_dir`. A bad setting is kInvalidArgument, and the
// message names it. This does no I/O, and calling it twice changes nothing more. The library's
// entry points call it for you.
absl::StatusOr<PipelineOptions> ResolveOptions(PipelineOptions options);

}  // namespace partingest
