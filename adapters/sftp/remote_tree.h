#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "common/folder_tree.h"
#include "connection.h"
#include "partingest/object_store.h"
#include "pool.h"
#include "settings.h"
#include "settling.h"

namespace partingest::sftp {

// The folders and files below a store's root.
class RemoteTree final : public internal::FolderTree {
 public:
  explicit RemoteTree(Settings settings) : settings_(std::move(settings)) {}

  absl::Status Scan(const std::string& folder, std::string_view prefix, AddEntry add) override;
  DescribeFile Describer() override;
  absl::StatusOr<std::string> IdentifyRoot() override;
  absl::StatusOr<std::string> Identify(const std::string& folder, std::string_view facts,
                                       const std::string& parent) override;
  // A folder takes four round trips, and `source.sweep` counts pages, so a page must stay cheap.
  int FoldersPerPage() const override { return 64; }

  // As in ObjectStore.
  absl::StatusOr<ObjectInfo> Stat(std::string key);
  absl::StatusOr<size_t> Read(const ObjectInfo& object, uint64_t offset, std::span<char> out);

 private:
  // As the server takes it: with no '/' at its end.
  std::string PathOf(std::string_view key) const;
  absl::StatusOr<Attributes> StatPath(std::string_view key);
  // One look at a file. Its version is marked unless it is final.
  absl::StatusOr<ObjectInfo> Look(std::string key);
  ObjectInfo ObjectOf(std::string key, const Attributes& file, Settling::Time asked);
  // Looks again, after a wait, at a file whose version is marked.
  absl::StatusOr<ObjectInfo> Settle(ObjectInfo object);
  absl::Status Named(const absl::Status& error, std::string_view operation,
                     std::string_view key) const;

  const Settings settings_;
  Pool pool_{settings_};
  Settling settling_{settings_.settle_time};
  std::mutex mutex_;
  std::string real_root_;
};

}  // namespace partingest::sftp
