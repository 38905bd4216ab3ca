#pragma once

#include <string>

#include "pipeline/parts.h"

namespace partingest {

// Pipeline::Dismiss.
absl::Status DismissFailure(const PipelineParts& parts, const std::string& key);

}  // namespace partingest
