#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "conformance/decoded_object.h"
#include "conformance/test_macros.h"
#include "gmock/gmock.h"

namespace partingest::testing {

using KeyFields = std::vector<std::pair<std::string, std::string>>;

inline DecodedObject Decode(std::string_view bytes, PipelineOptions options = {},
                            size_t piece_size = SIZE_MAX, const KeyFields& key_fields = {},
                            const std::vector<Format>& formats = {}) {
  for (Column& column : options.records.columns) {
    if (column.from.empty() && column.from_key.empty()) column.from = column.name;
  }
  options.limits.temp_dir = ::testing::TempDir();
  DecodedObject object(options.records.columns);
  MemoryBytes stored(bytes, piece_size);
  const auto decoder = ObjectDecoder::Create(options, formats);
  object.counts = decoder.ok() ? (*decoder)->Decode(stored, key_fields, object) : decoder.status();
  return object;
}

// A word for each record in order: its id, else its `_rest`, or "!" for a reject. Or the error.
inline std::string Outcome(const DecodedObject& object) {
  if (!object.counts.ok()) return object.counts.status().ToString();
  std::vector<std::string> words(static_cast<size_t>(object.counts->records));
  for (const auto& row : object.rows)
    words.at(row.number - 1) = row.id == "NULL" ? row.rest : row.id;
  for (const auto& reject : object.rejects) words.at(reject.number - 1) = "!";
  std::string outcome;
  for (const std::string& word : words) outcome += (outcome.empty() ? "" : " ") + word;
  return outcome;
}

// The reason of the only reject.
inline std::string Reason(const DecodedObject& object) {
  return object.rejects.size() == 1 ? object.rejects[0].reason
                                    : "no one reject: " + Outcome(object);
}

// All its warnings, a line each.
inline std::string Warnings(const DecodedObject& object) {
  if (!object.counts.ok()) return object.counts.status().ToString();
  std::string lines;
  for (const std::string& warning : object.counts->warnings) lines += warning + "\n";
  return lines;
}

// The columns of each row between '|', and the rows between spaces. Then any rejects' reasons.
inline std::string Cells(const DecodedObject& object) {
  if (!object.counts.ok()) return object.counts.status().ToString();
  std::string text;
  for (const auto& row : object.rows) {
    for (const std::string& cell : row.columns) {
      text.append(&cell != row.columns.data() ? "|" : (text.empty() ? "" : " ")).append(cell);
    }
  }
  for (const auto& reject : object.rejects) text += " !" + reject.reason;
  return text;
}

inline PipelineOptions WithId() { return {.records = {.id = {"id"}}}; }

inline std::string Utf16(std::u16string_view text, bool little_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes.push_back(static_cast<char>(little_endian ? unit : unit >> 8));
    bytes.push_back(static_cast<char>(little_endian ? unit >> 8 : unit));
  }
  return bytes;
}

}  // namespace partingest::testing
