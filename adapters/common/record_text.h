#pragma once

// How formats with richer types than JSON spell their values in it.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "partingest/decoder.h"

namespace partingest::internal {

// Ticks in a second.
enum class TimeUnit : int64_t {
  kSeconds = 1,
  kMillis = 1'000,
  kMicros = 1'000'000,
  kNanos = 1'000'000'000
};

// One record's JSON text, built a value at a time. It stops growing once the record is refused.
class RecordText {
 public:
  explicit RecordText(size_t record_size) : limit_(record_size) {}

  // `text` as a JSON string.
  static std::string Quote(std::string_view text);

  void Raw(std::string_view json) {
    if (Admit(json.size())) text_.append(json);
  }
  void Bool(bool value) { Raw(value ? "true" : "false"); }
  void Int(int64_t value);
  void Unsigned(uint64_t value);
  // The shortest text that reads back as the same value of the same width; but a whole number up to
  // 2^64 has all its digits.
  void Float(float value);
  void Double(double value);
  // A two's complement integer, most significant byte first, over 10 to the power of `scale`.
  void Decimal(std::string_view unscaled, int64_t scale);

  // Invalid UTF-8 passes through, for the RecordWriter to reject.
  void String(std::string_view text);
  void Binary(std::string_view bytes);
  // Of 16 bytes.
  void Uuid(std::string_view bytes);

  // Since 1970 or midnight. Six digits of fraction, or nine when they are needed.
  void Date(int64_t days);
  void TimeOfDay(int64_t ticks, TimeUnit unit);
  void Timestamp(int64_t ticks, TimeUnit unit, bool utc);

  // Whether `size` more bytes fit within limits.record_size. If not, the record is refused.
  bool Admit(uint64_t size) {
    if (!refused() && size > limit_ - text_.size()) RefuseForSize();
    return !refused();
  }
  bool refused() const { return !problem_.empty(); }
  // What was written so far, unless it is refused.
  std::optional<std::string_view> text() const {
    return refused() ? std::nullopt : std::optional<std::string_view>(text_);
  }
  // Of a lone number, or a lone string that needed no escape.
  std::string_view unquoted() const {
    const std::string_view all = text_;
    return all.starts_with('"') ? all.substr(1, all.size() - 2) : all;
  }

  // Adds the record, or its reject, to `out`, and starts the next.
  absl::Status Finish(RecordWriter& out);
  void Clear();

 private:
  void Refuse(std::string problem);
  void RefuseForSize();
  void Day(int64_t days);
  void Clock(int64_t nanos);

  size_t limit_;
  std::string text_;
  std::string problem_;
  std::string scratch_;
};

// The double that RecordText::Float's text reads as: 1.1 for 1.1F, which is not the nearest.
double FloatAsWritten(float value);

}  // namespace partingest::internal
