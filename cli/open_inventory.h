#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "partingest/inventory.h"
#include "partingest/registry.h"

namespace partingest::cli {

// `url` is the URL or path of a report's manifest.json. A store with the scheme of `source` gets
// that source's options.
absl::StatusOr<Inventory> OpenInventory(const Registry& registry, std::string url,
                                        const SourceOptions& source);

}  // namespace partingest::cli
