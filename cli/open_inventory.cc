#include "cli/open_inventory.h"

#include <filesystem>
#include <memory>
#include <system_error>

#include "base/file_url.h"
#include "base/status.h"

namespace partingest::cli {
namespace {

// A URL up to the '/' after its bucket, or nothing for a path.
std::string BucketUrlOf(const std::string& url) {
  const size_t slashes = url.find("://");
  if (slashes == std::string::npos || url.starts_with("file:")) return "";
  return url.substr(0, url.find('/', slashes + 3)) + '/';
}

}  // namespace

// The store is opened at its root, from which a manifest names its files.
absl::StatusOr<Inventory> OpenInventory(const Registry& registry, std::string url,
                                        const SourceOptions& source) {
  SourceOptions place{.url = BucketUrlOf(url)};
  if (place.url.empty()) {
    PARTINGEST_ASSIGN_OR_RETURN(url, internal::PathOfUrl(url, "--inventory"));
    std::error_code unused;
    url = std::filesystem::absolute(url, unused).lexically_normal().string();
    place.url = "/";
  } else if (source.url.starts_with(url.substr(0, url.find(':') + 1))) {
    place.options = source.options;
  }
  if (url.size() <= place.url.size() || url.ends_with('/')) {
    return absl::InvalidArgumentError("--inventory: want the URL of a report's manifest.json");
  }
  const absl::StatusOr<std::shared_ptr<ObjectStore>> store = registry.OpenStore(place);
  PARTINGEST_RETURN_IF_ERROR(internal::Annotate(store.status(), "--inventory"));
  return Inventory{.store = *store, .manifest_key = url.substr(place.url.size())};
}

}  // namespace partingest::cli
