#include "bounds.h"

#include <bit>
#include <cmath>

#include "base/event_day.h"

namespace partingest::lake {
namespace {

using internal::Day;

// Of years 1 to 9999, less the last millisecond, which cannot be rounded up.
constexpr int64_t kFirstMicros = -62'135'596'800'000'000;
constexpr int64_t kLastMicros = 253'402'300'799'999'000;

// The whole characters within `size` bytes.
std::string TextFloor(const std::string& text, size_t size) {
  while (size > 0 && size < text.size() && (text[size] & 0xc0) == 0x80) --size;
  return text.substr(0, size);
}

// UTF-8 of at most `size` bytes that is no less than `text`, if it finds any.
std::optional<std::string> TextCeiling(const std::string& text, size_t size) {
  if (text.size() <= size) return text;
  for (std::string start = TextFloor(text, size); !start.empty();
       start = TextFloor(start, start.size() - 1)) {
    // A character's last byte can grow, unless it is the greatest of its kind.
    if (start.back() == '\x7f' || start.back() == '\xbf') continue;
    ++start.back();
    return start;
  }
  return std::nullopt;
}

}  // namespace

void Bounds::Merge(const Bounds& other) {
  nulls_ += other.nulls_;
  if (other.low_ > other.high_) return;
  Add(other.low_text_);
  Add(other.high_text_);
  low_ = std::min(low_, other.low_);
  high_ = std::max(high_, other.high_);
}

std::pair<double, double> Bounds::Reals() const {
  const auto low = std::bit_cast<double>(FlipNegative(low_));
  const auto high = std::bit_cast<double>(FlipNegative(high_));
  return {low == 0 ? -0.0 : low, high == 0 ? 0.0 : high};
}

bool Bounds::Known() const {
  if (low_ > high_) return false;
  if (kind_ == ColumnType::kDouble) {
    return std::isfinite(Reals().first) && std::isfinite(Reals().second);
  }
  if (kind_ == ColumnType::kTimestamp) return low_ >= kFirstMicros && high_ <= kLastMicros;
  if (kind_ == ColumnType::kDate) {
    return low_ >= internal::DayOfMicros(kFirstMicros) &&
           high_ <= internal::DayOfMicros(kLastMicros);
  }
  return kind_ == ColumnType::kInt64 || kind_ == ColumnType::kString;
}

parquet::EncodedStatistics Bounds::ForParquet() const {
  parquet::EncodedStatistics statistics;
  statistics.set_null_count(nulls_);
  if (!Known() || std::max(low_text_.size(), high_text_.size()) > kLongestText) return statistics;
  statistics.set_is_signed(kind_ != ColumnType::kString);
  if (kind_ == ColumnType::kString) {
    statistics.set_min(low_text_).set_max(high_text_);
  } else if (kind_ == ColumnType::kDouble) {
    statistics.set_min(PlainBytes(Reals().first)).set_max(PlainBytes(Reals().second));
  } else if (kind_ == ColumnType::kDate) {
    statistics.set_min(PlainBytes(static_cast<Day>(low_)))
        .set_max(PlainBytes(static_cast<Day>(high_)));
  } else {
    statistics.set_min(PlainBytes(low_)).set_max(PlainBytes(high_));
  }
  return statistics;
}

std::optional<std::pair<Bounds::End, Bounds::End>> Bounds::Ends(size_t longest_text) const {
  if (!Known()) return std::nullopt;
  if (kind_ == ColumnType::kDouble) return Reals();
  if (kind_ != ColumnType::kString) return std::pair(low_, high_);
  const std::optional<std::string> high = TextCeiling(high_text_, longest_text);
  if (!high) return std::nullopt;
  return std::pair(TextFloor(low_text_, longest_text), *high);
}

}  // namespace partingest::lake
