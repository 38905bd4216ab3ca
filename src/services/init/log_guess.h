#pragma once

#include <string_view>

#include "partingest/record_options.h"
#include "services/init/words.h"

namespace partingest {

// Sets `csv` if `head` starts a well-known log that has no header row: that of a load balancer, of
// S3 access, or one with a "#Fields:" line, as CloudFront writes. Returns whether it did.
bool TakeAsKnownLog(std::string_view head, CsvOptions& csv, Doubts& doubts);

}  // namespace partingest
