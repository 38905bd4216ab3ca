#include "row_printer.h"

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <arrow/util/float16.h>
#include <parquet/schema.h>

#include <algorithm>
#include <array>
#include <bit>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "fmt/format.h"
#include "nlohmann/json.hpp"

namespace partingest::parquet_format {
namespace {

using internal::RecordText;
using internal::TimeUnit;
using Id = arrow::Type;

template <typename ArrowType>
TimeUnit UnitOfArray(const arrow::Array& array) {
  return UnitOf(static_cast<const ArrowType&>(*array.type()).unit());
}

// Whether some columns read the field at `path`, or one around it, and all are of type json.
bool IsReadAsJson(const std::string& path, std::span<const Column> columns) {
  bool read = false;
  for (const Column& column : columns) {
    if (path != column.from && !path.starts_with(column.from + '.')) continue;
    if (column.type.kind != ColumnType::kJson) return false;
    read = true;
  }
  return read;
}

// Writers do not check what they mark as JSON.
void PrintJson(RecordText& out, std::string_view text) {
  nlohmann::json::accept(text) ? out.Raw(text) : out.String(text);
}

// Chooses a printer for each array once, so that no value is dispatched on its type.
class PrinterBuilder {
 public:
  PrinterBuilder(const parquet::SchemaDescriptor& schema, std::span<const Column> columns,
                 RecordText& out)
      : schema_(schema), columns_(columns), out_(out) {}

  absl::StatusOr<std::vector<Printer>> ForMembers(const arrow::FieldVector& fields,
                                                  const arrow::ArrayVector& arrays) {
    std::vector<Printer> members;
    for (size_t i = 0; i < fields.size(); ++i) {
      PARTINGEST_ASSIGN_OR_RETURN(Printer value, For(*arrays[i]));
      members.emplace_back([&out = out_, label = RecordText::Quote(fields[i]->name()) + ':',
                            value = std::move(value)](int64_t row) {
        out.Raw(label);
        value(row);
      });
    }
    return members;
  }

 private:
  absl::StatusOr<Printer> ForStruct(const arrow::StructArray& array) {
    PARTINGEST_ASSIGN_OR_RETURN(std::vector<Printer> members,
                                ForMembers(array.type()->fields(), array.fields()));
    return [&out = out_, members = std::move(members)](int64_t i) {
      out.Raw("{");
      for (const Printer& member : members) {
        if (&member != members.data()) out.Raw(",");
        member(i);
      }
      out.Raw("}");
    };
  }

  absl::StatusOr<Printer> For(const arrow::Array& array) {
    PARTINGEST_ASSIGN_OR_RETURN(Printer value, ForValid(array));
    if (array.null_count() == 0) return value;
    return [&out = out_, &array, value = std::move(value)](int64_t i) {
      array.IsNull(i) ? out.Raw("null") : value(i);
    };
  }

  absl::StatusOr<Printer> ForValid(const arrow::Array& array) {
    switch (array.type_id()) {
      case Id::STRUCT:
        return ForStruct(static_cast<const arrow::StructArray&>(array));
      case Id::LIST:
        return ForList(static_cast<const arrow::ListArray&>(array));
      case Id::LARGE_LIST:
        return ForList(static_cast<const arrow::LargeListArray&>(array));
      case Id::FIXED_SIZE_LIST:
        return ForList(static_cast<const arrow::FixedSizeListArray&>(array));
      case Id::MAP:
        return ForMap(static_cast<const arrow::MapArray&>(array));
      case Id::DICTIONARY:
        return ForDictionary(static_cast<const arrow::DictionaryArray&>(array));
      case Id::EXTENSION:
        return For(*static_cast<const arrow::ExtensionArray&>(array).storage());
      default:
        return ForLeaf(array);
    }
  }

  template <typename List>
  Printer Sequence(const List& list, std::string_view brackets, Printer item) {
    return [&out = out_, &list, brackets, item = std::move(item)](int64_t i) {
      out.Raw(brackets.substr(0, 1));
      for (int64_t n = 0; n < list.value_length(i) && !out.refused(); ++n) {
        if (n > 0) out.Raw(",");
        item(list.value_offset(i) + n);
      }
      out.Raw(brackets.substr(1));
    };
  }

