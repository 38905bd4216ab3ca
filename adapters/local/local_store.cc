#include <algorithm>
#include <cerrno>
#include <deque>
#include <mutex>
#include <optional>
#include <utility>

#include "absl/time/clock.h"
#include "base/status.h"
#include "files.h"
#include "fmt/format.h"
#include "partingest/local.h"
#include "walk.h"

namespace partingest {
namespace local {
namespace {

// Walks that wait for their next page, so that a large folder is not scanned again for each one. A
// token also names the last entry returned, so a walk that was dropped only costs time.
class PausedWalks {
 public:
  // The entry after which `token` continues; empty for a first page.
  static std::string_view LastEntry(std::string_view token) {
    return token.substr(token.find(':') + 1);
  }

  // Returns the page token.
  std::string Pause(Walk walk) {
    const std::scoped_lock lock(mutex_);
    std::string token = fmt::format("{}:{}", ++serial_, walk.last());
    bytes_ += walk.bytes();
    walks_.emplace_back(token, std::move(walk));
    while (walks_.size() > kMaxWalks || (bytes_ > kMaxBytes && walks_.size() > 1)) {
      bytes_ -= walks_.front().second.bytes();
      walks_.pop_front();
    }
    return token;
  }

  std::optional<Walk> Resume(const std::string& token) {
    const std::scoped_lock lock(mutex_);
    const auto it = std::ranges::find(walks_, token, &std::pair<std::string, Walk>::first);
    if (it == walks_.end()) return std::nullopt;
    bytes_ -= it->second.bytes();
    Walk walk = std::move(it->second);
    walks_.erase(it);
    return walk;
  }

 private:
  static constexpr size_t kMaxWalks = 256;
  static constexpr size_t kMaxBytes = size_t{32} << 20;

  std::mutex mutex_;
  std::deque<std::pair<std::string, Walk>> walks_;
  size_t bytes_ = 0;
  // Does not start at zero, so that another store's token finds no walk here.
  int64_t serial_ = absl::GetCurrentTimeNanos();
};

class LocalStore final : public ObjectStore {
 public:
  explicit LocalStore(std::string root) : root_(std::move(root)) {
    if (root_.empty()) root_ = ".";
    if (!root_.ends_with('/')) root_ += '/';
  }

  absl::StatusOr<ListPage> List(const ListRequest& request) override {
    std::optional<Walk> walk = paused_.Resume(request.page);
    if (!walk) {
      PARTINGEST_ASSIGN_OR_RETURN(
          walk, Walk::Start(root_, request, PausedWalks::LastEntry(request.page), folders_));
    }
    PARTINGEST_ASSIGN_OR_RETURN(ListPage page, walk->NextPage(std::max(1, request.max_entries)));
    if (walk->has_more()) page.next_page = paused_.Pause(*std::move(walk));
    return page;
  }

  absl::StatusOr<ObjectInfo> Stat(std::string_view key) override {
    if (!IsPlainPath(key)) return BadKey(absl::StatusCode::kNotFound, "stat", key);
    return StatFile(root_, std::string(key));
  }

  absl::StatusOr<size_t> Read(const ObjectInfo& object, uint64_t offset,
                              std::span<char> out) override {
    if (!IsPlainPath(object.key)) return BadKey(absl::StatusCode::kNotFound, "read", object.key);
    return ReadFile(root_ + object.key, object.version, offset, out);
  }

  absl::Status PutIfAbsent(std::string_view key, std::string_view data) override {
    if (!IsPlainPath(key)) return BadKey(absl::StatusCode::kInvalidArgument, "write", key);
    return CreateFile(root_ + std::string(key), data);
  }

  absl::Status Delete(std::string_view key) override {
    if (!IsPlainPath(key)) return BadKey(absl::StatusCode::kInvalidArgument, "delete", key);
    return DeleteFile(root_ + std::string(key));
  }

 private:
  absl::Status BadKey(absl::StatusCode code, std::string_view operation,
                      std::string_view key) const {
    return {code, fmt::format("{} \"{}\": not the path of a file below {}", operation, key, root_)};
  }

  std::string root_;
  PausedWalks paused_;
  FolderNames folders_;
};

}  // namespace
}  // namespace local

std::shared_ptr<ObjectStore> NewLocalStore(std::string root) {
  return std::make_shared<local::LocalStore>(std::move(root));
}

}  // namespace partingest
