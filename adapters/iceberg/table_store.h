#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "metadata.h"
#include "partingest/object_store.h"
#include "partingest/registry.h"

namespace partingest::iceberg {

// The store at a table's location, which only its catalog knows. Thread-safe.
class TableStore final : public ObjectStore {
 public:
  // `renew` asks the catalog for new credentials, and gives the `config` that holds them. It is
  // called when the store refuses a request, and may be empty.
  TableStore(Registry registry, AdapterOptions options, std::function<absl::StatusOr<Json>()> renew)
      : registry_(std::move(registry)), options_(std::move(options)), renew_(std::move(renew)) {}

  // Call it before any request. It does nothing if that is the location already.
  absl::Status MoveTo(const std::string& location, const Json& config);

  absl::StatusOr<ListPage> List(const ListRequest& request) override;
  absl::StatusOr<ObjectInfo> Stat(std::string_view key) override;
  absl::StatusOr<size_t> Read(const ObjectInfo& object, uint64_t offset,
                              std::span<char> out) override;
  absl::Status PutIfAbsent(std::string_view key, std::string_view data) override;
  absl::Status Delete(std::string_view key) override;

 private:
  // With `mutex_`.
  absl::Status Connect(const std::string& location, const Json& config);
  template <typename Request>
  auto Send(Request request);

  const Registry registry_;
  const AdapterOptions options_;
  const std::function<absl::StatusOr<Json>()> renew_;

  std::mutex mutex_;
  std::string location_;
  Json config_;
  std::shared_ptr<ObjectStore> store_;
};

}  // namespace partingest::iceberg
