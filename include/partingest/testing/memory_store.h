#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "partingest/object_store.h"

namespace partingest::testing {

// Awkward behaviour that the ObjectStore contract allows and that real stores show, to test
// against.
struct MemoryStoreOptions {
  // The most entries in a page, whatever the request asks for.
  int page_size = 1000;
  // A page with no entries comes before every other page.
  bool empty_pages = false;
  // Listings come in a fixed but arbitrary order, as from an S3 directory bucket.
  bool unordered = false;
  // The most bytes that one Read returns.
  size_t read_size = std::numeric_limits<size_t>::max();
};

// An ObjectStore in memory, with methods that let a test act as the producer. Thread-safe.
class MemoryStore final : public ObjectStore {
 public:
  MemoryStore() = default;
  explicit MemoryStore(MemoryStoreOptions options) : options_(options) {}

  // Creates or replaces an object. Like an ETag, the version is a hash of the content: writing A,
  // B and A again brings the first version back.
  ObjectInfo Put(std::string key, std::string data, absl::Time modified = absl::UnixEpoch());

  // These do nothing to a key that is absent. An archived object is listed, but cannot be read
  // until it is restored or replaced.
  void Remove(std::string_view key);
  void Archive(std::string_view key);
  void Restore(std::string_view key);
  // Gives the same bytes a new version, as `touch` does to a file.
  void Touch(std::string_view key, absl::Time modified);

  absl::StatusOr<ListPage> List(const ListRequest& request) override;
  bool ListsInOrder() const override { return !options_.unordered; }
  bool SeeksInListings() const override { return !options_.unordered; }
  absl::StatusOr<ObjectInfo> Stat(std::string_view key) override;
  absl::StatusOr<size_t> Read(const ObjectInfo& object, uint64_t offset,
                              std::span<char> out) override;
  absl::Status PutIfAbsent(std::string_view key, std::string_view data) override;
  absl::Status Delete(std::string_view key) override;

 private:
  struct Object {
    ObjectInfo info;
    std::string data;
    bool archived = false;
  };
  // A page's keys and prefixes, by their place in the listing. A prefix has no object.
  struct Entry {
    std::string_view name;
    const Object* object = nullptr;
  };
  using Entries = std::map<std::string, Entry>;

  Entries EntriesAfter(const ListRequest& request, std::string_view place, size_t count) const;

  const MemoryStoreOptions options_;
  std::mutex mutex_;
  std::map<std::string, Object, std::less<>> objects_;
};

}  // namespace partingest::testing
