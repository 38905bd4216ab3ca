#pragma once

// Rows in memory, column by column, in the forms that a Batch has.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "absl/numeric/int128.h"
#include "partingest/batch.h"

namespace partingest::lake {

// One column of some rows. It borrows its memory. The default is all null.
struct Cells {
  static constexpr uint8_t kNull = 0;
  static constexpr uint8_t kValid = 1;
  static constexpr int64_t kZero = 0;

  static Cells Of(const ColumnView& view) { return {view, false}; }
  // `word` is the value, or the size of the text at `bytes`.
  static Cells Constant(const int64_t& word, const char* bytes = "") {
    return {{&kValid, &word, bytes}};
  }

  bool is_null(size_t row) const { return view.is_null(constant ? 0 : row); }
  int64_t integer(size_t row) const { return view.integer(constant ? 0 : row); }
  std::string_view text(size_t row) const { return view.text(constant ? 0 : row); }
  Value value(size_t row, const ColumnType& type) const {
    return view.value(constant ? 0 : row, type);
  }

  ColumnView view = {&kNull, &kZero, ""};
  // Every row is as the view's first.
  bool constant = true;
};

// An entry for each of FileSchema::columns.
using Chunk = std::span<const Cells>;

// Some rows of a chunk, in rising order.
struct Piece {
  Chunk chunk;
  std::span<const uint32_t> rows;
};

inline bool SameMemory(const ColumnView& a, const ColumnView& b) {
  return a.valid == b.valid && a.words == b.words && a.bytes == b.bytes;
}
inline bool SameMemory(const Cells& a, const Cells& b) {
  return a.constant == b.constant && SameMemory(a.view, b.view);
}

inline bool IsText(const ColumnType& type) {
  return type.kind == ColumnType::kString || type.kind == ColumnType::kDecimal ||
         type.kind == ColumnType::kJson;
}

// Between "-0.50" and -50.
absl::int128 Unscaled(std::string_view decimal);
void AppendDecimal(absl::int128 unscaled, int scale, std::string& out);

// The low `size` bytes, most significant first.
void AppendBigEndian(absl::uint128 value, int size, std::string& out);

// A key can be any bytes, and a table with text that is not UTF-8 is unreadable. In such text each
// byte outside ASCII becomes U+FFFD and two hexadecimal digits.
std::string ToStoredText(std::string_view bytes);
std::string_view FromStoredText(std::string_view stored, std::string& scratch);

}  // namespace partingest::lake
