#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "conformance/decoded_object.h"
#include "partingest/decoder.h"

namespace partingest {

// Each record of a file in `format`, as JSON or as "rejected: " and the reason.
inline absl::StatusOr<std::vector<std::string>> DecodeFile(const Format& format,
                                                           std::string_view file,
                                                           const Limits& limits = {}) {
  PipelineOptions options = {.records = {.format = format.name}, .limits = limits};
  if (limits.temp_dir.empty()) options.limits.temp_dir = std::filesystem::temp_directory_path();
  PARTINGEST_ASSIGN_OR_RETURN(const auto decoder, ObjectDecoder::Create(options, {&format, 1}));
  testing::MemoryBytes bytes(file);
  testing::DecodedObject object({});
  PARTINGEST_ASSIGN_OR_RETURN(const DecodeCounts counts, decoder->Decode(bytes, {}, object));
  std::vector<std::string> records(counts.records);
  for (const auto& row : object.rows) records[row.number - 1] = row.rest;
  for (const auto& reject : object.rejects)
    records[reject.number - 1] = "rejected: " + reject.reason;
  return records;
}

}  // namespace partingest