  template <typename List>
  absl::StatusOr<Printer> ForList(const List& list) {
    PARTINGEST_ASSIGN_OR_RETURN(Printer item, For(*list.values()));
    return Sequence(list, "[]", std::move(item));
  }

  // An object if the keys can be names, else an array of {"key", "value"} objects.
  absl::StatusOr<Printer> ForMap(const arrow::MapArray& map) {
    PARTINGEST_ASSIGN_OR_RETURN(Printer key, For(*map.keys()));
    PARTINGEST_ASSIGN_OR_RETURN(Printer value, For(*map.items()));
    const Id::type id = map.keys()->type_id();
    const bool bare = arrow::is_integer(id) || arrow::is_decimal(id) || id == Id::BOOL;
    const bool text = arrow::is_base_binary_like(id) || arrow::is_binary_view_like(id) ||
                      id == Id::FIXED_SIZE_BINARY || id == Id::DATE32 || id == Id::TIMESTAMP;
    const auto entry = [&](std::string_view before, std::string_view between,
                           std::string_view after) {
      return [=, &out = out_, key = std::move(key), value = std::move(value)](int64_t i) {
        out.Raw(before);
        key(i);
        out.Raw(between);
        value(i);
        out.Raw(after);
      };
    };
    if (bare) return Sequence(map, "{}", entry("\"", "\":", ""));
    if (text) return Sequence(map, "{}", entry("", ":", ""));
    return Sequence(map, "[]", entry("{\"key\":", ",\"value\":", "}"));
  }

  absl::StatusOr<Printer> ForDictionary(const arrow::DictionaryArray& array) {
    PARTINGEST_ASSIGN_OR_RETURN(Printer value, For(*array.dictionary()));
    return [&array, value = std::move(value)](int64_t i) { value(array.GetValueIndex(i)); };
  }

  // Calls `print` on the RecordText with each value and `more`.
  template <typename Array, typename Print, typename... More>
  Printer Each(const arrow::Array& array, Print print, More... more) {
    return [&out = out_, &typed = static_cast<const Array&>(array), print, more...](int64_t i) {
      std::invoke(print, out, typed.GetView(i), more...);
    };
  }

  // Arrow's leaves come in the order of the file's columns, whose annotations say more than its
  // types.
  absl::StatusOr<Printer> ForLeaf(const arrow::Array& array) {
    if (next_column_ < schema_.num_columns()) {
      const parquet::ColumnDescriptor& column = *schema_.Column(next_column_++);
      if (Printer printer = ForNumber(array)) return printer;
      if (Printer printer = ForBytes(array, column)) return printer;
      if (Printer printer = ForTime(array, column)) return printer;
    }
    return absl::DataLossError(fmt::format(
        "the Parquet file has a column of the unsupported type {}", array.type()->name()));
  }

  Printer ForNumber(const arrow::Array& array) {
    switch (array.type_id()) {
      case Id::NA:
        return [&out = out_](int64_t /*i*/) { out.Raw("null"); };
      case Id::BOOL:
        return Each<arrow::BooleanArray>(array, &RecordText::Bool);
      case Id::INT8:
        return Each<arrow::Int8Array>(array, &RecordText::Int);
      case Id::INT16:
        return Each<arrow::Int16Array>(array, &RecordText::Int);
      case Id::INT32:
        return Each<arrow::Int32Array>(array, &RecordText::Int);
      case Id::INT64:
        return Each<arrow::Int64Array>(array, &RecordText::Int);
      case Id::UINT8:
        return Each<arrow::UInt8Array>(array, &RecordText::Unsigned);
      case Id::UINT16:
        return Each<arrow::UInt16Array>(array, &RecordText::Unsigned);
      case Id::UINT32:
        return Each<arrow::UInt32Array>(array, &RecordText::Unsigned);
      case Id::UINT64:
        return Each<arrow::UInt64Array>(array, &RecordText::Unsigned);
      case Id::HALF_FLOAT:
        return Each<arrow::HalfFloatArray>(array, [](RecordText& out, uint16_t bits) {
          out.Float(arrow::util::Float16::FromBits(bits).ToFloat());
        });
      case Id::FLOAT:
        return Each<arrow::FloatArray>(array, &RecordText::Float);
      case Id::DOUBLE:
        return Each<arrow::DoubleArray>(array, &RecordText::Double);
      default:
        return arrow::is_decimal(array.type_id()) ? ForDecimal(array) : nullptr;
    }
  }

