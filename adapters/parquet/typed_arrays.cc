#include "typed_arrays.h"

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <parquet/schema.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "row_printer.h"

namespace partingest::parquet_format {
namespace {

using internal::FieldColumn;
using TypeId = arrow::Type;

void FillValid(const arrow::Array& array, FieldColumn& out) {
  out.valid.assign(array.length(), 1);
  if (array.null_count() == 0) return;
  const uint8_t* const bits = array.null_bitmap_data();
  const int64_t offset = array.offset();
  for (uint8_t* const first = out.valid.data(); uint8_t& valid : out.valid) {
    valid = arrow::bit_util::GetBit(bits, offset + (&valid - first)) ? 1 : 0;
  }
}

template <typename Array, typename ToWord>
ColumnView ViewOfWords(const arrow::Array& array, FieldColumn& out, ToWord to_word) {
  const auto& typed = static_cast<const Array&>(array);
  FillValid(array, out);
  out.words.resize(array.length());
  for (int64_t i = 0; i < std::ssize(out.words); ++i) {
    out.words[i] = out.valid[i] != 0 ? to_word(typed.Value(i)) : 0;
  }
  return out.view();
}

template <typename Array>
ColumnView ViewOfIntegers(const arrow::Array& array, FieldColumn& out) {
  return ViewOfWords<Array>(array, out, [](auto value) { return static_cast<int64_t>(value); });
}

// The text stays where it is. The Parquet reader gives a null no bytes.
template <typename Array>
ColumnView ViewOfStrings(const arrow::Array& array, FieldColumn& out) {
  const auto& typed = static_cast<const Array&>(array);
  const auto* const offsets = typed.raw_value_offsets();
  FillValid(array, out);
  out.words.resize(array.length());
  for (size_t i = 0; i < out.words.size(); ++i) out.words[i] = offsets[i + 1] - offsets[0];
  ColumnView view = out.view();
  if (out.words.back() > 0) view.bytes = typed.GetView(0).data();
  return view;
}

template <typename TextOf>
ColumnView ViewOfCopies(const arrow::Array& array, FieldColumn& out, TextOf text_of) {
  out.Clear();
  for (int64_t i = 0; i < array.length(); ++i) {
    array.IsNull(i) ? out.AddNull() : out.AddText(text_of(i));
  }
  return out.view();
}

// Decimals and UUIDs.
ColumnView ViewOfSpelled(const arrow::Array& array, FieldColumn& out) {
  const auto& typed = static_cast<const arrow::FixedSizeBinaryArray&>(array);
  const bool decimal = arrow::is_decimal(array.type_id());
  const int scale = decimal ? static_cast<const arrow::DecimalType&>(*array.type()).scale() : 0;
  internal::RecordText text(std::numeric_limits<size_t>::max());
  return ViewOfCopies(array, out, [&](int64_t i) {
    text.Clear();
    decimal ? PrintDecimal(text, typed.GetView(i), scale) : text.Uuid(typed.GetView(i));
    return text.unquoted();
  });
}

}  // namespace

ColumnType::Kind KindOfField(const arrow::DataType& type, const parquet::ColumnDescriptor& column,
                             const PipelineOptions& options) {
  const parquet::LogicalType& logical = *column.logical_type();
  const auto kind_if = [](bool typed, ColumnType::Kind kind) {
    return typed ? kind : ColumnType::kJson;
  };
  switch (type.id()) {
    case TypeId::BOOL:
      return ColumnType::kBool;
    case TypeId::FLOAT:
    case TypeId::DOUBLE:
      return ColumnType::kDouble;
    case TypeId::DATE32:
      return ColumnType::kDate;
    case TypeId::TIMESTAMP:
      return kind_if(internal::CountsInUtc(IsInstant(column), options), ColumnType::kTimestamp);
    case TypeId::STRING:
    case TypeId::LARGE_STRING:
    case TypeId::STRING_VIEW:
      return kind_if(logical.is_string() || logical.is_enum(), ColumnType::kString);
    case TypeId::FIXED_SIZE_BINARY:
      return kind_if(logical.is_UUID() && type.byte_width() == 16, ColumnType::kString);
    case TypeId::EXTENSION:
      return KindOfField(*static_cast<const arrow::ExtensionType&>(type).storage_type(), column,
                         options);
    default:
      if (arrow::is_decimal(type.id())) return ColumnType::kDecimal;
      return kind_if(arrow::is_integer(type.id()) && type.id() != TypeId::UINT64,
                     ColumnType::kInt64);
  }
}

ColumnView ViewOfArray(const arrow::Array& array, FieldColumn& storage) {
  switch (array.type_id()) {
    case TypeId::BOOL:
      return ViewOfIntegers<arrow::BooleanArray>(array, storage);
    case TypeId::INT8:
      return ViewOfIntegers<arrow::Int8Array>(array, storage);
    case TypeId::INT16:
      return ViewOfIntegers<arrow::Int16Array>(array, storage);
    case TypeId::INT32:
      return ViewOfIntegers<arrow::Int32Array>(array, storage);
    case TypeId::INT64:
      return ViewOfIntegers<arrow::Int64Array>(array, storage);
    case TypeId::UINT8:
      return ViewOfIntegers<arrow::UInt8Array>(array, storage);
    case TypeId::UINT16:
      return ViewOfIntegers<arrow::UInt16Array>(array, storage);
    case TypeId::UINT32:
      return ViewOfIntegers<arrow::UInt32Array>(array, storage);
    case TypeId::DATE32:
      return ViewOfIntegers<arrow::Date32Array>(array, storage);
    case TypeId::FLOAT:
      return ViewOfWords<arrow::FloatArray>(array, storage, [](float value) {
        return std::bit_cast<int64_t>(internal::FloatAsWritten(value));
      });
    case TypeId::DOUBLE:
      return ViewOfWords<arrow::DoubleArray>(
          array, storage, [](double value) { return std::bit_cast<int64_t>(value); });
    case TypeId::TIMESTAMP:
      return ViewOfWords<arrow::TimestampArray>(
          array, storage,
          [unit = UnitOf(static_cast<const arrow::TimestampType&>(*array.type()).unit())](
              int64_t ticks) { return internal::TicksToMicros(ticks, unit); });
    case TypeId::STRING:
      return ViewOfStrings<arrow::BinaryArray>(array, storage);
    case TypeId::LARGE_STRING:
      return ViewOfStrings<arrow::LargeBinaryArray>(array, storage);
    case TypeId::STRING_VIEW:
      return ViewOfCopies(array, storage, [&](int64_t i) {
        return static_cast<const arrow::BinaryViewArray&>(array).GetView(i);
      });
    case TypeId::EXTENSION:
      return ViewOfArray(*static_cast<const arrow::ExtensionArray&>(array).storage(), storage);
    default:
      return ViewOfSpelled(array, storage);
  }
}

}  // namespace partingest::parquet_format
