#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "conformance/sink_probe.h"
#include "partingest/lake.h"
#include "partingest/testing/fake_clock.h"
#include "partingest/testing/faults.h"
#include "partingest/testing/memory_store.h"

namespace partingest::testing {

using Names = std::vector<std::string>;

// A table in a store in memory, and writers that share nothing else, as processes would.
struct LakeTable {
  LakeTable(Mode mode, MemoryStoreOptions options)
      : table(SinkProbe::Spec(mode)), store(std::make_shared<MemoryStore>(options)) {}
  virtual ~LakeTable() = default;

  virtual std::shared_ptr<LakeSink> NewSink(std::shared_ptr<ObjectStore> its_store,
                                            int compact_after) const = 0;

  std::shared_ptr<LakeSink> Connect(const FaultHook& hook = nullptr, int compact_after = 0) const {
    return NewSink(hook ? WithFaults(store, hook) : store, compact_after);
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

  virtual void Drop() const {
    for (const std::string& key : Keys("")) store->Remove(key);
  }

  TableSpec table;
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

inline const VacuumOptions kVacuumAll = {.retain = absl::ZeroDuration(), .force = true};

}  // namespace partingest::testing
