#include "partingest/schema.h"

#include <array>
#include <cmath>
#include <tuple>

#include "absl/strings/numbers.h"
#include "base/status.h"
#include "base/time_text.h"
#include "fmt/format.h"
#include "partingest/batch.h"

namespace partingest {
namespace {

// In the order of ColumnType::Kind.
constexpr std::array<std::string_view, 8> kKindNames = {"string", "int64",     "double", "decimal",
                                                        "bool",   "timestamp", "date",   "json"};

absl::StatusOr<ColumnType> ParseDecimalType(std::string_view text) {
  ColumnType type{.kind = ColumnType::kDecimal};
  const size_t open = text.find('(');
  const size_t comma = text.find(',');
  if (text.starts_with("decimal(") && text.ends_with(')') && comma != std::string_view::npos &&
      absl::SimpleAtoi(internal::ToAbsl(text.substr(open + 1, comma - open - 1)),
                       &type.precision) &&
      absl::SimpleAtoi(internal::ToAbsl(text.substr(comma + 1, text.size() - comma - 2)),
                       &type.scale) &&
      type.precision >= 1 && type.precision <= 38 && type.scale >= 0 &&
      type.scale <= type.precision) {
    return type;
  }
  return absl::InvalidArgumentError(fmt::format(
      R"("{}" is no type: write decimal(p,s), with p from 1 to 38 and s from 0 to p)", text));
}

// Both have the same scale and no leading zeros, so the longer one is the larger.
std::weak_ordering CompareDecimals(std::string_view a, std::string_view b) {
  const bool negative = a.starts_with('-');
  if (negative != b.starts_with('-')) {
    return negative ? std::weak_ordering::less : std::weak_ordering::greater;
  }
  if (negative) std::swap(a, b);
  return std::tuple(a.size(), a) <=> std::tuple(b.size(), b);
}

std::weak_ordering CompareDoubles(double a, double b) {
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) <=> std::isnan(b);
  return std::weak_order(a, b);
}

}  // namespace

absl::StatusOr<ColumnType> ParseColumnType(std::string_view text) {
  if (text.starts_with("decimal")) return ParseDecimalType(text);
  for (size_t kind = 0; kind < kKindNames.size(); ++kind) {
    if (text == kKindNames[kind]) return ColumnType{.kind = static_cast<ColumnType::Kind>(kind)};
  }
  return absl::InvalidArgumentError(fmt::format(
      R"("{}" is no type: use string, int64, double, decimal(p,s), bool, timestamp, date or json)",
      text));
}

std::string ToString(const ColumnType& type) {
  if (type.kind == ColumnType::kDecimal) {
    return fmt::format("decimal({},{})", type.precision, type.scale);
  }
  return std::string(kKindNames[type.kind]);
}

std::string ToString(const Value& value, const ColumnType& type) {
  if (const auto* text = std::get_if<std::string_view>(&value)) return std::string(*text);
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  if (const auto* real = std::get_if<double>(&value)) {
    if (std::isnan(*real)) return "NaN";
    if (std::isinf(*real)) return *real > 0 ? "Infinity" : "-Infinity";
    return fmt::to_string(*real);
  }
  const auto* integer = std::get_if<int64_t>(&value);
  if (integer == nullptr) return "";
  internal::TimeText text;
  if (type.kind == ColumnType::kTimestamp)
    return std::string(internal::FormatTimestamp(*integer, text));
  if (type.kind == ColumnType::kDate) return std::string(internal::FormatDate(*integer, text));
  return fmt::to_string(*integer);
}

std::weak_ordering Compare(const Value& a, const Value& b, const ColumnType& type) {
  if (a.index() != b.index()) return a.index() <=> b.index();
  if (const auto* text = std::get_if<std::string_view>(&a)) {
    const auto other = std::get<std::string_view>(b);
    if (type.kind == ColumnType::kDecimal) return CompareDecimals(*text, other);
    return *text <=> other;
  }
  if (const auto* integer = std::get_if<int64_t>(&a)) return *integer <=> std::get<int64_t>(b);
  if (const auto* real = std::get_if<double>(&a)) return CompareDoubles(*real, std::get<double>(b));
  if (const auto* flag = std::get_if<bool>(&a)) return *flag <=> std::get<bool>(b);
  return std::weak_ordering::equivalent;
}

Value ColumnView::value(size_t row, const ColumnType& type) const {
  if (is_null(row)) return {};
  switch (type.kind) {
    case ColumnType::kString:
    case ColumnType::kDecimal:
    case ColumnType::kJson:
      return text(row);
    case ColumnType::kDouble:
      return real(row);
    case ColumnType::kBool:
      return integer(row) != 0;
    case ColumnType::kInt64:
    case ColumnType::kTimestamp:
    case ColumnType::kDate:
      break;
  }
  return integer(row);
}

}  // namespace partingest
