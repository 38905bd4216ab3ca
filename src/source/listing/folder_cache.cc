#include "source/listing/folder_cache.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/status.h"

namespace partingest {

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

absl::StatusOr<std::vector<std::string>> FolderCache::List(const std::string& prefix) {
  Entry& entry = EntryOf(prefix);
  const std::scoped_lock lock(entry.listing);
  if (!entry.folders) {
    PARTINGEST_ASSIGN_OR_RETURN(entry.folders, ListFolders(store_, prefix));
  }
  return *entry.folders;
}

FolderCache::Entry& FolderCache::EntryOf(const std::string& prefix) {
  const std::scoped_lock lock(mutex_);
  return entries_[prefix];
}

}  // namespace partingest
