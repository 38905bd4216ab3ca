#pragma once

#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace partingest {

// Takes a key, decoded, and its version, which is empty if the inventory has none.
using InventoryVisitor =
    absl::FunctionRef<absl::Status(std::string_view key, std::string_view version)>;

// Streams the keys of an inventory, below the source's root.
using InventoryKeys = absl::FunctionRef<absl::Status(InventoryVisitor)>;

}  // namespace partingest
