#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <utility>

#include "absl/time/time.h"
#include "partingest/object_store.h"

namespace partingest::testing {

// Computes each key from its place in the listing, and so holds none. All objects are empty. It may
// be changed only between runs.
class SyntheticStore final : public ObjectStore {
 public:
  // `name` ascends.
  void Reset(int64_t count, std::function<std::string(int64_t)> name) {
    count_ = count;
    name_ = std::move(name);
  }
  void Overwrite(const std::string& key) { ++overwrites_[key]; }

  absl::StatusOr<ListPage> List(const ListRequest& request) override {
    std::this_thread::sleep_for(absl::ToChronoMicroseconds(latency));
    int64_t place = request.page.empty()
                        ? Find(std::max(request.prefix, request.start_after + '\0'))
                        : std::stoll(request.page);
    ListPage page;
    for (int entries = 0; place < count_; ++entries) {
      std::string key = name_(place);
      if (!key.starts_with(request.prefix)) break;
      if (entries == request.max_entries) {
        page.next_page = std::to_string(place);
        break;
      }
      const size_t slash = request.delimited ? key.find('/', request.prefix.size()) : key.npos;
      if (slash == key.npos) {
        page.objects.push_back(InfoOf(std::move(key)));
        ++place;
      } else {
        page.prefixes.push_back(key.substr(0, slash + 1));
        place = Find(page.prefixes.back() + '\xff');
      }
    }
    return page;
  }

  bool SeeksInListings() const override { return seeks; }
  absl::StatusOr<ObjectInfo> Stat(std::string_view key) override {
    const int64_t place = Find(std::string(key));
    if (place == count_ || name_(place) != key) return absl::NotFoundError("no such key");
    return InfoOf(std::string(key));
  }
  absl::StatusOr<size_t> Read(const ObjectInfo& /*object*/, uint64_t /*offset*/,
                              std::span<char> /*out*/) override {
    return absl::UnimplementedError("its objects are empty");
  }

  absl::Duration latency;
  bool seeks = true;

 private:
  ObjectInfo InfoOf(std::string key) const {
    const auto found = overwrites_.find(key);
    return {.key = std::move(key),
            .version = std::to_string(found == overwrites_.end() ? 0 : found->second)};
  }

  // The first place whose key is not below `text`.
  int64_t Find(const std::string& text) const {
    int64_t low = 0;
    for (int64_t high = count_; low < high;) {
      const int64_t middle = low + (high - low) / 2;
      if (name_(middle) < text) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  int64_t count_ = 0;
  std::function<std::string(int64_t)> name_;
  std::map<std::string, int> overwrites_;
};

}  // namespace partingest::testing