  Printer ForDecimal(const arrow::Array& array) {
    const int scale = static_cast<const arrow::DecimalType&>(*array.type()).scale();
    return Each<arrow::FixedSizeBinaryArray>(array, &PrintDecimal, scale);
  }

  Printer ForBytes(const arrow::Array& array, const parquet::ColumnDescriptor& column) {
    const parquet::LogicalType& type = *column.logical_type();
    if (type.is_JSON() && IsReadAsJson(column.path()->ToDotString(), columns_)) {
      return EachBytes(array, &PrintJson);
    }
    if (type.is_UUID() && array.type()->byte_width() == 16)
      return EachBytes(array, &RecordText::Uuid);
    const bool text = type.is_string() || type.is_enum() || type.is_JSON();
    return EachBytes(array, text ? &RecordText::String : &RecordText::Binary);
  }

  template <typename Print>
  Printer EachBytes(const arrow::Array& array, Print print) {
    switch (array.type_id()) {
      case Id::STRING:
      case Id::BINARY:
        return Each<arrow::BinaryArray>(array, print);
      case Id::LARGE_STRING:
      case Id::LARGE_BINARY:
        return Each<arrow::LargeBinaryArray>(array, print);
      case Id::STRING_VIEW:
      case Id::BINARY_VIEW:
        return Each<arrow::BinaryViewArray>(array, print);
      case Id::FIXED_SIZE_BINARY:
        return Each<arrow::FixedSizeBinaryArray>(array, print);
      default:
        return nullptr;
    }
  }

  Printer ForTime(const arrow::Array& array, const parquet::ColumnDescriptor& column) {
    switch (array.type_id()) {
      case Id::DATE32:
        return Each<arrow::Date32Array>(array, &RecordText::Date);
      case Id::TIME32:
        return Each<arrow::Time32Array>(array, &RecordText::TimeOfDay,
                                        UnitOfArray<arrow::TimeType>(array));
      case Id::TIME64:
        return Each<arrow::Time64Array>(array, &RecordText::TimeOfDay,
                                        UnitOfArray<arrow::TimeType>(array));
      case Id::TIMESTAMP:
        return Each<arrow::TimestampArray>(array, &RecordText::Timestamp,
                                           UnitOfArray<arrow::TimestampType>(array),
                                           IsInstant(column));
      case Id::DURATION:
        return Each<arrow::DurationArray>(array, &RecordText::Int);
      default:
        return nullptr;
    }
  }

  const parquet::SchemaDescriptor& schema_;
  std::span<const Column> columns_;
  RecordText& out_;
  int next_column_ = 0;
};

}  // namespace

TimeUnit UnitOf(arrow::TimeUnit::type unit) {
  switch (unit) {
    case arrow::TimeUnit::SECOND:
      return TimeUnit::kSeconds;
    case arrow::TimeUnit::MILLI:
      return TimeUnit::kMillis;
    case arrow::TimeUnit::MICRO:
      return TimeUnit::kMicros;
    default:
      return TimeUnit::kNanos;
  }
}

// INT96 has no such flag, and Spark and Hive write instants in it.
bool IsInstant(const parquet::ColumnDescriptor& column) {
  const parquet::LogicalType& type = *column.logical_type();
  return column.physical_type() == parquet::Type::INT96 ||
         (type.is_timestamp() &&
          static_cast<const parquet::TimestampLogicalType&>(type).is_adjusted_to_utc());
}

void PrintDecimal(RecordText& out, std::string_view native, int scale) {
  std::array<char, 32> bytes{};
  const size_t size = native.copy(bytes.data(), bytes.size());
  if constexpr (std::endian::native == std::endian::little) {
    std::reverse(bytes.data(), bytes.data() + size);
  }
  out.Decimal({bytes.data(), size}, scale);
}

absl::StatusOr<std::vector<Printer>> NewMemberPrinters(const arrow::FieldVector& fields,
                                                       const arrow::ArrayVector& arrays,
                                                       const parquet::SchemaDescriptor& schema,
                                                       std::span<const Column> columns,
                                                       RecordText& out) {
  return PrinterBuilder(schema, columns, out).ForMembers(fields, arrays);
}

}  // namespace partingest::parquet_format
