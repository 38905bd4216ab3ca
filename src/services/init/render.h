#pragma once

#include <string>
#include <string_view>

#include "partingest/options.h"
#include "services/init/words.h"

namespace partingest {

// Of `options`, both write only the settings that a suggestion can have.
std::string RenderJson(const PipelineOptions& options);
std::string RenderCommented(const PipelineOptions& options, std::string_view summary,
                            const Doubts& doubts);

}  // namespace partingest
