#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "partingest/schema.h"

namespace partingest {

// One column of a batch. It does not own the memory that it points to. Use the accessor that fits
// the column's type (see Value). A null cell reads as zero or as empty text.
struct ColumnView {
  // Per row: 1 for a value, 0 for null.
  const uint8_t* valid = nullptr;
  // One word for each row. It holds the integer, or the bits of the double, or the offset in
  // `bytes` at which the row's text ends.
  const int64_t* words = nullptr;
  const char* bytes = nullptr;

  bool is_null(size_t row) const { return valid[row] == 0; }
  int64_t integer(size_t row) const { return words[row]; }
  double real(size_t row) const { return std::bit_cast<double>(words[row]); }
  std::string_view text(size_t row) const {
    const int64_t begin = row == 0 ? 0 : words[row - 1];
    return {bytes + begin, static_cast<size_t>(words[row] - begin)};
  }

  Value value(size_t row, const ColumnType& type) const;
};

// Some accepted records of one object, stored column by column, in the order of the file. It does
// not own the memory that it points to.
struct Batch {
  size_t size = 0;
  // Which of the change's objects they come from: an index into Change::objects.
  size_t object = 0;
  // Each record's number in its object, from 1.
  const int64_t* numbers = nullptr;
  ColumnView id;    // Text; null without RecordOptions::id.
  ColumnView time;  // A timestamp; null without RecordOptions::time.
  ColumnView rest;  // JSON.
  // The declared columns, in their order.
  std::span<const ColumnView> columns;
};

}  // namespace partingest
