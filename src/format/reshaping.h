#pragma once

// The steps that make other records of those that a decoder gives.

#include <memory>

#include "format/batch_writer.h"

namespace partingest {

// Unpacks documents for `from_document` and runs RecordOptions::transform, before `writer`. Null if
// the settings ask for neither. Both arguments outlive it.
std::unique_ptr<RecordWriter> NewReshaper(const PipelineOptions& options, BatchWriter& writer);

}  // namespace partingest
