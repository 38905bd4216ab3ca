#include <string>

#include "base/file_url.h"
#include "base/status.h"
#include "fmt/format.h"
#include "partingest/local.h"
#include "partingest/registry.h"

namespace partingest {
namespace {

absl::StatusOr<std::shared_ptr<ObjectStore>> OpenLocalStore(const std::string& url,
                                                            const AdapterOptions& options) {
  if (!options.empty()) {
    return absl::InvalidArgumentError(
        fmt::format("source.options.{}: a local folder takes no options", options.begin()->first));
  }
  PARTINGEST_ASSIGN_OR_RETURN(std::string path, internal::PathOfUrl(url, "source.url"));
  if (path.empty() || path.find('\0') != path.npos) {
    return absl::InvalidArgumentError("source.url: the path is empty or holds a NUL");
  }
  return NewLocalStore(std::move(path));
}

}  // namespace

void RegisterLocal(Registry& registry) { registry.AddStore("file", OpenLocalStore); }

}  // namespace partingest
