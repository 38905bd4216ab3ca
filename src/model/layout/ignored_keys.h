#pragma once

#include <string_view>

#include "partingest/layout.h"

namespace partingest {

// Whether the key only stands for a directory: it ends in '/' or in Hadoop's "_$folder$".
bool IsPlaceholder(std::string_view key);

// Whether a segment of `path` starts with '_' or '.' and holds no '=', as writers' temporary
// folders and sidecars do. A segment whose start the layout spells out is exempt; one that a
// wildcard matches is not.
bool HasHiddenSegment(const LayoutPolicy& layout, std::string_view path);

// The ending, such as ".filepart", by which a transfer program marks a file that it is still
// writing. Empty if the key has none.
std::string_view UploadEnding(std::string_view key);

// What follows the last '/'.
inline std::string_view FileNameOf(std::string_view key) { return key.substr(key.rfind('/') + 1); }

}  // namespace partingest
