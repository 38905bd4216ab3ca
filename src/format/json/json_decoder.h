#pragma once

#include <memory>

#include "partingest/decoder.h"
#include "partingest/options.h"

namespace partingest {

// Reads JSON lines, concatenated values, top-level arrays and arrays under `records.path`.
std::unique_ptr<Decoder> NewJsonDecoder(const PipelineOptions& options);

}  // namespace partingest
