#pragma once

// A Delta Lake table as the sink. See docs/lake.md.

#include <memory>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "partingest/clock.h"
#include "partingest/lake.h"
#include "partingest/object_store.h"
#include "partingest/sink.h"

namespace partingest {

class Registry;
struct SinkOptions;

struct DeltaOptions {
  // A commit that leaves a day with this many small files then merges them. 0: never.
  int compact_after = 16;
  // Default: the system's.
  std::shared_ptr<Clock> clock;
  // If set, a commit that replaces a row lists it in a deletion vector, instead of writing its
  // whole file again. Open turns this feature on in the table permanently, and readers that lack it
  // then refuse the table.
  bool deletion_vectors = false;
  // If set, the column `dt` holds the first day of a row's source partition, instead of the day of
  // its time. This cannot change once the table is made.
  bool days_by_arrival = false;
};

class DeltaSink : public LakeSink {};

// The table whose folder is the root of `store`, which must implement PutIfAbsent and Delete.
std::shared_ptr<DeltaSink> NewDeltaSink(std::shared_ptr<ObjectStore> store,
                                        DeltaOptions options = {});

// The table at "delta:PATH" or "delta:URL", in a store that `registry` knows. Of `sink.options`,
// "compact_after", "deletion_vectors" and "partition_by" are the sink's and the rest are the
// store's. Does no I/O.
absl::StatusOr<std::shared_ptr<DeltaSink>> OpenDeltaSink(const SinkOptions& sink,
                                                         const Registry& registry);

// Adds the sink scheme "delta".
void RegisterDelta(Registry& registry);

}  // namespace partingest
