#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "format/typing/cell.h"
#include "partingest/decoder.h"
#include "partingest/record_options.h"
#include "services/init/sampled_object.h"

namespace partingest {

// A value that is not null. Nested ones have no text, and long ones only their start.
struct SampledValue {
  size_t record = 0;
  Cell::Kind kind = Cell::kString;
  std::string text;
};

struct SampledField {
  // Dotted, unless `top_level`.
  std::string path;
  bool top_level = true;
  std::vector<SampledValue> values;
};

// The first records of some objects, by field.
struct RecordSample {
  size_t records() const { return content_hashes.size(); }

  // In order of first appearance.
  std::vector<SampledField> fields;
  // One for each record.
  std::vector<size_t> content_hashes;
  // For each object that was read, in order, how many records the sample had after it.
  std::vector<size_t> object_ends;
  std::set<std::string> formats;
  // The objects that gave records, and the names of each that has a header.
  size_t objects = 0;
  std::vector<std::vector<std::string>> headers;
  // Records that could not be made out, and why not the first.
  size_t rejects = 0;
  std::string first_reject;
  // The decoders' own.
  std::set<std::string> warnings;
  // For each object that was read to its end, how many of its last rows were rejects or totals; and
  // whether any of those were totals.
  std::vector<size_t> odd_last_rows;
  bool has_totals = false;
  // The files of archives and the sheets that have a header, by name.
  struct Member {
    std::vector<std::string> header;
    size_t records = 0;
  };
  std::map<std::string, Member> members;
  // Why objects could not be read, by key.
  std::map<std::string, std::string> failures;
};

// Reads each object from its start, as a run with `records` would. Only faults of the store are
// errors.
absl::StatusOr<RecordSample> SampleRecords(std::span<SampledObject> objects,
                                           const RecordOptions& records,
                                           std::span<const Format> formats);

// The start of the object's content, decompressed. Empty if it cannot be read.
absl::StatusOr<std::string> ReadContentHead(SampledObject& object);

}  // namespace partingest
