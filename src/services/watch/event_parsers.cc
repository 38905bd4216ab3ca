#include "services/watch/event_parsers.h"

#include <optional>

#include "base/urls.h"

namespace partingest {

EventParser BundledEventParser(std::string_view url) {
  const std::string scheme = SchemeOf(url);
  const std::optional<BucketUrl> place = SplitBucketUrl(url, scheme);
  if (!place || place->bucket.empty()) return nullptr;
  if (scheme == "s3") return ParseS3Event;
  if (scheme == "gs") return ParseGcsEvent;
  if (scheme == "az") return ParseEventGridEvent;
  return nullptr;
}

}  // namespace partingest
