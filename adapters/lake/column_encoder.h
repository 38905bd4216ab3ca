#pragma once

#include <parquet/column_writer.h>
#include <parquet/schema.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "bounds.h"
#include "cells.h"

namespace partingest::lake {

// `field_id` is -1 for none.
parquet::schema::NodePtr ParquetNode(const Column& column, int field_id);

// One column of one row group, as compressed pages: dictionary indexes until the dictionary is
// full, and plain values from there on.
//
// The Parquet library frames the pages and writes the metadata. Its own column writer would hash
// and compare every value, even of the six columns that are constant for each source object.
class ColumnEncoder {
 public:
  // The most rows in one call of Add.
  static constexpr size_t kSlice = 1024;

  explicit ColumnEncoder(const ColumnType& type);

  void Add(const Cells& cells, std::span<const uint32_t> rows);

  // What it holds, in bytes.
  size_t memory() const;

  // Compresses what it holds of a page. A copy made afterwards need not do that again.
  void EndPage();

  // Call it last. It leaves `pages` to be closed.
  void WriteTo(parquet::PageWriter& pages);
  const Bounds& bounds() const { return bounds_; }
  bool has_dictionary() const { return !entries_.empty(); }
  bool fell_back() const { return has_dictionary() && !indexed_; }

 private:
  struct Page {
    std::string compressed;
    int64_t size = 0;
    int32_t rows = 0;
    bool indexed = false;
  };

  // `value(row)` gives an int64_t or a string_view.
  template <typename Get>
  void AddValues(const Cells& cells, std::span<const uint32_t> rows, Get value);
  template <typename Get>
  void AddPlain(std::span<const uint32_t> rows, Get value);
  template <typename T>
  uint16_t IndexOf(T value);
  template <typename T>
  T Entry(size_t index) const;
  template <typename T>
  void GrowSlots();
  bool DictionaryPays() const;
  bool CompressionPays();
  // The page that is `head` and then `plain_`.
  std::string Compress(std::string head);

  ColumnType type_;
  // Of a value in bytes, or 0 for text, which has its length before it.
  int width_;
  Bounds bounds_;

  bool indexed_;
  bool has_long_entry_ = false;
  // Its page; each entry's word, or its text's offset and size there; and a hash table of entry
  // numbers from 1.
  std::string dictionary_;
  std::vector<int64_t> entries_;
  std::vector<uint16_t> slots_;

  // The page being filled. Booleans go in `indexes_`.
  std::vector<uint8_t> levels_;
  size_t nulls_ = 0;
  std::vector<uint16_t> indexes_;
  std::string plain_;

  std::vector<Page> pages_;
  size_t page_bytes_ = 0;
  // What the last trial of compression found, and for how many more pages that stands.
  bool compresses_ = true;
  int pages_until_trial_ = 0;
};

}  // namespace partingest::lake
