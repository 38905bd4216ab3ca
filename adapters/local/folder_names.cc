#include "folder_names.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <utility>

#include "absl/time/clock.h"
#include "base/status.h"
#include "folder_reader.h"

namespace partingest::local {
namespace {

// In all folders together: some 30 MB.
constexpr size_t kMostNamesKept = 400'000;
// A network file system's times are another machine's, so they are not trusted for long.
constexpr absl::Duration kLongestTrust = absl::Minutes(1);

}  // namespace

absl::StatusOr<FolderNames::Names> FolderNames::Of(const std::string& path) {
  std::unique_lock lock(mutex_);
  if (kept_ > kMostNamesKept) {
    entries_.clear();
    kept_ = 0;
  }
  std::shared_ptr<Entry>& slot = entries_[path];
  if (slot == nullptr) slot = std::make_shared<Entry>();
  const std::shared_ptr<Entry> entry = slot;
  lock.unlock();

  const std::scoped_lock reading(entry->reading);
  const absl::Time now = absl::Now();
  // Opening it makes a network file system ask its server.
  const int folder = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return nullptr;
  struct stat status{};
  const int failed = fstat(folder, &status);
  close(folder);
  if (failed != 0) return nullptr;
  const absl::Time changed = absl::TimeFromTimespec(status.st_ctim);
  if (now < entry->trusted_until && entry->inode == status.st_ino && entry->changed == changed)
    return entry->names;

  ++reads_;
  auto names = std::make_shared<std::vector<std::string>>();
  FolderReader reader(path, "", "", 4 * FolderReader::kWindowBytes);
  while (names != nullptr) {
    PARTINGEST_ASSIGN_OR_RETURN(std::string name, reader.Next());
    if (name.empty()) break;
    names->push_back(std::move(name));
    if (names->size() >= kMostNamesKept) names = nullptr;
  }
  entry->names = names;
  entry->inode = status.st_ino;
  entry->changed = changed;
  // A second change within one tick of the file system's clock would leave no trace.
  const absl::Duration tick =
      status.st_ctim.tv_nsec == 0 ? absl::Seconds(2) : absl::Milliseconds(50);
  entry->trusted_until = now - changed > tick ? now + kLongestTrust : absl::InfinitePast();
  lock.lock();
  kept_ += 1 + (names == nullptr ? 0 : names->size());
  return names;
}

}  // namespace partingest::local
