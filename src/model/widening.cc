#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/time/civil_time.h"
#include "fmt/format.h"
#include "model/layout/template.h"
#include "partingest/sink_rules.h"

namespace partingest {
namespace {

bool IsWider(const ColumnType& to, const ColumnType& from) {
  if (from.kind == ColumnType::kInt64) {
    return to.kind == ColumnType::kDecimal || to.kind == ColumnType::kDouble ||
           to.kind == ColumnType::kString;
  }
  if (from.kind == ColumnType::kDecimal && to.kind == ColumnType::kDecimal) {
    return to.scale >= from.scale && to.precision - to.scale >= from.precision - from.scale;
  }
  return from.kind == ColumnType::kDate && to.kind == ColumnType::kTimestamp;
}

}  // namespace

absl::Status CheckWidening(const TableSpec& table, size_t column, const ColumnType& from) {
  const Column& declared = table.columns[column];
  std::string_view problem;
  if (!IsWider(declared.type, from)) {
    problem =
        "only int64 widens, to decimal, double or string; a decimal, to one with as many digits on "
        "either side of the point; and date, to timestamp";
  } else if (table.order_by == column && declared.type.kind == ColumnType::kString) {
    problem = "records.order_by names it, and as text 9 would outrank 10";
  }
  if (problem.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(fmt::format(R"(the column "{}" cannot go from {} to {}: {})",
                                                   declared.name, ToString(from),
                                                   ToString(declared.type), problem));
}

ValueWidener::ValueWidener(Column declared, const ColumnType& from, const Widening& how)
    : column_(std::move(declared)), from_(from), may_round_(how.may_round) {
  absl::LoadTimeZone(how.timezone, &zone_);
}

absl::StatusOr<Value> ValueWidener::Widen(const Value& value) {
  if (std::holds_alternative<std::monostate>(value)) return value;
  const ColumnType& to = column_.type;
  const auto refuse = [&](std::string_view why) {
    return absl::FailedPreconditionError(
        fmt::format(R"(the column "{}" cannot become {}: {})", column_.name, ToString(to), why));
  };
  const auto* integer = std::get_if<int64_t>(&value);
  if ((integer == nullptr) != (from_.kind == ColumnType::kDecimal)) {
    return refuse("a cell was edited to another type, which `partingest verify` finds");
  }
  if (to.kind == ColumnType::kTimestamp) {
    return absl::ToUnixMicros(FirstInstant(absl::CivilDay() + *integer, zone_));
  }
  if (to.kind == ColumnType::kDouble) {
    const auto real = static_cast<double>(*integer);
    if (may_round_ || (real < 0x1p63 && static_cast<int64_t>(real) == *integer)) return real;
    return refuse(
        "it has a number with more digits than a double keeps. Choose a decimal; or, to round it, "
        "add --force");
  }
  text_ = ToString(value, from_);
  if (to.kind == ColumnType::kDecimal) {
    const size_t point = std::min(text_.find('.'), text_.size());
    const size_t digits = point - std::min(text_.find_first_not_of("-0"), point);
    if (std::cmp_greater(digits, to.precision - to.scale)) {
      return refuse(fmt::format("it has a number with {} digits before the point", digits));
    }
    if (to.scale > 0 && point == text_.size()) text_ += '.';
    text_.append(to.scale - from_.scale, '0');
  }
  return std::string_view(text_);
}

}  // namespace partingest
