#include "model/layout/ignored_keys.h"

#include <algorithm>

namespace partingest {

bool IsPlaceholder(std::string_view key) {
  return key.empty() || key.ends_with('/') || key.ends_with("_$folder$");
}

std::string_view UploadEnding(std::string_view key) {
  for (const std::string_view ending :
       {".filepart", ".partial", ".crdownload", ".inprogress", "._COPYING_"}) {
    if (key.ends_with(ending)) return ending;
  }
  return {};
}

bool HasHiddenSegment(const LayoutPolicy& layout, std::string_view path) {
  for (size_t index = 0; !path.empty(); ++index) {
    const std::string_view segment = path.substr(0, path.find('/'));
    if ((path.front() == '_' || path.front() == '.') &&
        segment.find('=') == std::string_view::npos && !layout.SpellsName(index, path)) {
      return true;
    }
    path.remove_prefix(std::min(segment.size() + 1, path.size()));
  }
  return false;
}

}  // namespace partingest
