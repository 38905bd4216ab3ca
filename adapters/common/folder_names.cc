#include "common/folder_names.h"

#include <utility>

#include "base/status.h"
#include "common/folder_reader.h"

namespace partingest::internal {
namespace {

// In all folders together: some 30 MB.
constexpr size_t kMostNamesKept = 400'000;
// A network file system's times are another machine's, so they are not trusted for long.
constexpr auto kLongestTrust = std::chrono::minutes(1);

}  // namespace

absl::StatusOr<FolderNames::Names> FolderNames::Of(const std::string& folder) {
  const auto asked = std::chrono::steady_clock::now();
  std::unique_lock lock(mutex_);
  if (kept_ > kMostNamesKept) {
    entries_.clear();
    kept_ = 0;
  }
  std::shared_ptr<Entry>& slot = entries_[folder];
  if (slot == nullptr) slot = std::make_shared<Entry>();
  const std::shared_ptr<Entry> entry = slot;
  lock.unlock();

  const std::scoped_lock reading(entry->reading);
  if (entry->began > asked) return entry->names;
  const auto now = std::chrono::steady_clock::now();
  std::string stamp = tree_.Stamp(folder);
  if (!stamp.empty() && stamp == entry->stamp && now - entry->began < kLongestTrust) {
    return entry->names;
  }

  ++reads_;
  auto names = std::make_shared<std::vector<std::string>>();
  FolderReader reader(tree_, folder, "", "", 4 * FolderReader::kWindowBytes);
  while (names != nullptr) {
    PARTINGEST_ASSIGN_OR_RETURN(FolderEntry next, reader.Next());
    if (next.name.empty()) break;
    names->push_back(std::move(next).Packed());
    if (names->size() >= kMostNamesKept) names = nullptr;
  }
  entry->names = names;
  entry->stamp = std::move(stamp);
  entry->began = now;
  lock.lock();
  kept_ += 1 + (names == nullptr ? 0 : names->size());
  return names;
}

}  // namespace partingest::internal
