#include "services/init/key_sample.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <string>
#include <utility>

#include "base/status.h"
#include "model/layout/ignored_keys.h"
#include "partingest/layout.h"
#include "services/init/key_dates.h"
#include "services/init/words.h"

namespace partingest {
namespace {

// Walks from the root to a leaf again and again, each time through the folders least trodden.
class KeySampler {
 public:
  KeySampler(ObjectStore& store, Layout flat) : store_(store), flat_(std::move(flat)) {}

  absl::StatusOr<KeySample> Run() {
    PARTINGEST_ASSIGN_OR_RETURN(ListPage first, List({}));
    const bool whole = first.next_page.empty();
    Keep(std::move(first.objects), whole ? SIZE_MAX : kKeysPerPage);
    while (!whole && lists_ < kMostSampleLists && !folders_[""].exhausted) {
      PARTINGEST_RETURN_IF_ERROR(Walk(""));
      ++walks_;
    }
    for (auto& [key, object] : objects_) sample_.objects.push_back(std::move(object));
    return std::move(sample_);
  }

 private:
  // One crowded folder must not outvote the others.
  static constexpr size_t kKeysPerPage = 48;
  static constexpr int kPagesPerFolder = 8;

  struct Folder {
    std::vector<std::string> children;
    int visits = 0;
    bool exhausted = false;
  };

  absl::StatusOr<ListPage> List(const ListRequest& request) {
    ++lists_;
    return store_.List(request);
  }

  bool IsVisible(const std::string& path) {
    if (path.find("_delta_log/") != std::string::npos) sample_.has_delta_log = true;
    return !HasHiddenSegment(flat_.policy(), path);
  }

  void Keep(std::vector<ObjectInfo> objects, size_t most) {
    std::erase_if(objects, [&](const ObjectInfo& object) {
      return !IsVisible(object.key) || IsPlaceholder(object.key) ||
             !UploadEnding(object.key).empty();
    });
    for (const ObjectInfo& object : Spread(std::move(objects), most)) {
      objects_.emplace(object.key, object);
    }
  }

  absl::Status Walk(const std::string& path) {
    Folder& folder = folders_[path];
    if (folder.visits++ == 0) PARTINGEST_RETURN_IF_ERROR(Open(path, folder));
    const std::string* child = NextChild(folder);
    if (child != nullptr && lists_ < kMostSampleLists) PARTINGEST_RETURN_IF_ERROR(Walk(*child));
    folder.exhausted = NextChild(folder) == nullptr;
    return absl::OkStatus();
  }

  // Ties go to the first child on the first walk, the last on the second, and then all over.
  const std::string* NextChild(const Folder& folder) {
    const size_t count = folder.children.size();
    const size_t start = walks_ < 2 ? walks_ * (count - 1) : walks_ * 7919 + count / 2;
    const std::string* best = nullptr;
    for (size_t i = 0; i < count; ++i) {
      const std::string& child = folder.children[(start + i) % count];
      const Folder& state = folders_[child];
      if (state.visits == 0) return &child;
      if (!state.exhausted && (best == nullptr || state.visits < folders_[*best].visits)) {
        best = &child;
      }
    }
    return best;
  }

  absl::Status Open(const std::string& path, Folder& folder) {
    ListRequest request{.prefix = path, .delimited = true};
    int full_pages = 0;
    while (full_pages < kPagesPerFolder && lists_ < kMostSampleLists) {
      PARTINGEST_ASSIGN_OR_RETURN(ListPage page, List(request));
      std::string last = page.objects.empty() ? "" : page.objects.back().key;
      if (!page.prefixes.empty()) last = std::max(last, page.prefixes.back());
      Keep(std::move(page.objects), kKeysPerPage);
      std::ranges::copy_if(page.prefixes, std::back_inserter(folder.children),
                           [&](const std::string& child) { return IsVisible(child); });
      if (page.next_page.empty()) break;
      request.page = std::move(page.next_page);
      if (last.empty()) continue;
      ++full_pages;
      // Under a date, more names tell nothing new.
      if (!FindDateFields(path, {}).empty()) break;
      if (store_.ListsInOrder()) SkipNamesLike(last, request);
    }
    return absl::OkStatus();
  }

  // After a page of "email_2026...", the next should show whether there is an "sms_2026...".
  static void SkipNamesLike(const std::string& last, ListRequest& request) {
    const std::vector<DateField> fields = FindDateFields(last, {});
    if (fields.empty() || fields.front().begin <= request.prefix.size()) return;
    request.start_after = last.substr(0, fields.front().begin) + ':';  // ':' follows '9'.
    request.page.clear();
  }

  ObjectStore& store_;
  const Layout flat_;
  std::map<std::string, Folder> folders_;
  std::map<std::string, ObjectInfo> objects_;
  KeySample sample_;
  int lists_ = 0;
  size_t walks_ = 0;
};

}  // namespace

absl::StatusOr<KeySample> SampleKeys(ObjectStore& store) {
  PARTINGEST_ASSIGN_OR_RETURN(Layout flat, Layout::Parse(""));
  return KeySampler(store, std::move(flat)).Run();
}

}  // namespace partingest
