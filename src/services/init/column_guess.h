#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "partingest/schema.h"
#include "services/init/record_sample.h"
#include "services/init/words.h"

namespace partingest {

struct TypeGuess {
  ColumnType type;
  // For times that need one.
  std::string format;
  // Text that would be times, if only the day and the month could be told apart.
  std::optional<std::string> undecided_format;
};

// The narrowest type that holds every sampled value without changing it.
TypeGuess GuessType(const SampledField& field, const CsvOptions& csv);

// A column for each field that has values, with nested objects flattened, then one for each of
// `key_fields`.
std::vector<Column> GuessColumns(const RecordSample& sample,
                                 std::span<const std::string> key_fields, const CsvOptions& csv,
                                 Doubts& doubts);

}  // namespace partingest
