#include "common/id_order.h"

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/status.h"

namespace partingest::internal {
namespace {

struct Place {
  // Eight bytes of the id, which settle most comparisons without a look at the batch.
  uint64_t prefix = 0;
  uint32_t batch = 0;
  uint32_t row = 0;
};

uint64_t EightBytes(std::string_view text, size_t start) {
  uint64_t bytes = 0;
  for (size_t i = start; i < start + 8; ++i) {
    bytes = bytes << 8 | (i < text.size() ? static_cast<uint8_t>(text[i]) : 0);
  }
  return bytes;
}

void SortById(std::span<const Batch> batches, std::span<Place> places) {
  if (places.empty()) return;
  const auto id = [&](const Place& place) { return batches[place.batch].id.text(place.row); };
  // What all ids start with, such as "evt_", tells none apart.
  std::string_view shared = id(places.front());
  for (const Place& place : places) {
    shared = {shared.begin(), std::ranges::mismatch(shared, id(place)).in1};
  }
  for (Place& place : places) place.prefix = EightBytes(id(place), shared.size());
  std::ranges::sort(places, [&](const Place& a, const Place& b) {
    return a.prefix != b.prefix ? a.prefix < b.prefix : id(a) < id(b);
  });
}

// Sorted rows lie all over their columns, and waiting for each cell in turn is slow. So a row's
// words are fetched well ahead, and then the text that they point to. GCC deletes a call that only
// prefetches, unless it has inlined it first.
constexpr size_t kWordsAhead = 4;
constexpr size_t kTextAhead = 2;

[[gnu::always_inline]] inline void PrefetchWords(const ColumnView& column, size_t row) {
  __builtin_prefetch(column.valid + row);
  __builtin_prefetch(column.words + row);
}

[[gnu::always_inline]] inline void PrefetchText(const ColumnView& column, size_t row) {
  if (column.is_null(row)) return;
  constexpr size_t kCacheLine = 64;
  const std::string_view text = column.text(row).substr(0, 4 * kCacheLine);
  for (size_t i = 0; i < text.size(); i += kCacheLine) __builtin_prefetch(&text[i]);
  if (!text.empty()) __builtin_prefetch(&text.back());
}

[[gnu::always_inline]] inline void PrefetchRows(const TableSpec& table,
                                                std::span<const Batch> batches,
                                                std::span<const Place> next) {
  if (next.size() <= kWordsAhead) return;
  const Batch& far = batches[next[kWordsAhead].batch];
  const size_t far_row = next[kWordsAhead].row;
  __builtin_prefetch(far.numbers + far_row);
  for (const ColumnView* column : {&far.id, &far.time, &far.rest}) PrefetchWords(*column, far_row);
  for (const ColumnView& column : far.columns) PrefetchWords(column, far_row);

  const Batch& near = batches[next[kTextAhead].batch];
  const size_t near_row = next[kTextAhead].row;
  PrefetchText(near.id, near_row);
  PrefetchText(near.rest, near_row);
  for (size_t c = 0; c < near.columns.size(); ++c) {
    if (IsText(table.columns[c].type.kind)) PrefetchText(near.columns[c], near_row);
  }
}

}  // namespace

absl::Status VisitInIdOrder(const TableSpec& table, std::span<const Batch> batches, size_t memory,
                            absl::FunctionRef<absl::Status(const Batch&, size_t row)> visit) {
  size_t rows = 0;
  for (const Batch& batch : batches) rows += batch.size;
  const size_t run_size = std::max<size_t>(memory / sizeof(Place), 1);
  std::vector<Place> run;
  run.reserve(std::min(rows, run_size));
  const auto flush = [&] {
    SortById(batches, run);
    for (size_t i = 0; i < run.size(); ++i) {
      PrefetchRows(table, batches, std::span(run).subspan(i));
      PARTINGEST_RETURN_IF_ERROR(visit(batches[run[i].batch], run[i].row));
    }
    run.clear();
    return absl::OkStatus();
  };
  for (size_t batch = 0; batch < batches.size(); ++batch) {
    for (size_t row = 0; row < batches[batch].size; ++row) {
      run.push_back({.batch = static_cast<uint32_t>(batch), .row = static_cast<uint32_t>(row)});
      if (run.size() == run_size) PARTINGEST_RETURN_IF_ERROR(flush());
    }
  }
  return flush();
}

}  // namespace partingest::internal
