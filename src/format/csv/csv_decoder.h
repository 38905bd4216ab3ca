#pragma once

#include <memory>

#include "partingest/decoder.h"
#include "partingest/options.h"

namespace partingest {

// Reads delimited text. What `records.csv` leaves open is detected in each file.
std::unique_ptr<Decoder> NewCsvDecoder(const PipelineOptions& options);

}  // namespace partingest
