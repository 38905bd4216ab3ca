#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "format/typing/field_map.h"
#include "format/typing/row_builder.h"
#include "format/typing/shaper.h"
#include "model/batch_builder.h"
#include "partingest/decoder.h"

namespace partingest {

// Takes fields that come as columns straight to the table's, a column at a time.
//
// It does only what is plain. It chooses no field that is filtered on, hidden or kept in `_rest`,
// and passes over a record with any value that does not fit. Those go as JSON, so the rules and
// their messages exist once.
class TypedFields {
 public:
  // All outlive it.
  TypedFields(const Limits& limits, FieldMap& fields, const Shaper& shaper, RowBuilder& row)
      : limits_(limits), fields_(fields), shaper_(shaper), row_(row) {}

  // As RecordWriter::OfferFields.
  const std::vector<size_t>& Choose(std::span<const TypedField> offered);
  size_t chosen() const { return places_.size(); }
  bool has_others() const { return places_.size() < offered_.size(); }
  // What the chosen fields leave for the RowBuilder.
  const RowBuilder::Part& remainder() const { return remainder_; }

  // The calls below are about these records, which must last as long.
  void Convert(const ColumnRecords& records);

  // Whether its values fit, and its JSON would be within limits.record_size with `others` bytes.
  bool Fits(size_t record, size_t others) const {
    constexpr size_t kLongestEscape = 6;
    return fits_[record] != 0 &&
           most_json_ + (kLongestEscape * text_sizes_[record]) + others <= limits_.record_size;
  }
  // About how many bytes it adds to a batch.
  size_t SizeOf(size_t record) const { return text_sizes_[record] + cell_bytes_; }

  // Adds their kinds to the census.
  void Note(size_t begin, size_t end) const;
  // The same, and appends their values.
  void AppendTo(BatchBuilder& batch, size_t begin, size_t end) const;

 private:
  struct Output {
    RowBuilder::Reader reader;
    ColumnView values;
    // Behind `values`, unless those are the field's own.
    ColumnBuilder converted;
  };

  struct Field {
    ColumnType::Kind kind;
    FieldCensus::Node* node;
    std::vector<Output> outputs;
    ColumnView values;
  };

  void Add(size_t place, FieldCensus::Node* node);
  void CheckText(const Field& field);
  void CheckRange(const ColumnView& values, int64_t least, int64_t end);
  void Fill(const Field& field, Output& output);
  void ConvertCells(const Field& field, Output& output);

  const Limits& limits_;
  FieldMap& fields_;
  const Shaper& shaper_;
  RowBuilder& row_;

  std::vector<TypedField> offered_;
  std::vector<size_t> places_;
  std::vector<Field> chosen_;
  RowBuilder::Part remainder_;
  // Of the chosen fields of a record, without their text.
  size_t most_json_ = 0;
  size_t cell_bytes_ = 0;

  // By record.
  std::vector<uint8_t> fits_;
  std::vector<size_t> text_sizes_;
};

}  // namespace partingest
