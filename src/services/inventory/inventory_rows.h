#pragma once

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "model/inventory_keys.h"
#include "model/pipeline_spec.h"
#include "services/inventory/inventory_manifest.h"

namespace partingest {

// Streams the current objects of a report, by their keys from the bucket's root: no earlier version
// and no delete marker. A file's MD5 is known only at its end, so believe nothing until this has
// returned OK. `store` fills every read.
absl::Status ReadInventoryRows(const PipelineSpec& spec, ObjectStore& store,
                               const std::string& manifest_key, const InventoryManifest& manifest,
                               InventoryVisitor visit);

}  // namespace partingest
