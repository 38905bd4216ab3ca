#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/record_text.h"
#include "partingest/batch.h"

namespace partingest::internal {

// The values of one TypedField, for RecordWriter::AddColumns. Each stands for the JSON that
// RecordText makes of it.
struct FieldColumn {
  // In a column of numbers `bytes` stays empty, so a null reads as zero.
  void AddNull() { Add(0, std::ssize(bytes)); }
  void AddInteger(int64_t value) { Add(1, value); }
  void AddDouble(double value) { Add(1, std::bit_cast<int64_t>(value)); }
  void AddText(std::string_view text) {
    bytes.append(text);
    Add(1, std::ssize(bytes));
  }
  void Add(uint8_t is_valid, int64_t word) {
    valid.push_back(is_valid);
    words.push_back(word);
  }

  void Clear() {
    valid.clear();
    words.clear();
    bytes.clear();
  }

  ColumnView view() const {
    return {.valid = valid.data(), .words = words.data(), .bytes = bytes.data()};
  }

  std::vector<uint8_t> valid;
  std::vector<int64_t> words;
  std::string bytes;
};

// Rounded down. What overflows becomes a time that fits no column.
inline int64_t TicksToMicros(int64_t ticks, TimeUnit unit) {
  if (unit == TimeUnit::kNanos) return (ticks / 1000) - (ticks % 1000 < 0 ? 1 : 0);
  const int64_t factor = unit == TimeUnit::kMicros   ? 1
                         : unit == TimeUnit::kMillis ? 1000
                                                     : 1'000'000;
  int64_t micros = 0;
  return __builtin_mul_overflow(ticks, factor, &micros) ? INT64_MAX : micros;
}

// Whether a timestamp counts from 1970 in UTC. A local one is read in source.timezone.
inline bool CountsInUtc(bool is_instant, const PipelineOptions& options) {
  return is_instant || options.source.timezone == "UTC";
}

}  // namespace partingest::internal
