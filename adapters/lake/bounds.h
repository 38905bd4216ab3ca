#pragma once

#include <parquet/statistics.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "partingest/schema.h"

namespace partingest::lake {

// A number as the bounds of Parquet and Iceberg hold it.
template <typename T>
std::string PlainBytes(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// The least and greatest of a column's values, and its nulls. Wrong bounds would hide rows, so it
// gives none where readers differ: for NaN, JSON, decimals and booleans.
class Bounds {
 public:
  explicit Bounds(ColumnType::Kind kind) : kind_(kind) {}

  void AddNulls(int64_t count) { nulls_ += count; }

  // An integer, or the bits of a double.
  void Add(int64_t word) {
    if (kind_ == ColumnType::kDouble) word = FlipNegative(word);
    low_ = std::min(low_, word);
    high_ = std::max(high_, word);
  }

  void Add(std::string_view text) {
    if (kind_ != ColumnType::kString) return;
    // The first bytes mostly decide, and `low_` and `high_` hold those of the bounds.
    const int64_t start = StartOf(text);
    if (start > low_ && start < high_) return;
    text = text.substr(0, kLongestText + 1);
    if (low_ > high_ || text < low_text_) low_text_ = text;
    if (low_ > high_ || text > high_text_) high_text_ = text;
    low_ = std::min(low_, start);
    high_ = std::max(high_, start);
  }

  void Merge(const Bounds& other);

  // An integer, a count of days or microseconds, a double or a text.
  using End = std::variant<int64_t, double, std::string>;

  int64_t nulls() const { return nulls_; }
  parquet::EncodedStatistics ForParquet() const;
  // Longer text is cut, and still bounds the values. Times are of the years 1 to 9999.
  std::optional<std::pair<End, End>> Ends(size_t longest_text) const;

  static constexpr size_t kLongestText = 1024;

 private:
  // Between a double's bits and an integer that sorts as it does, with NaNs at both ends.
  static int64_t FlipNegative(int64_t word) {
    return word < 0 ? word ^ std::numeric_limits<int64_t>::max() : word;
  }
  // The first seven bytes, as a number that sorts as they do.
  static int64_t StartOf(std::string_view text) {
    uint64_t bytes = 0;
    if (text.size() >= sizeof bytes) {
      std::memcpy(&bytes, text.data(), sizeof bytes);
    } else {
      text.copy(reinterpret_cast<char*>(&bytes), text.size());
    }
    return static_cast<int64_t>(__builtin_bswap64(bytes) >> 8);
  }

  bool Known() const;
  std::pair<double, double> Reals() const;

  ColumnType::Kind kind_;
  int64_t nulls_ = 0;
  int64_t low_ = std::numeric_limits<int64_t>::max();
  int64_t high_ = std::numeric_limits<int64_t>::min();
  std::string low_text_;
  std::string high_text_;
};

}  // namespace partingest::lake
