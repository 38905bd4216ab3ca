#pragma once

// For a store that cannot begin in the middle of a listing, or keys that do not sort by time.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "partingest/layout.h"

namespace partingest {

using PrefixOfPartition = absl::FunctionRef<std::optional<std::string>(const Partition&)>;

// Covers a range with the prefixes of whole years, months and days where most of one is wanted, and
// otherwise with those of single partitions. Nothing if that takes more than a thousand. The last
// two arguments are as for PrefixFinder::SpansOf.
std::optional<std::vector<std::string>> CoarsePrefixes(const Layout& layout,
                                                       PrefixOfPartition prefix_of,
                                                       const PartitionRange& range, double keys,
                                                       bool to_present);

// The longest start that two texts share, ending between two characters.
std::string CommonStart(std::string_view a, std::string_view b);

// Sorts prefixes, and drops each that starts with another.
void DropCovered(std::vector<std::string>& prefixes);

}  // namespace partingest
