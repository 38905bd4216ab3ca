#include "format/typing/converter.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "base/reject_text.h"
#include "base/text.h"
#include "fmt/format.h"
#include "fmt/ranges.h"
#include "format/typing/numbers.h"
#include "model/shaping.h"

namespace partingest {
namespace {

std::optional<bool> ParseBool(std::string_view text) {
  if (text == "true" || text == "false") return text[0] == 't';
  for (const std::string_view word : {"1", "true", "t", "yes", "y"}) {
    if (EqualsFolded(text, word)) return true;
  }
  for (const std::string_view word : {"0", "false", "f", "no", "n"}) {
    if (EqualsFolded(text, word)) return false;
  }
  return std::nullopt;
}

template <typename T>
bool AssignParsed(const std::optional<T>& parsed, Value& value) {
  if (parsed) value = *parsed;
  return parsed.has_value();
}

}  // namespace

Converter::Converter(const Column& column, const PipelineOptions& options, absl::TimeZone zone,
                     JsonParser& json)
    : type_(column.type),
      csv_(&options.records.csv),
      thousands_(ThousandsMark(*csv_)),
      hides_values_(HidesValues(options.records)),
      times_(zone, column.format.empty() ? options.records.time_format : column.format),
      json_(&json) {}

// Inlined whole, but for the rare paths: an optional that is returned passes through memory.
[[gnu::flatten]] bool Converter::Parse(const Cell& cell, Value& value) {
  const std::string_view text = TrimSpace(cell.text);
  // A writer that quotes every field has no other way to leave one out.
  if (text.empty() && cell.kind == Cell::kText && type_.kind != ColumnType::kJson) {
    value = std::monostate();
    return true;
  }
  switch (type_.kind) {
    case ColumnType::kJson:
      value = ToJson(cell);
      return true;
    case ColumnType::kBool:
      return AssignParsed(ParseBool(text), value);
    case ColumnType::kTimestamp:
      return AssignParsed(times_.Timestamp(text, cell.kind == Cell::kNumber), value);
    case ColumnType::kDate:
      return AssignParsed(times_.Date(text), value);
    default:
      return ConvertNumber(cell, text, value);
  }
}

bool Converter::ConvertNumber(const Cell& cell, std::string_view text, Value& value) {
  if (!thousands_.empty() && cell.kind == Cell::kText) {
    if (!Ungroup(text, thousands_, csv_->decimal_comma ? ',' : '.', respelled_)) return false;
    text = respelled_;
  }
  if (type_.kind == ColumnType::kInt64) return AssignParsed(ParseInt64(text), value);
  if (type_.kind == ColumnType::kDouble) return AssignParsed(ParseDouble(text), value);
  if (!ParseDecimal(text, type_, result_)) return false;
  value = std::string_view(result_);
  return true;
}

[[gnu::noinline]] std::string_view Converter::ToJson(const Cell& cell) {
  result_.clear();
  if (cell.kind != Cell::kText && cell.kind != Cell::kKeyText) {
    if (IsCompactJson(cell.json)) return cell.json;
    AppendCompactJson(cell.json, result_);
  } else if (json_->IsValid(cell.text)) {
    AppendCompactJson(TrimSpace(cell.text), result_);
  } else {
    AppendJsonString(cell.text, result_);
  }
  return result_;
}

// A writer that quotes every field quotes its word for null too, which as text could be meant.
[[gnu::noinline]] bool Converter::IsNull(const Cell& cell, Value& value) const {
  value = std::monostate();
  return cell.kind == Cell::kText && std::ranges::count(csv_->null, TrimSpace(cell.text)) > 0;
}

// Names each setting under which the text is a number, since "3,505" is one under two.
std::string Converter::GroupingAdvice(std::string_view text) const {
  std::string number;
  const auto fits = [&](std::string_view thousands, char decimal_mark) {
    std::string unused;
    if (!Ungroup(text, thousands, decimal_mark, number)) return false;
    if (type_.kind == ColumnType::kInt64) return ParseInt64(number).has_value();
    return type_.kind == ColumnType::kDouble ? ParseDouble(number).has_value()
                                             : ParseDecimal(number, type_, unused);
  };
  std::vector<std::string> readings;
  for (const std::string_view mark : {",", " ", "'", "_"}) {
    const bool points = fits(mark, '.');
    if (!points && (mark == "," || fits(".", ',') || !fits(mark, ','))) continue;
    readings.push_back(
        fmt::format(R"(if "{0}" groups thousands, set records.csv.thousands to "{0}"{1})", mark,
                    points ? "" : " and records.csv.decimal_comma"));
  }
  if (fits(".", ','))
    readings.emplace_back("if the comma marks decimals, set records.csv.decimal_comma");
  return fmt::to_string(fmt::join(readings, "; "));
}

std::string Converter::Advice(const Cell& cell, bool rescuable) const {
  if (cell.kind == Cell::kNested) return "an object or array needs a column of type json";
  const std::string_view text = TrimSpace(cell.text);
  if (cell.kind == Cell::kText) {
    for (const std::string_view token : {"null", "\\N", "NA", "N/A", "#N/A", "none", "nil", "-",
                                         "--", "0000-00-00", "0000-00-00 00:00:00"}) {
      if (EqualsFolded(text, token)) return "if it means null, list it in records.csv.null";
    }
  }
  if (type_.kind == ColumnType::kTimestamp || type_.kind == ColumnType::kDate) {
    return times_.Advice(text);
  }
  if (cell.kind == Cell::kText && type_.kind != ColumnType::kBool) {
    if (!thousands_.empty()) {
      std::string number;
      if (!Ungroup(text, thousands_, csv_->decimal_comma ? ',' : '.', number) ||
          !ParseDouble(number)) {
        return fmt::format("records.csv.{} is set, so numbers are read as 1{}234{}5",
                           csv_->decimal_comma ? "decimal_comma" : "thousands", thousands_,
                           csv_->decimal_comma ? ',' : '.');
      }
    } else if (std::string advice = GroupingAdvice(text); !advice.empty()) {
      return advice;
    }
  }
  const bool widens = type_.kind == ColumnType::kInt64 ||
                      (type_.kind == ColumnType::kDecimal && ParseDouble(text).has_value());
  return fmt::format(
      "{}{}{}", widens ? "declare a wider type and run `partingest migrate`" : "",
      widens && rescuable ? ", or " : "",
      rescuable ? R"(set records.on_mismatch to "rest" to load such a value as null)" : "");
}

std::string Converter::Explain(const Cell& cell, bool rescuable) const {
  const std::string advice = Advice(cell, rescuable);
  return fmt::format("{}{}{}{}{}", hides_values_ ? "the value" : QuoteExcerpt(cell.text),
                     kMisfitWords, ToString(type_), advice.empty() ? "" : "; ", advice);
}

}  // namespace partingest
