#pragma once

// Guesses at the settings that decide how content splits into records and fields.

#include <span>
#include <string>

#include "partingest/record_options.h"
#include "services/init/record_sample.h"
#include "services/init/words.h"

namespace partingest {

// Sets `path`, and the CSV settings that a run does not detect by itself, from the starts of some
// objects' content.
void GuessFraming(std::span<const std::string> heads, RecordOptions& records, Doubts& doubts);

// Each sets what a sample of CSV shows, and returns whether it must therefore be taken again.
bool GuessMissingHeader(const RecordSample& sample, CsvOptions& csv, Doubts& doubts);
bool GuessNullTokens(const RecordSample& sample, CsvOptions& csv, Doubts& doubts);

// Sets `decimal_comma` or `thousands`.
void GuessNumberSpelling(const RecordSample& sample, CsvOptions& csv);

}  // namespace partingest
