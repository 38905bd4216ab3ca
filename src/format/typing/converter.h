#pragma once

#include <string>
#include <string_view>

#include "absl/time/time.h"
#include "format/typing/cell.h"
#include "format/typing/json_parser.h"
#include "format/typing/time_parser.h"
#include "partingest/options.h"
#include "partingest/schema.h"

namespace partingest {

// Turns cells into values of one type, where that loses nothing.
class Converter {
 public:
  // `json` checks untyped text for a json column. It and `options` outlive the converter.
  Converter(const Column& column, const PipelineOptions& options, absl::TimeZone zone,
            JsonParser& json);

  // False if the cell does not fit. The text of `value` lasts as long as the cell's, and until the
  // next call.
  bool Convert(const Cell& cell, Value& value) {
    if (!cell.has_value()) {
      value = std::monostate();
      return true;
    }
    if (type_.kind != ColumnType::kString) return Parse(cell, value) || IsNull(cell, value);
    value = cell.text;
    return cell.kind != Cell::kNested;
  }

  // Whether it reads times by a strptime pattern.
  bool has_pattern() const {
    return times_.has_pattern() &&
           (type_.kind == ColumnType::kTimestamp || type_.kind == ColumnType::kDate);
  }

  // Why it did not: `"4.5" does not fit int64`, and what would help. `rescuable`: the value could
  // stay in `_rest`.
  std::string Explain(const Cell& cell, bool rescuable) const;

 private:
  bool Parse(const Cell& cell, Value& value);
  bool ConvertNumber(const Cell& cell, std::string_view text, Value& value);
  std::string_view ToJson(const Cell& cell);
  bool IsNull(const Cell& cell, Value& value) const;
  std::string Advice(const Cell& cell, bool rescuable) const;
  std::string GroupingAdvice(std::string_view text) const;

  ColumnType type_;
  const CsvOptions* csv_;
  // Empty if numbers are written plainly.
  std::string_view thousands_;
  bool hides_values_;
  TimeParser times_;
  JsonParser* json_;
  std::string respelled_;
  std::string result_;
};

}  // namespace partingest
