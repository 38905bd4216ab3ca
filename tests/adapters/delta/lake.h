#pragma once

#include <atomic>

#include "adapters/lake/lake_table.h"
#include "partingest/delta.h"

namespace partingest::testing {

struct Lake : LakeTable {
  explicit Lake(Mode mode = Mode::kMerge, MemoryStoreOptions options = {},
                DeltaOptions sink_options = {})
      : LakeTable(mode, options), delta(std::move(sink_options)) {
    EXPECT_OK(Connect()->Open(table, /*create=*/true));
  }
  // Without a table.
  explicit Lake(DeltaOptions sink_options)
      : LakeTable(Mode::kMerge, {}), delta(std::move(sink_options)) {}

  std::shared_ptr<LakeSink> NewSink(std::shared_ptr<ObjectStore> its_store,
                                    int compact_after) const final {
    DeltaOptions options = delta;
    options.compact_after = compact_after;
    options.clock = clock;
    return NewDeltaSink(std::move(its_store), options);
  }

  int64_t Version() const {
    return std::ranges::count_if(Keys("_delta_log/"),
                                 [](const std::string& key) { return key.ends_with(".json"); }) -
           1;
  }

  static std::string CommitKey(int64_t version) {
    return fmt::format("_delta_log/{:020}.json", version);
  }

  DeltaOptions delta;
};

// For the tests that every format shares.
inline std::vector<std::function<Lake(MemoryStoreOptions)>> KindsOfLake() {
  return {[](MemoryStoreOptions store) { return Lake(Mode::kMerge, store); },
          [](MemoryStoreOptions store) {
            return Lake(Mode::kMerge, store, {.deletion_vectors = true});
          },
          [](MemoryStoreOptions store) { return Lake(Mode::kAppend, store); }};
}

// Counts the requests of one kind to data files.
inline FaultHook CountingDataRequests(std::string_view operation, std::atomic<int>& count) {
  return [operation, &count](const Call& call) {
    if (call.moment == Call::kBefore && call.operation == operation &&
        call.subject.starts_with("dt="))
      ++count;
    return absl::OkStatus();
  };
}

}  // namespace partingest::testing
