#include "source/listing/prefix_finder.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "model/layout/ignored_keys.h"
#include "model/layout/template.h"
#include "source/listing/earliest_partition.h"
#include "source/listing/folder_cache.h"

namespace partingest {

class PrefixFinder::Impl {
 public:
  Impl(ObjectStore& store, Layout layout)
      : store_(store),
        layout_(std::move(layout)),
        parsed_(Layout::Template::Of(layout_)),
        cache_(store) {}

  // The prefixes of one partition or, given null, of them all.
  absl::StatusOr<std::vector<std::string>> Expand(const Partition* partition) {
    const size_t last = LastUsefulSegment(partition != nullptr);
    std::vector<std::string> prefixes = {""};
    for (size_t segment = 0;; ++segment) {
      const LayoutTokens tokens = parsed_.Segment(segment);
      std::string known;
      size_t count = 0;
      for (; count < tokens.size(); ++count) {
        if (tokens[count].is_wildcard() || (tokens[count].is_date() && partition == nullptr)) break;
        known += partition == nullptr ? tokens[count].text
                                      : Spell(tokens[count], parsed_.zone, *partition);
      }
      for (std::string& prefix : prefixes) prefix += known;
      const bool whole = count == tokens.size();
      if (segment + 1 == parsed_.segments() || (!whole && segment >= last)) break;
      if (!whole) {
        PARTINGEST_ASSIGN_OR_RETURN(prefixes, FoldersUnder(prefixes, segment, partition));
      }
    }
    return prefixes;
  }

  absl::StatusOr<std::optional<Partition>> FindEarliest() {
    return FindEarliestPartition(store_, cache_, layout_);
  }

 private:
  // The last segment that narrows a listing enough to pay for expanding the wildcards before it:
  // one that adds to the date, or a literal one.
  size_t LastUsefulSegment(bool has_date) const {
    size_t last = 0;
    for (size_t segment = 0; segment < parsed_.segments(); ++segment) {
      const LayoutTokens tokens = parsed_.Segment(segment);
      if (!has_date && std::ranges::any_of(tokens, &LayoutToken::is_date)) break;
      const auto wildcard = std::ranges::find_if(tokens, &LayoutToken::is_wildcard);
      const bool dated = std::ranges::any_of(tokens.begin(), wildcard, &LayoutToken::is_date);
      if (dated || (!tokens.empty() && wildcard == tokens.end())) last = segment;
    }
    return last;
  }

  // The folders that start with one of `prefixes`, match the layout through `segment` and can hold
  // keys of the partition. Sorted prefixes give sorted folders.
  absl::StatusOr<std::vector<std::string>> FoldersUnder(const std::vector<std::string>& prefixes,
                                                        size_t segment,
                                                        const Partition* partition) {
    // What lies under a whole date is asked for once, and would only fill the cache.
    const bool shared =
        partition == nullptr || DateDepth(parsed_.Before(segment)) < DateDepth(parsed_.tokens);
    const DateParts wanted = PartsOf(partition);
    std::vector<std::string> matching;
    for (const std::string& prefix : prefixes) {
      PARTINGEST_ASSIGN_OR_RETURN(std::vector<std::string> folders,
                                  shared ? cache_.List(prefix) : ListFolders(store_, prefix));
      for (std::string& folder : folders) {
        DateParts date = wanted;
        if (MatchTokens(parsed_.Before(segment + 1), parsed_.zone, folder, date) &&
            !HasHiddenSegment(layout_, folder)) {
          matching.push_back(std::move(folder));
        }
      }
    }
    return matching;
  }

  DateParts PartsOf(const Partition* partition) const {
    if (partition == nullptr || parsed_.period == Period::kAll) return kNoDate;
    const absl::CivilHour hour = absl::ToCivilHour(partition->begin, parsed_.zone);
    return {static_cast<int>(hour.year()), hour.month(), hour.day(), hour.hour()};
  }

  ObjectStore& store_;
  const Layout layout_;
  const Layout::Template& parsed_;
  FolderCache cache_;
};

PrefixFinder::PrefixFinder(ObjectStore& store, Layout layout)
    : impl_(std::make_unique<Impl>(store, std::move(layout))) {}

PrefixFinder::~PrefixFinder() = default;

absl::StatusOr<std::vector<std::string>> PrefixFinder::PrefixesOf(const Partition& partition) {
  return impl_->Expand(&partition);
}

absl::StatusOr<std::vector<std::string>> PrefixFinder::AllPrefixes() {
  return impl_->Expand(nullptr);
}

absl::StatusOr<std::optional<Partition>> PrefixFinder::FindEarliest() {
  return impl_->FindEarliest();
}

}  // namespace partingest
