#pragma once

#include <memory>
#include <string>
#include <vector>

#include "conformance/sink_probe.h"
#include "partingest/delta.h"
#include "partingest/testing/fake_clock.h"
#include "partingest/testing/faults.h"
#include "partingest/testing/memory_store.h"

namespace partingest::testing {

using Names = std::vector<std::string>;

// A table in a store in memory, and writers that share nothing else, as processes would.
struct Lake {
  explicit Lake(Mode mode = Mode::kMerge, MemoryStoreOptions options = {})
      : table(SinkProbe::Spec(mode)), store(std::make_shared<MemoryStore>(options)) {
    EXPECT_OK(Connect()->Open(table, /*create=*/true));
  }

  std::shared_ptr<DeltaSink> Connect(const FaultHook& hook = nullptr, int compact_after = 0) const {
    return NewDeltaSink(hook ? WithFaults(store, hook) : store,
                        {.compact_after = compact_after, .clock = clock});
  }

  absl::Status Commit(Sink& sink, int64_t commit, const std::vector<ProbeRow>& rows,
                      const std::string& partition = "d") const {
    return SinkProbe::Make(table, commit, rows, partition).CommitTo(sink);
  }

  // The column "v", sorted, as a new reader finds it.
  Names Values() const {
    return SinkProbe(SinkUnderTest([this] { return SinkStorage{[this] { return Connect(); }}; }))
        .Values(table);
  }

  Names Keys(const std::string& prefix) const {
    Names keys;
    for (const ObjectInfo& object : Checked(store->List({.prefix = prefix})).objects) {
      keys.push_back(object.key);
    }
    std::ranges::sort(keys);
    return keys;
  }

  std::string Text(const std::string& key) const {
    const ObjectInfo object = Checked(store->Stat(key));
    std::string text(object.size, '\0');
    EXPECT_OK(store->Read(object, 0, text));
    return text;
  }

  static std::string CommitKey(int64_t version) {
    return fmt::format("_delta_log/{:020}.json", version);
  }

  TableSpec table;
  // What is put there is dated 1970, so it is as old as vacuum could wish.
  std::shared_ptr<MemoryStore> store;
  std::shared_ptr<FakeClock> clock = std::make_shared<FakeClock>(SinkProbe::kTime);
};

inline const VacuumOptions kVacuumAll = {.retain = absl::ZeroDuration(), .force = true};

}  // namespace partingest::testing
