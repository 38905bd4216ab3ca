#include "column_encoder.h"

#include <arrow/buffer.h>
#include <arrow/type.h>
#include <parquet/column_page.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <type_traits>

#include "absl/hash/hash.h"
#include "snappy.h"

namespace partingest::lake {
namespace {

static_assert(std::endian::native == std::endian::little, "Parquet's values are little-endian");

constexpr size_t kPageBytes = 128 << 10;
constexpr size_t kPageRows = 32 << 10;
constexpr size_t kDictionaryBytes = 256 << 10;
constexpr size_t kDictionaryEntries = 24 << 10;
// A reader's batch of rows would hold many copies of a longer one.
constexpr size_t kLongestEntry = 4096;
// Compression is tried on this much of one page in so many.
constexpr size_t kTrialBytes = 16 << 10;
constexpr int kPagesPerTrial = 8;

int WidthOf(const ColumnType& type) {
  if (type.kind == ColumnType::kDecimal) return arrow::DecimalType::DecimalSize(type.precision);
  if (IsText(type)) return 0;
  return type.kind == ColumnType::kDate ? 4 : 8;
}

size_t SlotHash(int64_t word) {
  const uint64_t mixed = static_cast<uint64_t>(word) * 0x9e3779b97f4a7c15;
  return ((mixed ^ (mixed >> 32)) * 0x9e3779b97f4a7c15) >> 40;
}
size_t SlotHash(std::string_view text) { return absl::Hash<std::string_view>()(text); }

void AppendVarint(size_t value, std::string& out) {
  for (; value >= 0x80; value >>= 7) out.push_back(static_cast<char>(value | 0x80));
  out.push_back(static_cast<char>(value));
}

// `width` bits each, the lowest first, padded to whole groups of eight values.
template <typename T>
void AppendPacked(std::span<const T> values, int width, std::string& out) {
  const size_t start = out.size();
  const size_t size = (values.size() + 7) / 8 * width;
  out.resize(start + size + sizeof(uint64_t));
  char* next = &out[start];
  uint64_t bits = 0;
  int held = 0;
  for (const T value : values) {
    bits |= uint64_t{value} << held;
    held += width;
    if (held < 32) continue;
    std::memcpy(next, &bits, 4);
    next += 4;
    bits >>= 32;
    held -= 32;
  }
  std::memcpy(next, &bits, 4);
  out.resize(start + size);
}

// Parquet's hybrid of runs and packed groups.
template <typename T>
void AppendRuns(std::span<const T> values, int width, std::string& out) {
  constexpr size_t kShortestRun = 24;
  size_t written = 0;
  const auto pack_until = [&](size_t end) {
    if (end == written) return;
    AppendVarint(((end - written + 7) / 8 * 2) + 1, out);
    AppendPacked(values.subspan(written, end - written), width, out);
  };
  for (size_t start = 0; start + kShortestRun <= values.size();) {
    size_t end = start + 1;
    if (values[start + kShortestRun - 1] == values[start]) {
      while (end < values.size() && values[end] == values[start]) ++end;
    }
    if (end - start < kShortestRun) {
      start += 16;
      continue;
    }
    pack_until(start);
    AppendVarint((end - start) * 2, out);
    out.append(reinterpret_cast<const char*>(&values[start]), (width + 7) / 8);
    written = start = end;
  }
  pack_until(values.size());
}

std::string Snappy(std::string_view bytes) {
  const auto room =
      std::make_unique_for_overwrite<char[]>(snappy::MaxCompressedLength(bytes.size()));
  size_t size = 0;
  snappy::RawCompress(bytes.data(), bytes.size(), room.get(), &size);
  return {room.get(), size};
}

std::shared_ptr<arrow::Buffer> Borrow(std::string_view bytes) {
  return std::make_shared<arrow::Buffer>(bytes);
}

}  // namespace

parquet::schema::NodePtr ParquetNode(const Column& column, int field_id) {
  using parquet::LogicalType;
  const auto node = [&](const std::shared_ptr<const LogicalType>& logical,
                        parquet::Type::type physical, int length = -1) {
    return parquet::schema::PrimitiveNode::Make(column.name, parquet::Repetition::OPTIONAL, logical,
                                                physical, length, field_id);
  };
  switch (column.type.kind) {
    case ColumnType::kInt64:
      return node(LogicalType::None(), parquet::Type::INT64);
    case ColumnType::kDouble:
      return node(LogicalType::None(), parquet::Type::DOUBLE);
    case ColumnType::kDecimal:
      return node(LogicalType::Decimal(column.type.precision, column.type.scale),
                  parquet::Type::FIXED_LEN_BYTE_ARRAY, WidthOf(column.type));
    case ColumnType::kBool:
      return node(LogicalType::None(), parquet::Type::BOOLEAN);
    case ColumnType::kTimestamp:
      return node(LogicalType::Timestamp(true, LogicalType::TimeUnit::MICROS),
                  parquet::Type::INT64);
    case ColumnType::kDate:
      return node(LogicalType::Date(), parquet::Type::INT32);
    case ColumnType::kString:
    case ColumnType::kJson:
      break;
  }
  return node(LogicalType::String(), parquet::Type::BYTE_ARRAY);
}

ColumnEncoder::ColumnEncoder(const ColumnType& type)
    : type_(type),
      width_(WidthOf(type)),
      bounds_(type.kind),
      indexed_(type.kind != ColumnType::kBool),
      slots_(16) {}

template <typename T>
T ColumnEncoder::Entry(size_t index) const {
  const int64_t entry = entries_[index];
  if constexpr (std::is_same_v<T, int64_t>) {
    return entry;
  } else {
    return {dictionary_.data() + (entry >> 32), static_cast<uint32_t>(entry)};
  }
}

template <typename T>
void ColumnEncoder::GrowSlots() {
  slots_.assign(slots_.size() * 4, 0);
  const size_t mask = slots_.size() - 1;
  for (size_t i = 0; i < entries_.size(); ++i) {
    size_t slot = SlotHash(Entry<T>(i)) & mask;
    while (slots_[slot] != 0) slot = (slot + 1) & mask;
    slots_[slot] = static_cast<uint16_t>(i + 1);
  }
}

template <typename T>
uint16_t ColumnEncoder::IndexOf(T value) {
  const size_t mask = slots_.size() - 1;
  size_t slot = SlotHash(value) & mask;
  for (; slots_[slot] != 0; slot = (slot + 1) & mask) {
    if (Entry<T>(slots_[slot] - 1) == value) return slots_[slot] - 1;
  }
  bounds_.Add(value);
  if constexpr (std::is_same_v<T, int64_t>) {
    dictionary_.append(reinterpret_cast<const char*>(&value), width_);
    entries_.push_back(value);
  } else {
    const auto length = static_cast<uint32_t>(value.size());
    if (width_ == 0) dictionary_.append(reinterpret_cast<const char*>(&length), sizeof length);
    dictionary_.append(value);
    entries_.push_back(((std::ssize(dictionary_) - std::ssize(value)) << 32) | std::ssize(value));
    has_long_entry_ |= value.size() > kLongestEntry;
  }
  slots_[slot] = static_cast<uint16_t>(entries_.size());
  if (entries_.size() * 5 > slots_.size() * 2) GrowSlots<T>();
  return static_cast<uint16_t>(entries_.size() - 1);
}

template <typename Get>
void ColumnEncoder::AddPlain(std::span<const uint32_t> rows, Get value) {
  constexpr bool kWords = std::is_same_v<decltype(value(0)), int64_t>;
  const size_t width = width_;
  size_t size = rows.size() * (width == 0 ? sizeof(uint32_t) : width);
  if constexpr (!kWords) {
    if (width == 0) {
      for (const uint32_t row : rows) size += value(row).size();
    }
  }
  const size_t start = plain_.size();
  plain_.resize(start + size + sizeof(int64_t));
  char* next = &plain_[start];
  for (const uint32_t row : rows) {
    const auto one = value(row);
    bounds_.Add(one);
    if constexpr (kWords) {
      std::memcpy(next, &one, sizeof one);
      next += width;
    } else {
      const auto length = static_cast<uint32_t>(one.size());
      std::memcpy(next, &length, sizeof length);
      if (width == 0) next += sizeof length;
      next = std::copy(one.begin(), one.end(), next);
    }
  }
  plain_.resize(start + size);
}

template <typename Get>
void ColumnEncoder::AddValues(const Cells& cells, std::span<const uint32_t> rows, Get value) {
  if (cells.constant && indexed_) {
    indexes_.resize(indexes_.size() + rows.size(), IndexOf(value(0)));
  } else if (indexed_) {
    const size_t start = indexes_.size();
    indexes_.resize(start + rows.size());
    uint16_t* next = &indexes_[start];
    for (const uint32_t row : rows) *next++ = IndexOf(value(row));
  } else {
    AddPlain(rows, [&](size_t row) { return value(cells.constant ? 0 : row); });
  }
}

void ColumnEncoder::Add(const Cells& cells, std::span<const uint32_t> rows) {
  const ColumnView view = cells.view;
  const size_t start = levels_.size();
  std::array<uint32_t, kSlice> present;
  if (cells.constant) {
    levels_.resize(start + rows.size(), view.valid[0]);
    if (view.is_null(0)) nulls_ += std::exchange(rows, {}).size();
  } else {
    levels_.resize(start + rows.size());
    uint8_t* level = &levels_[start];
    size_t count = 0;
    for (const uint32_t row : rows) {
      present[count] = row;
      count += * level++ = view.valid[row];
    }
    nulls_ += rows.size() - count;
    rows = {present.data(), count};
  }

  if (rows.empty()) {
    // Nulls have levels alone.
  } else if (type_.kind == ColumnType::kBool) {
    for (const uint32_t row : rows) indexes_.push_back(cells.integer(row) != 0 ? 1 : 0);
  } else if (type_.kind == ColumnType::kDecimal) {
    std::string bytes;
    AddValues(cells, rows, [&](size_t row) {
      bytes.clear();
      AppendBigEndian(static_cast<absl::uint128>(Unscaled(view.text(row))), width_, bytes);
      return std::string_view(bytes);
    });
  } else if (IsText(type_)) {
    AddValues(cells, rows, [view](size_t row) { return view.text(row); });
  } else {
    AddValues(cells, rows, [view](size_t row) { return view.integer(row); });
  }

  const bool full = indexed_ && !DictionaryPays();
  if (full || levels_.size() >= kPageRows || plain_.size() >= kPageBytes) EndPage();
  if (full) {
    indexed_ = false;
    slots_ = std::vector<uint16_t>();
    indexes_ = std::vector<uint16_t>();
  }
}

bool ColumnEncoder::DictionaryPays() const {
  if (has_long_entry_ || dictionary_.size() > kDictionaryBytes ||
      entries_.size() > kDictionaryEntries) {
    return false;
  }
  // With so few repeats in the first rows it would overflow later, unless they merely count up.
  const bool scattered = pages_.empty() &&
                         indexes_.size() >= (IsText(type_) ? kSlice / 2 : 2 * kSlice) &&
                         entries_.size() * 50 > indexes_.size() * 49;
  if (!scattered) return true;
  const uint64_t span = static_cast<uint64_t>(entries_.back()) - entries_.front();
  return !IsText(type_) && span < kDictionaryEntries;
}

// Random ids and times are the slowest to compress, and gain the least.
bool ColumnEncoder::CompressionPays() {
  if (plain_.size() <= kTrialBytes) return true;
  if (pages_until_trial_-- == 0) {
    pages_until_trial_ = kPagesPerTrial - 1;
    // Long values repeat each other further apart than a short trial sees.
    const size_t size = std::max(kTrialBytes, 64 * plain_.size() / levels_.size());
    const std::string_view trial = std::string_view(plain_).substr(0, size);
    compresses_ = Snappy(trial).size() <= trial.size() * 5 / 6;
  }
  return compresses_;
}

std::string ColumnEncoder::Compress(std::string head) {
  if (CompressionPays()) return Snappy(head.append(plain_));
  // A snappy stream of one literal, whose length less one takes four bytes.
  const size_t size = head.size() + plain_.size();
  const auto last = static_cast<uint32_t>(size - 1);
  std::string out;
  out.reserve(size + 10);
  AppendVarint(size, out);
  out.push_back('\xfc');
  out.append(reinterpret_cast<const char*>(&last), sizeof last).append(head).append(plain_);
  return out;
}

void ColumnEncoder::EndPage() {
  if (levels_.empty()) return;
  std::string page(sizeof(uint32_t), '\0');
  if (nulls_ == 0 || nulls_ == levels_.size()) {
    AppendVarint(levels_.size() * 2, page);
    page.push_back(nulls_ == 0 ? 1 : 0);
  } else {
    AppendRuns<uint8_t>(levels_, 1, page);
  }
  const auto level_bytes = static_cast<uint32_t>(page.size() - sizeof(uint32_t));
  std::memcpy(page.data(), &level_bytes, sizeof level_bytes);

  if (indexed_) {
    const auto width = static_cast<int>(std::bit_width(std::max<size_t>(entries_.size(), 2) - 1));
    page.push_back(static_cast<char>(width));
    AppendRuns<uint16_t>(indexes_, width, page);
  } else if (type_.kind == ColumnType::kBool) {
    AppendPacked<uint16_t>(indexes_, 1, page);
  }

  const int64_t size = std::ssize(page) + std::ssize(plain_);
  pages_.emplace_back(Compress(std::move(page)), size, static_cast<int32_t>(levels_.size()),
                      indexed_);
  page_bytes_ += pages_.back().compressed.size();

  bounds_.AddNulls(static_cast<int64_t>(std::exchange(nulls_, 0)));
  levels_.clear();
  indexes_.clear();
  plain_.clear();
}

size_t ColumnEncoder::memory() const {
  return sizeof *this + page_bytes_ + dictionary_.capacity() + plain_.capacity() +
         levels_.capacity() + (entries_.capacity() * sizeof(int64_t)) +
         ((slots_.capacity() + indexes_.capacity()) * sizeof(uint16_t));
}

void ColumnEncoder::WriteTo(parquet::PageWriter& pages) {
  using parquet::Encoding;
  EndPage();
  if (indexed_ && entries_.empty()) {
    // All is null. Not every reader takes an empty dictionary.
    entries_.push_back(0);
    dictionary_.assign(width_ == 0 ? sizeof(uint32_t) : width_, '\0');
  }
  if (has_dictionary()) {
    pages.WriteDictionaryPage(
        {Borrow(dictionary_), static_cast<int32_t>(entries_.size()), Encoding::PLAIN});
  }
  for (Page& page : pages_) {
    const std::string bytes = std::move(page.compressed);
    pages.WriteDataPage(parquet::DataPageV1(
        Borrow(bytes), page.rows, page.indexed ? Encoding::RLE_DICTIONARY : Encoding::PLAIN,
        Encoding::RLE, Encoding::RLE, page.size));
  }
}

}  // namespace partingest::lake
