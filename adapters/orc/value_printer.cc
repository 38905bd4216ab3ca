#include "value_printer.h"

#include <algorithm>
#include <array>
#include <stdexcept>

namespace partingest::orc_format {
namespace {

using internal::RecordText;
using internal::TimeUnit;

void PrintDecimal(const orc::Int128& value, int32_t scale, RecordText& out) {
  std::array<char, 16> bytes{};
  for (size_t i = 0; i < 8; ++i) {
    bytes[7 - i] = static_cast<char>(value.getHighBits() >> (8 * i));
    bytes[15 - i] = static_cast<char>(value.getLowBits() >> (8 * i));
  }
  out.Decimal({bytes.data(), bytes.size()}, scale);
}

// Nanoseconds reach only from 1678 to 2262.
void PrintTimestamp(const orc::TimestampVectorBatch& batch, uint64_t row, bool utc,
                    RecordText& out) {
  constexpr int64_t kNear = 9'000'000'000;
  const int64_t seconds = std::clamp(batch.data[row], -kNear * 1000, kNear * 1000);
  const int64_t nanos = batch.nanoseconds[row] % 1'000'000'000;
  if (seconds > -kNear && seconds < kNear) {
    out.Timestamp((seconds * 1'000'000'000) + nanos, TimeUnit::kNanos, utc);
  } else {
    out.Timestamp((seconds * 1'000'000) + (nanos / 1000), TimeUnit::kMicros, utc);
  }
}

std::string_view BytesAt(const orc::ColumnVectorBatch& batch, uint64_t row) {
  const auto& strings = static_cast<const orc::StringVectorBatch&>(batch);
  if (strings.length[row] < 0) throw std::out_of_range("a string has a negative length");
  return {strings.data[row], static_cast<size_t>(strings.length[row])};
}

bool IsText(orc::TypeKind kind) {
  return kind == orc::STRING || kind == orc::VARCHAR || kind == orc::CHAR;
}

}  // namespace

ValuePrinter::ValuePrinter(const orc::Type& type)
    : kind_(type.getKind()), small_decimal_(type.getPrecision() > 0 && type.getPrecision() <= 18) {
  for (uint64_t i = 0; i < type.getSubtypeCount(); ++i) {
    children_.emplace_back(*type.getSubtype(i));
    if (kind_ == orc::STRUCT) keys_.push_back(RecordText::Quote(type.getFieldName(i)) + ':');
  }
}

void ValuePrinter::Print(const orc::ColumnVectorBatch& batch, uint64_t row, RecordText& out) const {
  if (row >= batch.numElements) throw std::out_of_range("a column has too few values");
  if (batch.hasNulls && batch.notNull[row] == 0) return out.Raw("null");
  const auto whole = [&] { return static_cast<const orc::LongVectorBatch&>(batch).data[row]; };
  const auto real = [&] { return static_cast<const orc::DoubleVectorBatch&>(batch).data[row]; };
  switch (kind_) {
    case orc::BOOLEAN:
      return out.Bool(whole() != 0);
    case orc::BYTE:
    case orc::SHORT:
    case orc::INT:
    case orc::LONG:
      return out.Int(whole());
    case orc::DATE:
      return out.Date(static_cast<int32_t>(whole()));
    case orc::FLOAT:
      return out.Float(static_cast<float>(real()));
    case orc::DOUBLE:
      return out.Double(real());
    case orc::TIMESTAMP:
    case orc::TIMESTAMP_INSTANT:
      return PrintTimestamp(static_cast<const orc::TimestampVectorBatch&>(batch), row,
                            kind_ == orc::TIMESTAMP_INSTANT, out);
    case orc::DECIMAL:
      if (small_decimal_) {
        const auto& decimals = static_cast<const orc::Decimal64VectorBatch&>(batch);
        return PrintDecimal(decimals.values[row], decimals.scale, out);
      } else {
        const auto& decimals = static_cast<const orc::Decimal128VectorBatch&>(batch);
        return PrintDecimal(decimals.values[row], decimals.scale, out);
      }
    case orc::STRUCT:
      return PrintStruct(static_cast<const orc::StructVectorBatch&>(batch), row, out);
    case orc::LIST:
      return PrintList(static_cast<const orc::ListVectorBatch&>(batch), row, out);
    case orc::MAP:
      return PrintMap(static_cast<const orc::MapVectorBatch&>(batch), row, out);
    case orc::UNION: {
      const auto& choices = static_cast<const orc::UnionVectorBatch&>(batch);
      const size_t tag = choices.tags[row];
      return children_.at(tag).Print(*choices.children.at(tag), choices.offsets[row], out);
    }
    default:
      return IsText(kind_) ? out.String(BytesAt(batch, row)) : out.Binary(BytesAt(batch, row));
  }
}

void ValuePrinter::PrintStruct(const orc::StructVectorBatch& batch, uint64_t row,
                               RecordText& out) const {
  out.Raw("{");
  for (size_t i = 0; i < children_.size(); ++i) {
    if (i > 0) out.Raw(",");
    out.Raw(keys_[i]);
    children_[i].Print(*batch.fields.at(i), row, out);
  }
  out.Raw("}");
}

void ValuePrinter::PrintList(const orc::ListVectorBatch& batch, uint64_t row,
                             RecordText& out) const {
  out.Raw("[");
  for (int64_t i = batch.offsets[row]; i < batch.offsets[row + 1] && !out.refused(); ++i) {
    if (i > batch.offsets[row]) out.Raw(",");
    children_.at(0).Print(*batch.elements, i, out);
  }
  out.Raw("]");
}

void ValuePrinter::PrintMap(const orc::MapVectorBatch& batch, uint64_t row, RecordText& out) const {
  const ValuePrinter& key = children_.at(0);
  const bool as_object = IsText(key.kind_) || key.kind_ <= orc::LONG;
  out.Raw(as_object ? "{" : "[");
  for (int64_t i = batch.offsets[row]; i < batch.offsets[row + 1] && !out.refused(); ++i) {
    if (i > batch.offsets[row]) out.Raw(",");
    const bool quoted = IsText(key.kind_) && !batch.keys->hasNulls;
    if (quoted || !as_object) {
      out.Raw(as_object ? "" : R"({"key":)");
      key.Print(*batch.keys, i, out);
    } else {
      RecordText name(SIZE_MAX);
      key.Print(*batch.keys, i, name);
      out.Raw(std::string("\"").append(name.unquoted()).append("\""));
    }
    out.Raw(as_object ? ":" : R"(,"value":)");
    children_.at(1).Print(*batch.elements, i, out);
    out.Raw(as_object ? "" : "}");
  }
  out.Raw(as_object ? "}" : "]");
}

}  // namespace partingest::orc_format
