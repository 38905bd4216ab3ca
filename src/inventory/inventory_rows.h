#pragma once

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "inventory/inventory_manifest.h"
#include "pipeline/parts.h"

namespace partingest {

// Takes a key from the bucket's root, decoded, and its ETag, which is empty if the report has none.
using InventoryVisitor =
    absl::FunctionRef<absl::Status(std::string_view key, std::string_view tag)>;

// Streams the current objects of a report: no earlier version and no delete marker. A file's MD5 is
// known only at its end, so believe nothing until this has returned OK. `store` fills every read.
absl::Status ReadInventoryRows(const PipelineParts& parts, ObjectStore& store,
                               const std::string& manifest_key, const InventoryManifest& manifest,
                               InventoryVisitor visit);

}  // namespace partingest
