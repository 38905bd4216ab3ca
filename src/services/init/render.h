#pragma once

#include <string>
#include <string_view>

#include "partingest/options.h"
#include "services/init/words.h"

namespace partingest {

// A file that stands alone, what several share, or the rest of one of those.
enum class FilePart { kWhole, kBase, kExtending };

// Of `options`, both write only the settings that a suggestion can have.
std::string RenderJson(const PipelineOptions& options, FilePart part);
std::string RenderCommented(const PipelineOptions& options, FilePart part, std::string_view summary,
                            const Doubts& doubts);

}  // namespace partingest
