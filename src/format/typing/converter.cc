#include "format/typing/converter.h"

#include <optional>

#include "base/reject_text.h"
#include "base/text.h"
#include "fmt/format.h"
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
      decimal_comma_(options.records.csv.decimal_comma),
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
  if (decimal_comma_ && cell.kind == Cell::kText) {
    if (!FromDecimalComma(text, respelled_)) return false;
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

std::string Converter::Advice(const Cell& cell) const {
  if (cell.kind == Cell::kNested) return "an object or array needs a column of type json";
  const std::string_view text = TrimSpace(cell.text);
  if (cell.kind == Cell::kText) {
    for (const std::string_view token : {"null", "\\N", "NA", "N/A", "#N/A", "none", "nil", "-"}) {
      if (EqualsFolded(text, token)) return "if it means null, list it in records.csv.null";
    }
  }
  if (type_.kind == ColumnType::kTimestamp || type_.kind == ColumnType::kDate) {
    return times_.Advice(text);
  }
  if (cell.kind == Cell::kText && type_.kind != ColumnType::kBool) {
    if (decimal_comma_) return "records.csv.decimal_comma is set, so numbers are read as 1.234,5";
    if (text.find(',') != std::string_view::npos) {
      return "if the comma marks decimals, set records.csv.decimal_comma";
    }
  }
  const bool widens = type_.kind == ColumnType::kInt64 ||
                      (type_.kind == ColumnType::kDecimal && ParseDouble(text).has_value());
  return fmt::format(R"({}set records.on_mismatch to "rest")",
                     widens ? "declare a wider type and run `partingest migrate`, or " : "");
}

std::string Converter::Explain(const Cell& cell) const {
  const std::string advice = Advice(cell);
  return fmt::format("{}{}{}{}{}", hides_values_ ? "the value" : QuoteExcerpt(cell.text),
                     kMisfitWords, ToString(type_), advice.empty() ? "" : "; ", advice);
}

}  // namespace partingest
