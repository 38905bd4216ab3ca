#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/short_text.h"
#include "partingest/batch.h"

namespace partingest {

inline bool HoldsText(const ColumnType& type) {
  return type.kind == ColumnType::kString || type.kind == ColumnType::kDecimal ||
         type.kind == ColumnType::kJson;
}

// Owns the memory behind a ColumnView, and keeps it from one batch to the next.
class ColumnBuilder {
 public:
  // A column of numbers has no text, so a null reads as zero.
  void AddNull() { Add(0, static_cast<int64_t>(text_size_)); }
  void AddInteger(int64_t value) { Add(1, value); }
  void AddReal(double value) { Add(1, std::bit_cast<int64_t>(value)); }
  void AddText(std::string_view text) {
    AppendBytes(text);
    Add(1, static_cast<int64_t>(text_size_));
  }

  void AddValue(const Value& value) {
    if (const auto* text = std::get_if<std::string_view>(&value)) {
      AddText(*text);
    } else if (const auto* integer = std::get_if<int64_t>(&value)) {
      AddInteger(*integer);
    } else if (const auto* real = std::get_if<double>(&value)) {
      AddReal(*real);
    } else if (const auto* flag = std::get_if<bool>(&value)) {
      AddInteger(*flag ? 1 : 0);
    } else {
      AddNull();
    }
  }

  // Rows `begin` to `end` of another column, whose `words` are those of text if `text`.
  void AddRows(const ColumnView& from, size_t begin, size_t end, bool text) {
    if (begin == end) return;
    if (rows_ + (end - begin) > words_.size()) GrowRows(end - begin);
    const int64_t start = !text || begin == 0 ? 0 : from.words[begin - 1];
    const int64_t shift = static_cast<int64_t>(text_size_) - start;
    std::copy(from.valid + begin, from.valid + end, valid_.data() + rows_);
    std::transform(from.words + begin, from.words + end, words_.data() + rows_,
                   [shift](int64_t word) { return word + shift; });
    rows_ += end - begin;
    if (text) AppendBytes({from.bytes + start, from.bytes + from.words[end - 1]});
  }

  size_t text_size() const { return text_size_; }

  void Clear() { rows_ = text_size_ = 0; }

  // Lasts until the next change.
  ColumnView view() const {
    return {.valid = valid_.data(), .words = words_.data(), .bytes = bytes_.data()};
  }

 private:
  void Add(uint8_t valid, int64_t word) {
    const size_t row = rows_;
    if (row >= words_.size()) GrowRows(1);
    rows_ = row + 1;
    words_[row] = word;
    valid_[row] = valid;
  }

  void AppendBytes(std::string_view text) {
    const size_t start = text_size_;
    if (start + text.size() > bytes_.size()) GrowText(text.size());
    text_size_ = start + text.size();
    CopyText(text, bytes_.data() + start);
  }

  [[gnu::noinline]] void GrowRows(size_t more) {
    words_.resize(rows_ + (rows_ / 2) + more);
    valid_.resize(words_.size());
  }
  [[gnu::noinline]] void GrowText(size_t more) {
    bytes_.resize(text_size_ + (text_size_ / 2) + more);
  }

  // The vectors and the string have room beyond these.
  size_t rows_ = 0;
  size_t text_size_ = 0;
  std::vector<uint8_t> valid_;
  std::vector<int64_t> words_;
  std::string bytes_;
};

// Owns the memory behind a Batch. For each row, add one entry to every member.
struct BatchBuilder {
  explicit BatchBuilder(size_t declared_columns) : columns(declared_columns) {}

  // Lasts until the next change.
  Batch View() {
    views.clear();
    for (const ColumnBuilder& column : columns) views.push_back(column.view());
    return {.size = numbers.size(),
            .numbers = numbers.data(),
            .id = id.view(),
            .time = time.view(),
            .rest = rest.view(),
            .columns = views};
  }

  void Clear() {
    numbers.clear();
    id.Clear();
    time.Clear();
    rest.Clear();
    for (ColumnBuilder& column : columns) column.Clear();
  }

  std::vector<int64_t> numbers;
  ColumnBuilder id;
  ColumnBuilder time;
  ColumnBuilder rest;
  std::vector<ColumnBuilder> columns;
  std::vector<ColumnView> views;  // View's own.
};

}  // namespace partingest
