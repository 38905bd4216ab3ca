#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace partingest {

// The name that `typed` is most likely a slip for, if any is close.
std::optional<std::string_view> NearestName(std::string_view typed,
                                            std::span<const std::string_view> names);

// `; did you mean "NAME"?`, or nothing.
std::string DidYouMean(std::string_view typed, std::span<const std::string_view> names);

}  // namespace partingest
