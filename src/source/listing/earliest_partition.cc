#include "source/listing/earliest_partition.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "model/layout/ignored_keys.h"
#include "model/layout/template.h"

namespace partingest {
namespace {

// A branch-and-bound search down the layout's segments: earliest folder first, and never into one
// whose date cannot beat the best key found.
class EarliestSearch {
 public:
  EarliestSearch(ObjectStore& store, FolderCache& folders, const Layout& layout)
      : store_(store), folders_(folders), layout_(layout), parsed_(Layout::Template::Of(layout)) {}

  // Searches below `folder`, which matches the segments before `segment` and gives `date`.
  absl::Status Descend(const std::string& folder, size_t segment, const DateParts& date) {
    const std::string prefix = folder + std::string(parsed_.Lead(segment));
    const bool is_folder = segment + 1 < parsed_.segments();
    if (is_folder && parsed_.Segment(segment).size() == 1) {
      return Descend(prefix, segment + 1, date);
    }
    if (is_folder && std::ranges::none_of(parsed_.Before(segment + 1), &LayoutToken::is_date)) {
      PARTINGEST_ASSIGN_OR_RETURN(const std::vector<std::string> found, folders_.List(prefix));
      return VisitFolders(found, segment);
    }
    return Scan({.prefix = prefix, .delimited = is_folder}, segment, date);
  }

  const std::optional<Partition>& best() const { return best_; }

 private:
  bool CanImprove(const DateParts& date) const { return !best_ || EarliestHour(date) < best_hour_; }

  absl::Status Scan(ListRequest request, size_t segment, const DateParts& date) {
    do {
      PARTINGEST_ASSIGN_OR_RETURN(ListPage page, store_.List(request));
      std::string last;
      if (request.delimited) {
        PARTINGEST_RETURN_IF_ERROR(VisitFolders(page.prefixes, segment));
        if (!page.prefixes.empty()) last = page.prefixes.back();
      } else {
        for (const ObjectInfo& object : page.objects) VisitKey(object.key);
      }
      if (page.next_page.empty()) break;
      if (!page.objects.empty()) last = std::max(last, page.objects.back().key);
      request.page = std::move(page.next_page);

      const std::optional<std::string> hopeless = HopelessPrefix(last, segment);
      if (!hopeless) continue;
      if (hopeless->size() <= request.prefix.size()) break;
      // '~' sorts after nearly every name, and what it leaves is listed as usual.
      if (std::string beyond = *hopeless + '~'; beyond > last) {
        request.start_after = std::move(beyond);
        request.page.clear();
      }
    } while (CanImprove(date));
    return absl::OkStatus();
  }

  absl::Status VisitFolders(const std::vector<std::string>& folders, size_t segment) {
    std::vector<std::pair<DateParts, const std::string*>> dated;
    for (const std::string& folder : folders) {
      DateParts date = kNoDate;
      if (MatchTokens(parsed_.Before(segment + 1), parsed_.zone, folder, date) &&
          !HasHiddenSegment(layout_, folder)) {
        dated.emplace_back(date, &folder);
      }
    }
    std::sort(dated.begin(), dated.end());
    for (const auto& [date, folder] : dated) {
      if (CanImprove(date)) PARTINGEST_RETURN_IF_ERROR(Descend(*folder, segment + 1, date));
    }
    return absl::OkStatus();
  }

  void VisitKey(std::string_view key) {
    std::optional<KeyMatch> match = layout_.Match(key);
    if (!match || IsPlaceholder(key) || HasHiddenSegment(layout_, key)) return;
    if (best_ && *best_ <= match->partition) return;
    best_ = std::move(match->partition);
    best_hour_ = parsed_.period == Period::kAll ? EarliestHour(kNoDate)
                                                : absl::ToCivilHour(best_->begin, parsed_.zone);
  }

  // The shortest prefix of `last`, the end of a page, under which nothing that is still to come can
  // beat the best key.
  std::optional<std::string> HopelessPrefix(const std::string& last, size_t segment) const {
    if (!store_.ListsInOrder()) return std::nullopt;
    size_t count = parsed_.segment_starts[segment];
    for (const LayoutToken& token : parsed_.Segment(segment)) {
      if (token.is_wildcard()) break;
      DateParts date = kNoDate;
      std::vector<size_t> starts;
      const std::optional<size_t> length =
          MatchTokens({parsed_.tokens.data(), ++count}, parsed_.zone, last, date, &starts);
      if (!length) break;
      if (CanImprove(date)) continue;
      // Padded values sort by size, so all the later ones are hopeless too.
      if (token.padded) return last.substr(0, starts.back());
      // So do epochs with one first digit, as 999993600 and 1000080000 show that others do not.
      if (token.is_epoch()) return last.substr(0, starts.back() + 1);
      // An unpadded value needs the literal after it, since "1" is also the start of "10".
      if (!token.is_date()) return last.substr(0, *length);
    }
    return std::nullopt;
  }

  ObjectStore& store_;
  FolderCache& folders_;
  const Layout& layout_;
  const Layout::Template& parsed_;
  std::optional<Partition> best_;
  absl::CivilHour best_hour_;
};

}  // namespace

absl::StatusOr<std::optional<Partition>> FindEarliestPartition(ObjectStore& store,
                                                               FolderCache& folders,
                                                               const Layout& layout) {
  EarliestSearch search(store, folders, layout);
  PARTINGEST_RETURN_IF_ERROR(search.Descend("", 0, kNoDate));
  return search.best();
}

}  // namespace partingest
