#include "model/layout/key_filter.h"

#include <fnmatch.h>

#include <algorithm>
#include <utility>

#include "model/layout/ignored_keys.h"

namespace partingest {

bool MatchesAnyGlob(const std::vector<std::string>& globs, std::string_view key) {
  return std::ranges::any_of(globs, [&](const std::string& glob) {
    const std::string text(glob.find('/') == std::string::npos ? FileNameOf(key) : key);
    return fnmatch(glob.c_str(), text.c_str(), 0) == 0;
  });
}

KeyFilter::KeyFilter(Layout layout, const SourceOptions& source)
    : layout_(std::move(layout)),
      marker_(source.marker),
      manifest_(source.manifest),
      include_(source.include),
      exclude_(source.exclude) {}

KeyClass KeyFilter::Classify(std::string_view key) const {
  KeyClass result{.kind = KeyKind::kIgnored, .match = layout_.Match(key)};
  if (IsPlaceholder(key)) return result;
  const std::string_view name = FileNameOf(key);
  const bool is_manifest = IsManifestName(name);
  if (name == marker_ || is_manifest) {
    // A marker inside _temporary/ belongs to an attempt that has not committed.
    const std::string_view folder = key.substr(0, key.size() - name.size());
    if (!result.match || HasHiddenSegment(layout_.policy(), folder)) return result;
    if (name == marker_) result.kind = KeyKind::kMarker;
    result.manifest = is_manifest && folder.size() == result.match->length;
    return result;
  }
  const bool admitted =
      (include_.empty() || MatchesAnyGlob(include_, key)) && !MatchesAnyGlob(exclude_, key);
  if (admitted && !HasHiddenSegment(layout_.policy(), key) &&
      (result.match || !IsUnfinishedUpload(key))) {
    result.kind = result.match ? KeyKind::kData : KeyKind::kStray;
  }
  return result;
}

bool KeyFilter::IsManifestName(std::string_view name) const {
  const std::string_view wanted = manifest_;
  return wanted.starts_with('*') ? name.ends_with(wanted.substr(1)) : name == wanted;
}

bool KeyFilter::Included(std::string_view ending) const {
  return std::ranges::any_of(include_,
                             [&](const std::string& glob) { return glob.ends_with(ending); });
}

bool KeyFilter::IsUnfinishedUpload(std::string_view key) const {
  const std::string_view ending = UploadEnding(key);
  return !ending.empty() && !Included(ending);
}

std::string_view KeyFilter::DoubtfulEnding(std::string_view key) const {
  for (const std::string_view ending : {".part", ".tmp"}) {
    if (key.ends_with(ending) && !Included(ending)) return ending;
  }
  return {};
}

}  // namespace partingest
