#pragma once

#include <span>
#include <string>

#include "partingest/schema.h"
#include "services/init/record_sample.h"
#include "services/init/words.h"

namespace partingest {

// The field that identifies an event, or nothing. A wrong id merges distinct events, so it must be
// named like one, be in every sampled record, and repeat only where the whole record does.
std::string GuessId(const RecordSample& sample, Doubts& doubts);

// The field that holds the event's time in every sampled record, or nothing.
std::string GuessTime(const RecordSample& sample, std::span<const Column> columns, Doubts& doubts);

}  // namespace partingest
