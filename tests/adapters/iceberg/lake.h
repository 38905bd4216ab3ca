#pragma once

#include <filesystem>

#include "adapters/lake/lake_table.h"
#include "nlohmann/json.hpp"
#include "partingest/iceberg.h"
#include "partingest/registry.h"
#include "support/temp_folder.h"

namespace partingest::testing {

// The catalog is a real file, and the table's folder is the store in memory.
struct Lake : LakeTable {
  explicit Lake(Mode mode = Mode::kMerge, MemoryStoreOptions options = {})
      : LakeTable(mode, options) {
    EXPECT_OK(Connect()->Open(table, /*create=*/true));
  }
  // Without a table.
  explicit Lake(const std::string& name) : LakeTable(Mode::kMerge, {}) { table.name = name; }

  std::shared_ptr<LakeSink> NewSink(std::shared_ptr<ObjectStore> its_store,
                                    int compact_after) const final {
    Registry registry;
    registry.AddStore("memory",
                      [its_store](const std::string&, const AdapterOptions&) { return its_store; });
    const SinkOptions sink{.url = "iceberg:" + folder->path(),
                           .table = table.name,
                           .options = {{"warehouse", "memory://lake"},
                                       {"compact_after", std::to_string(compact_after)}}};
    return Checked(OpenIcebergSink(sink, registry, clock));
  }

  void Drop() const final {
    LakeTable::Drop();
    std::filesystem::remove(folder->path("catalog.db"));
  }

  std::string MetadataKey() const {
    Names keys = Keys("metadata/");
    std::erase_if(keys, [](const std::string& key) { return !key.ends_with(".metadata.json"); });
    return keys.back();
  }
  nlohmann::json Metadata() const { return nlohmann::json::parse(Text(MetadataKey())); }

  // As another engine would, for sinks that connect later.
  void Edit(const std::function<void(nlohmann::json&)>& edit) const {
    nlohmann::json metadata = Metadata();
    edit(metadata);
    store->Put(MetadataKey(), metadata.dump());
  }

  // A total from the current snapshot's summary.
  int64_t Total(const std::string& name) const {
    return std::stoll(
        Metadata()["snapshots"].back()["summary"]["total-" + name].get<std::string>());
  }

  std::shared_ptr<TempFolder> folder = std::make_shared<TempFolder>();
};

// For the tests that every format shares.
inline std::vector<std::function<Lake(MemoryStoreOptions)>> KindsOfLake() {
  return {[](MemoryStoreOptions store) { return Lake(Mode::kMerge, store); },
          [](MemoryStoreOptions store) { return Lake(Mode::kAppend, store); }};
}

}  // namespace partingest::testing
