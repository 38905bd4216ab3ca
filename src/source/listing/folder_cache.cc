#include "source/listing/folder_cache.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/status.h"
#include "source/wrappers/fault_judge.h"

namespace partingest {
namespace {

constexpr size_t kMostFoldersKept = 200'000;

absl::StatusOr<std::vector<std::string>> ListFolders(ObjectStore& store,
                                                     const std::string& prefix) {
  std::vector<std::string> folders;
  ListRequest request{.prefix = prefix, .delimited = true};
  do {
    PARTINGEST_ASSIGN_OR_RETURN(ListPage page, store.List(request));
    std::ranges::move(page.prefixes, std::back_inserter(folders));
    request.page = std::move(page.next_page);
  } while (!request.page.empty());
  std::sort(folders.begin(), folders.end());
  folders.erase(std::unique(folders.begin(), folders.end()), folders.end());
  return folders;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> FolderCache::List(const std::string& prefix) {
  std::unique_lock lock(mutex_);
  std::shared_ptr<Entry>& slot = entries_[prefix];
  if (slot == nullptr) slot = std::make_shared<Entry>();
  const std::shared_ptr<Entry> entry = slot;
  lock.unlock();

  const std::scoped_lock listing(entry->listing);
  if (entry->folders) return *entry->folders;
  absl::StatusOr<std::vector<std::string>> folders = ListFolders(store_, prefix);
  if (folders.ok() || IsLocalFault(folders.status())) entry->folders = folders;
  lock.lock();
  names_ += 1 + (folders.ok() ? folders->size() : 0);
  if (names_ > kMostFoldersKept) entries_.erase(prefix);
  return folders;
}

}  // namespace partingest
