#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "partingest/batch.h"

namespace partingest {

inline bool HoldsText(const ColumnType& type) {
  return type.kind == ColumnType::kString || type.kind == ColumnType::kDecimal ||
         type.kind == ColumnType::kJson;
}

// Owns the memory behind a ColumnView, and keeps it from one batch to the next.
class ColumnBuilder {
 public:
  // In a column of numbers `bytes_` stays empty, so a null reads as zero.
  void AddNull() { Add(0, static_cast<int64_t>(bytes_.size())); }
  void AddInteger(int64_t value) { Add(1, value); }
  void AddReal(double value) { Add(1, std::bit_cast<int64_t>(value)); }
  void AddText(std::string_view text) {
    bytes_.append(text);
    Add(1, static_cast<int64_t>(bytes_.size()));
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

  void Clear() {
    valid_.clear();
    words_.clear();
    bytes_.clear();
  }

  // Lasts until the next change.
  ColumnView view() const {
    return {.valid = valid_.data(), .words = words_.data(), .bytes = bytes_.data()};
  }

 private:
  void Add(uint8_t valid, int64_t word) {
    valid_.push_back(valid);
    words_.push_back(word);
  }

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
