#pragma once

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "partingest/record_options.h"
#include "services/init/record_sample.h"
#include "services/init/words.h"

namespace partingest {

using Sampler = absl::FunctionRef<absl::StatusOr<RecordSample>(const RecordOptions&)>;

// It comes before the search for a header, which a misread row can mislead.
absl::Status GuessEscape(Sampler take, RecordOptions& records, Doubts& doubts);

// Tries the settings for members, footers, short rows and lenient JSON, and keeps those
// under which the sample reads better. `sample` stays that of `records`.
absl::Status GuessDialect(Sampler take, RecordSample& sample, RecordOptions& records,
                          Doubts& doubts);

}  // namespace partingest
