#pragma once

// What follows from the settings that filter, omit and hash.

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "partingest/options.h"

namespace partingest {

// The paths that `omit` names or a column hashes: of the record, or of the document around it.
std::vector<std::string> HiddenPaths(const RecordOptions& records, bool of_document = false);

// Whether `path` is `above` or lies below it.
inline bool IsAtOrBelow(std::string_view path, std::string_view above) {
  return path.starts_with(above) && (path.size() == above.size() || path[above.size()] == '.');
}

inline std::string_view FirstStep(std::string_view path) { return path.substr(0, path.find('.')); }

// Whether a step of a path can pick an element of an array, as in "tags.0".
inline bool IsArrayIndex(std::string_view step) {
  return !step.empty() && step.find_first_not_of("0123456789") == std::string_view::npos;
}

// Whether `name` in records.id stands for this column, and not for a field.
inline bool GivesIdPart(const Column& column, std::string_view name) {
  const bool hashed = column.hash != Column::kPlain;
  return (column.name == name && (column.from.empty() || hashed)) ||
         (hashed && column.from == name);
}

// Whether rejects keep no raw text, and no message quotes a value.
bool HidesValues(const RecordOptions& records);

// Whether a column reads the document, so that the array at `path` is unpacked after decoding.
bool ReadsDocuments(const RecordOptions& records);

// Stands for `hash_key` wherever something is stored. Empty without one.
std::string KeyCheck(const RecordOptions& records);

// The part of ResolveOptions for these settings. Columns and the mode are resolved already.
absl::Status ResolveShaping(PipelineOptions& options);

}  // namespace partingest
