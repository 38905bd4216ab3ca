#include "model/layout/ignored_keys.h"

#include <algorithm>

#include "model/layout/template.h"

namespace partingest {

bool IsPlaceholder(std::string_view key) {
  return key.empty() || key.ends_with('/') || key.ends_with("_$folder$");
}

bool HasHiddenSegment(const Layout& layout, std::string_view path) {
  const Layout::Template& parsed = Layout::Template::Of(layout);
  for (size_t index = 0; !path.empty(); ++index) {
    const std::string_view segment = path.substr(0, path.find('/'));
    if ((path.front() == '_' || path.front() == '.') &&
        segment.find('=') == std::string_view::npos) {
      const std::string_view lead = index < parsed.segments() ? parsed.Lead(index) : "";
      if (lead.empty() || !path.starts_with(lead)) return true;
    }
    path.remove_prefix(std::min(segment.size() + 1, path.size()));
  }
  return false;
}

}  // namespace partingest
