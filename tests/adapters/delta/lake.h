#pragma once

#include <atomic>
#include <memory>
#include <span>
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
  explicit Lake(Mode mode = Mode::kMerge, MemoryStoreOptions options = {},
                DeltaOptions sink_options = {})
      : table(SinkProbe::Spec(mode)),
        delta(std::move(sink_options)),
        store(std::make_shared<MemoryStore>(options)) {
    EXPECT_OK(Connect()->Open(table, /*create=*/true));
  }

  std::shared_ptr<DeltaSink> Connect(const FaultHook& hook = nullptr, int compact_after = 0) const {
    DeltaOptions options = delta;
    options.compact_after = compact_after;
    options.clock = clock;
    return NewDeltaSink(hook ? WithFaults(store, hook) : store, options);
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

  std::vector<StoredRow> Rows(const RowQuery& query = {}) const {
    return SinkProbe(SinkUnderTest([this] { return SinkStorage{[this] { return Connect(); }}; }))
        .Rows(table, query);
  }

  // Of the objects under `prefix`, in use or not.
  size_t Bytes(const std::string& prefix) const {
    size_t bytes = 0;
    for (const std::string& key : Keys(prefix)) bytes += Checked(store->Stat(key)).size;
    return bytes;
  }

  int64_t Version() const {
    return std::ranges::count_if(Keys("_delta_log/"),
                                 [](const std::string& key) { return key.ends_with(".json"); }) -
           1;
  }

  Names Keys(const std::string& prefix) const {
    Names keys;
    ListRequest request{.prefix = prefix};
    do {
      const ListPage page = Checked(store->List(request));
      for (const ObjectInfo& object : page.objects) keys.push_back(object.key);
      request.page = page.next_page;
    } while (!request.page.empty());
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
  DeltaOptions delta;
  // What is put there is dated 1970, so it is as old as vacuum could wish.
  std::shared_ptr<MemoryStore> store;
  std::shared_ptr<FakeClock> clock = std::make_shared<FakeClock>(SinkProbe::kTime);
};

// A row whose time is `day` days after SinkProbe::kTime.
inline StoredRow RowOnDay(int day, const std::string& id, const std::string& value,
                          const std::string& key, int64_t number) {
  return {.values = {{"v", value}},
          .id = id,
          .time = SinkProbe::kTime + absl::Hours(24 * day),
          .key = key,
          .version = "1",
          .number = number,
          .rank_time = SinkProbe::kTime};
}

inline absl::Status CommitAll(Sink& sink, std::span<const StoredChange> stored) {
  std::vector<Change> changes;
  for (const StoredChange& it : stored) {
    changes.push_back({it.table, it.source, it.partition, it.commit, it.objects, it, it.notes});
  }
  return sink.CommitTogether(changes);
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

inline const VacuumOptions kVacuumAll = {.retain = absl::ZeroDuration(), .force = true};

}  // namespace partingest::testing
