#include "common/folder_lister.h"

#include <algorithm>
#include <string_view>

#include "base/status.h"
#include "fmt/format.h"

namespace partingest::internal {
namespace {

constexpr size_t kMostPausedWalks = 256;
constexpr size_t kMostPausedBytes = size_t{32} << 20;

}  // namespace

absl::StatusOr<ListPage> FolderLister::List(const ListRequest& request) {
  std::optional<FolderWalk> walk = Resume(request.page);
  if (!walk) {
    const std::string_view last = std::string_view(request.page).substr(request.page.find(':') + 1);
    PARTINGEST_ASSIGN_OR_RETURN(walk, FolderWalk::Start(tree_, request, last, folders_));
  }
  PARTINGEST_ASSIGN_OR_RETURN(ListPage page, walk->NextPage(std::max(1, request.max_entries)));
  if (walk->has_more()) page.next_page = Pause(*std::move(walk));
  return page;
}

std::string FolderLister::Pause(FolderWalk walk) {
  const std::scoped_lock lock(mutex_);
  std::string token = fmt::format("{}:{}", ++serial_, walk.last());
  paused_bytes_ += walk.bytes();
  paused_.emplace_back(token, std::move(walk));
  while (paused_.size() > kMostPausedWalks ||
         (paused_bytes_ > kMostPausedBytes && paused_.size() > 1)) {
    paused_bytes_ -= paused_.front().second.bytes();
    paused_.pop_front();
  }
  return token;
}

std::optional<FolderWalk> FolderLister::Resume(const std::string& token) {
  const std::scoped_lock lock(mutex_);
  const auto it = std::ranges::find(paused_, token, &std::pair<std::string, FolderWalk>::first);
  if (it == paused_.end()) return std::nullopt;
  paused_bytes_ -= it->second.bytes();
  FolderWalk walk = std::move(it->second);
  paused_.erase(it);
  return walk;
}

}  // namespace partingest::internal
