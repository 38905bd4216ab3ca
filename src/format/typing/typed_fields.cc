#include "format/typing/typed_fields.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <map>

#include "base/text.h"
#include "format/typing/json_parser.h"
#include "format/typing/numbers.h"
#include "format/typing/time_parser.h"

namespace partingest {
namespace {

using Kind = ColumnType::Kind;

// Whether JSON spells it as a Cell that is cheap to make.
bool MakesCells(Kind kind) {
  return kind == Kind::kString || kind == Kind::kDecimal || kind == Kind::kInt64;
}

// Whether the reader would get back from JSON the very values of the field.
bool ReadsAsIs(const RowBuilder::Reader& reader, Kind kind) {
  return reader.type.kind == kind && kind != Kind::kDecimal && kind != Kind::kJson &&
         (reader.converter == nullptr || !reader.converter->has_pattern());
}

unsigned KindOfValue(Kind kind, const ColumnView& values, size_t row) {
  switch (kind) {
    case Kind::kBool:
      return kBooleanField;
    case Kind::kInt64:
      return kIntegerField;
    case Kind::kDouble:
      return std::isfinite(values.real(row)) ? kFractionField : kStringField;
    case Kind::kDecimal:
      return IsWholeNumber(values.text(row)) ? kIntegerField : kFractionField;
    default:
      return kStringField;
  }
}

}  // namespace

const std::vector<size_t>& TypedFields::Choose(std::span<const TypedField> offered) {
  const auto same = [](const TypedField& a, const TypedField& b) {
    return a.name == b.name && a.kind == b.kind;
  };
  if (std::ranges::equal(offered, offered_, same)) return places_;
  offered_.assign(offered.begin(), offered.end());
  places_.clear();
  chosen_.clear();
  remainder_ = row_.whole();
  most_json_ = 2;
  cell_bytes_ = 0;
  if (offered.size() > static_cast<size_t>(limits_.columns)) return places_;
  std::map<std::string_view, int> uses;
  for (const TypedField& field : offered) ++uses[field.name];
  FieldCensus& census = fields_.census();
  for (size_t place = 0; place < offered.size(); ++place) {
    const std::string& name = offered[place].name;
    if (!IsStorableText(name)) continue;
    FieldCensus::Node* const node = census.Child(census.root(), name);
    if (uses[name] == 1) Add(place, node);
  }
  return places_;
}

void TypedFields::Add(size_t place, FieldCensus::Node* node) {
  const auto& [name, kind] = offered_[place];
  const Slot* const slot = fields_.Find(name);
  if (slot == nullptr || !slot->taken || slot->omitted || !slot->below.empty() ||
      shaper_.Filters(slot->cell)) {
    return;
  }
  const std::vector<RowBuilder::Reader> readers = row_.ReadersOf(slot->cell);
  const auto is_served = [&](const RowBuilder::Reader& reader) {
    return ReadsAsIs(reader, kind) || (MakesCells(kind) && reader.type.kind != Kind::kJson);
  };
  if (readers.empty() || !std::ranges::all_of(readers, is_served)) return;

  places_.push_back(place);
  Field& field = chosen_.emplace_back(Field{.kind = kind, .node = node});
  for (const RowBuilder::Reader& reader : readers) {
    field.outputs.push_back({.reader = reader});
    remainder_.Remove(reader.place);
    cell_bytes_ += RowBuilder::kCellSize;
  }
  // Quotes, a colon, a comma, and any number or time.
  constexpr size_t kMostAround = 48;
  std::string key;
  AppendJsonString(name, key);
  most_json_ += (3 * key.size()) + kMostAround;
}

void TypedFields::Convert(const ColumnRecords& records) {
  fits_.assign(records.size, 1);
  text_sizes_.assign(records.size, 0);
  for (size_t i = 0; i < chosen_.size() && records.size > 0; ++i) {
    Field& field = chosen_[i];
    field.values = records.columns[i];
    if (HoldsText({field.kind})) CheckText(field);
    if (field.kind == Kind::kDate) CheckRange(field.values, kFirstDay, kEndDay);
    if (field.kind == Kind::kTimestamp) {
      CheckRange(field.values, kFirstDay * kMicrosPerDay, kEndDay * kMicrosPerDay);
    }
    for (Output& output : field.outputs) Fill(field, output);
  }
}

void TypedFields::CheckText(const Field& field) {
  const ColumnView values = field.values;
  const size_t rows = fits_.size();
  const size_t copies = field.outputs.size();
  const std::string_view all(values.bytes, static_cast<size_t>(values.words[rows - 1]));
  // The parts of valid text are valid, unless one starts within a character.
  bool storable = all.empty() || IsStorableText(all);
  size_t begin = 0;
  for (size_t row = 0; row < rows && begin < all.size(); ++row) {
    const auto end = static_cast<size_t>(values.words[row]);
    storable &= (all[begin] & 0xC0) != 0x80;
    text_sizes_[row] += copies * (end - begin);
    begin = end;
  }
  for (size_t row = 0; row < rows && !storable; ++row) {
    if (!IsStorableText(values.text(row))) fits_[row] = 0;
  }
}

void TypedFields::CheckRange(const ColumnView& values, int64_t least, int64_t end) {
  for (size_t row = 0; row < fits_.size(); ++row) {
    if (values.integer(row) < least || values.integer(row) >= end) fits_[row] = 0;
  }
}

void TypedFields::Fill(const Field& field, Output& output) {
  const size_t rows = fits_.size();
  const ColumnView values = field.values;
  output.values = values;
  output.converted.Clear();
  const auto is_nan = [](int64_t word) { return std::isnan(std::bit_cast<double>(word)); };
  if (!ReadsAsIs(output.reader, field.kind)) {
    ConvertCells(field, output);
    output.values = output.converted.view();
  } else if (field.kind == Kind::kDouble &&
             std::any_of(values.words, values.words + rows, is_nan)) {
    // JSON has one NaN only.
    for (size_t row = 0; row < rows; ++row) {
      output.converted.AddReal(is_nan(values.words[row]) ? std::numeric_limits<double>::quiet_NaN()
                                                         : values.real(row));
    }
    output.values.words = output.converted.view().words;
  }
  for (size_t row = 0; row < rows && output.reader.required; ++row) {
    fits_[row] &= output.values.valid[row];
  }
  for (size_t row = 0; row < rows && output.reader.place == RowBuilder::kIdPlace; ++row) {
    const size_t size = output.values.text(row).size();
    if (size == 0 || size > RowBuilder::kLongestId) fits_[row] = 0;
  }
}

void TypedFields::ConvertCells(const Field& field, Output& output) {
  std::array<char, 24> digits{};
  Cell cell{.kind = field.kind == Kind::kString ? Cell::kString : Cell::kNumber};
  Value value;
  for (size_t row = 0; row < fits_.size(); ++row) {
    if (field.values.is_null(row) || fits_[row] == 0) {
      output.converted.AddNull();
      continue;
    }
    if (field.kind == Kind::kInt64) {
      const int64_t integer = field.values.integer(row);
      cell.text = {digits.data(),
                   std::to_chars(digits.data(), digits.data() + digits.size(), integer).ptr};
    } else {
      cell.text = field.values.text(row);
    }
    if (output.reader.converter == nullptr) {
      value = cell.IdText();
    } else if (!output.reader.converter->Convert(cell, value)) {
      value = std::monostate();
      fits_[row] = 0;
    }
    output.converted.AddValue(value);
  }
}

void TypedFields::Note(size_t begin, size_t end) const {
  for (const Field& field : chosen_) {
    if (field.node == nullptr) continue;
    const bool varies = field.kind == Kind::kDouble || field.kind == Kind::kDecimal;
    unsigned kinds = 0;
    for (size_t row = begin; row < end && (varies || kinds == 0); ++row) {
      if (!field.values.is_null(row)) kinds |= KindOfValue(field.kind, field.values, row);
    }
    field.node->kinds |= kinds;
  }
}

void TypedFields::AppendTo(BatchBuilder& batch, size_t begin, size_t end) const {
  if (begin == end) return;
  Note(begin, end);
  for (const Field& field : chosen_) {
    for (const Output& output : field.outputs) {
      const size_t place = output.reader.place;
      ColumnBuilder& column = place < batch.columns.size()    ? batch.columns[place]
                              : place == RowBuilder::kIdPlace ? batch.id
                                                              : batch.time;
      column.AddRows(output.values, begin, end, HoldsText(output.reader.type));
    }
  }
}

}  // namespace partingest
