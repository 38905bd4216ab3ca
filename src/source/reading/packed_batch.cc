#include "source/reading/packed_batch.h"

#include <array>
#include <cstring>

#include "base/packing.h"
#include "model/batch_builder.h"

// The block is the batch's size, a Form for each column, the record numbers, validity with every
// row set, and then each column's words, validity and text as far as its form needs them. The
// columns are the id, the time, the rest and the declared ones. Every part is padded to words.

namespace partingest {
namespace {

enum Form : char {
  kWhole,
  kNoNulls,
  kAllNull,
  // Declaring the id's or the time's field as a column is usual.
  kSameAsId,
  kSameAsTime,
};

constexpr size_t kOwnColumns = 3;
// The words and validity of every kAllNull column.
constexpr std::array<int64_t, 4096> kZeros = {};

size_t Padded(size_t size) { return (size + 7) / 8 * 8; }

bool IsTextColumn(const TableSpec& table, size_t index) {
  return index < kOwnColumns ? index != 1 : HoldsText(table.columns[index - kOwnColumns].type);
}

size_t TextBytes(const int64_t* words, size_t rows, bool text) {
  return text ? static_cast<size_t>(words[rows - 1]) : 0;
}

bool SameCells(const ColumnView& a, const ColumnView& b, size_t rows, bool text) {
  const size_t bytes = TextBytes(a.words, rows, text);
  return a.words[rows - 1] == b.words[rows - 1] && std::memcmp(a.words, b.words, 8 * rows) == 0 &&
         std::memcmp(a.valid, b.valid, rows) == 0 &&
         std::string_view(a.bytes, bytes) == std::string_view(b.bytes, bytes);
}

}  // namespace

std::string PackBatch(const Batch& batch, const TableSpec& table,
                      absl::FunctionRef<std::string(size_t)> new_buffer) {
  const size_t rows = batch.size;
  const size_t count = kOwnColumns + batch.columns.size();
  const auto column_at = [&](size_t i) -> const ColumnView& {
    if (i >= kOwnColumns) return batch.columns[i - kOwnColumns];
    return *std::array{&batch.id, &batch.time, &batch.rest}[i];
  };

  std::string forms(Padded(count), kWhole);
  size_t size = 8 + forms.size() + (8 * rows) + Padded(rows);
  for (size_t i = 0; i < count; ++i) {
    const ColumnView& column = column_at(i);
    const bool text = IsTextColumn(table, i);
    if (i >= kOwnColumns && SameCells(column, text ? batch.id : batch.time, rows, text)) {
      forms[i] = text ? kSameAsId : kSameAsTime;
      continue;
    }
    if (rows <= kZeros.size() && std::memchr(column.valid, 1, rows) == nullptr) {
      forms[i] = kAllNull;
      continue;
    }
    if (std::memchr(column.valid, 0, rows) == nullptr) forms[i] = kNoNulls;
    size += Padded(((forms[i] == kWhole ? 9 : 8) * rows) + TextBytes(column.words, rows, text));
  }

  std::string packed = new_buffer(size);
  PackInteger(static_cast<int64_t>(rows), packed);
  packed.append(forms).append(reinterpret_cast<const char*>(batch.numbers), 8 * rows);
  packed.append(Padded(rows), 1);
  for (size_t i = 0; i < count; ++i) {
    if (forms[i] != kWhole && forms[i] != kNoNulls) continue;
    const ColumnView& column = column_at(i);
    packed.append(reinterpret_cast<const char*>(column.words), 8 * rows);
    if (forms[i] == kWhole) packed.append(reinterpret_cast<const char*>(column.valid), rows);
    packed.append(column.bytes, TextBytes(column.words, rows, IsTextColumn(table, i)));
    packed.resize(Padded(packed.size()));
  }
  return packed;
}

Batch UnpackBatch(std::string_view packed, const TableSpec& table,
                  std::vector<ColumnView>& columns) {
  const auto rows = static_cast<size_t>(UnpackInteger(packed));
  const char* const forms = packed.data();
  const char* next = forms + Padded(kOwnColumns + table.columns.size());
  Batch batch{.size = rows, .numbers = reinterpret_cast<const int64_t*>(next)};
  const char* const all_valid = next + (8 * rows);
  next = all_valid + Padded(rows);
  const auto take_column = [&](size_t i) {
    if (forms[i] == kSameAsId) return batch.id;
    if (forms[i] == kSameAsTime) return batch.time;
    if (forms[i] == kAllNull) {
      return ColumnView{reinterpret_cast<const uint8_t*>(kZeros.data()), kZeros.data(), ""};
    }
    const bool whole = forms[i] == kWhole;
    const size_t fixed = (whole ? 9 : 8) * rows;
    const ColumnView column{
        .valid = reinterpret_cast<const uint8_t*>(whole ? next + (8 * rows) : all_valid),
        .words = reinterpret_cast<const int64_t*>(next),
        .bytes = next + fixed};
    next += Padded(fixed + TextBytes(column.words, rows, IsTextColumn(table, i)));
    return column;
  };
  batch.id = take_column(0);
  batch.time = take_column(1);
  batch.rest = take_column(2);
  columns.reserve(table.columns.size());
  for (size_t i = 0; i < table.columns.size(); ++i) columns.push_back(take_column(kOwnColumns + i));
  batch.columns = columns;
  return batch;
}

}  // namespace partingest
