#include "services/init/column_guess.h"

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "absl/functional/function_ref.h"
#include "base/text.h"
#include "fmt/format.h"
#include "format/typing/field_census.h"
#include "format/typing/json_parser.h"
#include "format/typing/numbers.h"
#include "format/typing/time_parser.h"
#include "model/column_namer.h"
#include "model/dialect.h"

namespace partingest {
namespace {

using ValueTest = absl::FunctionRef<bool(Cell::Kind, std::string_view)>;

// Whether there are values and all pass. Blank CSV cells are null in every type but string.
bool AllValues(const SampledField& field, ValueTest test) {
  bool any = false;
  for (const SampledValue& value : field.values) {
    const std::string_view text =
        value.kind == Cell::kText ? TrimSpace(value.text) : std::string_view(value.text);
    if (value.kind == Cell::kText && text.empty()) continue;
    if (!test(value.kind, text)) return false;
    any = true;
  }
  return any;
}

bool IsTruthValue(Cell::Kind kind, std::string_view text) {
  return kind == Cell::kBool ||
         (kind == Cell::kText && (EqualsFolded(text, "true") || EqualsFolded(text, "false")));
}

bool IsWholeNumber(std::string_view number) {
  return number.find_first_of(".eE") == std::string_view::npos;
}

// Whether a double gives the number's digits back.
bool FitsDouble(std::string_view number) {
  const std::string_view mantissa = number.substr(0, number.find_first_of("eE"));
  const size_t first = mantissa.find_first_of("123456789");
  if (first == std::string_view::npos) return true;
  const auto digits = std::ranges::count_if(
      mantissa.substr(first, mantissa.find_last_of("123456789") + 1 - first), IsDecimalDigit);
  return digits <= (IsWholeNumber(number) ? 15 : 17) && ParseDouble(number).has_value();
}

// Numbers are those that JSON would take, so "007" and "+15550100" stay text.
std::optional<ColumnType::Kind> NumberKind(const SampledField& field, const CsvOptions& csv) {
  // Without types, these digits are labels, and the next file's may start with a zero.
  const bool is_label = HasWordIn("id zip zipcode postal postcode phone account sku", field.path);
  bool integers = true;
  bool doubles = true;
  bool any_finite = false;
  const std::string_view thousands = ThousandsMark(csv);
  std::string respelled;
  const bool numbers = AllValues(field, [&](Cell::Kind kind, std::string_view text) {
    if (kind == Cell::kString && IsIn("NaN Infinity -Infinity", text)) {
      integers = false;
      return true;
    }
    if (kind == Cell::kText && !thousands.empty()) {
      if (!Ungroup(text, thousands, csv.decimal_comma ? ',' : '.', respelled)) return false;
      text = respelled;
    }
    if (kind != Cell::kNumber && (kind != Cell::kText || !IsJsonNumber(text))) return false;
    if (kind == Cell::kText && is_label) return false;
    integers = integers && IsWholeNumber(text) && ParseInt64(text).has_value();
    doubles = doubles && FitsDouble(text);
    any_finite = true;
    return true;
  });
  if (!numbers || !any_finite || (!integers && !doubles)) return std::nullopt;
  // A measure that has only been 0 or -1, for "none", has not shown that it lacks fractions.
  const bool unproven =
      HasWordIn("time duration latency amount price cost total rate", field.path) &&
      AllValues(field,
                [](Cell::Kind /*kind*/, std::string_view text) { return IsIn("0 -1", text); });
  return integers && !unproven ? ColumnType::kInt64 : ColumnType::kDouble;
}

bool AllAreTimes(const SampledField& field, std::string_view pattern) {
  const TimeParser parser(absl::UTCTimeZone(), pattern);
  return AllValues(field, [&](Cell::Kind kind, std::string_view text) {
    return (kind == Cell::kString || kind == Cell::kText) && !ParseScaled(text, 0) &&
           parser.Timestamp(text).has_value();
  });
}

ColumnType TimeType(const SampledField& field) {
  const bool dates = AllValues(field, [](Cell::Kind /*kind*/, std::string_view text) {
    return text.size() <= 10 && text.find(':') == std::string_view::npos;
  });
  return {dates ? ColumnType::kDate : ColumnType::kTimestamp};
}

std::optional<TypeGuess> GuessTimeType(const SampledField& field) {
  // Patterns come first: 25/12/2026 needs none, but next month's 01/02/2027 will.
  for (const char separator : {'/', '.', '-'}) {
    for (const std::string_view clock : {"", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"}) {
      const std::string day_first = fmt::format("%d{0}%m{0}%Y{1}", separator, clock);
      const std::string month_first = fmt::format("%m{0}%d{0}%Y{1}", separator, clock);
      // A pattern admits ISO dates too, which must not count for it.
      const bool year_last = std::ranges::any_of(field.values, [&](const SampledValue& value) {
        return TrimSpace(value.text).find(separator) <= 2;
      });
      if (!year_last) break;
      const bool by_day = AllAreTimes(field, day_first);
      const bool by_month = AllAreTimes(field, month_first);
      if (by_day && by_month) return TypeGuess{.undecided_format = day_first};
      if (by_day || by_month) return TypeGuess{TimeType(field), by_day ? day_first : month_first};
    }
  }
  if (AllAreTimes(field, "")) return TypeGuess{TimeType(field)};
  return std::nullopt;
}

// Text that is named like a date, and counts the days of 2000 to 2049 as a spreadsheet does.
std::optional<TypeGuess> GuessSerialDays(const SampledField& field) {
  if (!HasWordIn("date datetime timestamp ts day at", field.path) &&
      !EqualsFolded(field.path, "time")) {
    return std::nullopt;
  }
  const TimeParser parser(absl::UTCTimeZone(), kSpreadsheetTime);
  const bool serial = AllValues(field, [&](Cell::Kind kind, std::string_view text) {
    const int64_t days = parser.Timestamp(text).value_or(0) / kMicrosPerDay;
    return kind == Cell::kText && text.find('-') == std::string_view::npos && days >= 10'957 &&
           days < 29'220;
  });
  if (!serial) return std::nullopt;
  return TypeGuess{{ColumnType::kTimestamp}, std::string(kSpreadsheetTime)};
}

// Whether it is always an object with a few members, as opposed to one whose keys are data.
bool IsFlattened(const SampledField& field, const RecordSample& sample) {
  constexpr size_t kMostMembers = 50;
  if (std::ranges::any_of(field.values,
                          [](const SampledValue& value) { return value.kind != Cell::kNested; }))
    return false;
  const std::string below = field.path + ".";
  size_t members = 0;
  for (const SampledField& other : sample.fields) {
    if (other.top_level || !other.path.starts_with(below) || other.values.empty()) continue;
    const std::string_view name = std::string_view(other.path).substr(below.size());
    if (name.find('.') != std::string_view::npos) continue;
    if (name.empty() || LooksLikeData(name) || ++members > kMostMembers) return false;
  }
  return members > 0;
}

// The top-level fields, with the members of a flattened one in its place.
std::vector<const SampledField*> FlattenedFields(const RecordSample& sample) {
  std::vector<const SampledField*> fields;
  std::set<std::string> flattened;
  for (const SampledField& field : sample.fields) {
    if (!field.top_level && !flattened.contains(field.path.substr(0, field.path.rfind('.'))))
      continue;
    if (IsFlattened(field, sample)) {
      flattened.insert(field.path);
    } else if (!field.path.empty() && IsStorableText(field.path)) {
      fields.push_back(&field);
    }
  }
  return fields;
}

// The fields to declare, in their order unless there are too many.
std::vector<const SampledField*> ChooseFields(const RecordSample& sample, Doubts& doubts) {
  constexpr size_t kMostColumns = 200;
  std::vector<const SampledField*> fields;
  std::vector<std::string> all_null;
  for (const SampledField* field : FlattenedFields(sample)) {
    if (field->values.empty()) {
      all_null.push_back(field->path);
    } else {
      fields.push_back(field);
    }
  }
  if (!all_null.empty()) {
    doubts.push_back(
        fmt::format("records.columns: the sample has only nulls for {}, left in _rest for want of "
                    "a type.",
                    QuotedList(all_null)));
  }
  if (fields.size() <= kMostColumns) return fields;
  doubts.push_back(fmt::format(
      "records.columns: only the {} commonest of {} fields are declared; the others go to _rest.",
      kMostColumns, fields.size()));
  std::ranges::stable_sort(fields, std::greater<>(),
                           [](const SampledField* field) { return field->values.size(); });
  fields.resize(kMostColumns);
  return fields;
}

// A cell of CSV is of any kind.
bool HasMixedKinds(const SampledField& field) {
  std::set<Cell::Kind> kinds;
  for (const SampledValue& value : field.values) kinds.insert(value.kind);
  kinds.erase(Cell::kText);
  return kinds.size() > 1;
}

// Fields whose own names will do get them first, so that "_id" does not take the name of "id".
void NameColumns(std::vector<Column>& columns) {
  ColumnNamer namer;
  for (const bool plain : {true, false}) {
    for (Column& column : columns) {
      const std::string& field = column.from_key.empty() ? column.from : column.from_key;
      if (column.name.empty() && (!plain || ColumnNamer().Name(field) == field)) {
        column.name = namer.Name(field);
      }
    }
  }
}

}  // namespace

TypeGuess GuessType(const SampledField& field, const CsvOptions& csv) {
  if (std::ranges::find(field.values, Cell::kNested, &SampledValue::kind) != field.values.end()) {
    return {{ColumnType::kJson}};
  }
  if (AllValues(field, IsTruthValue)) return {{ColumnType::kBool}};
  if (std::optional<TypeGuess> days = GuessSerialDays(field)) return *std::move(days);
  if (const std::optional<ColumnType::Kind> kind = NumberKind(field, csv)) {
    return {{*kind}};
  }
  return GuessTimeType(field).value_or(TypeGuess());
}

std::vector<Column> GuessColumns(const RecordSample& sample,
                                 std::span<const std::string> key_fields, const CsvOptions& csv,
                                 Doubts& doubts) {
  std::vector<Column> columns;
  std::vector<std::string> mixed;
  for (const SampledField* field : ChooseFields(sample, doubts)) {
    const TypeGuess guess = GuessType(*field, csv);
    columns.push_back({.type = guess.type, .from = field->path, .format = guess.format});
    if (HasMixedKinds(*field) && guess.type.kind != ColumnType::kDouble) {
      mixed.push_back(field->path);
    }
    if (guess.format == kSpreadsheetTime) {
      doubts.push_back(fmt::format(
          "records.columns: the numbers in \"{}\" are taken for a spreadsheet's serial days.",
          field->path));
    }
    if (guess.undecided_format) {
      doubts.push_back(fmt::format(
          "records.columns: in \"{}\" the day or the month could come first, so it is text. Make "
          "it a date or timestamp with a \"format\" such as \"{}\".",
          field->path, *guess.undecided_format));
    }
  }
  if (!mixed.empty()) {
    doubts.push_back(fmt::format(
        "records.columns: the values of {} are of several types, so string or json holds them.",
        QuotedList(mixed)));
  }
  for (const std::string& name : key_fields) {
    if (std::ranges::find(columns, name, &Column::from) == columns.end()) {
      columns.push_back({.from_key = name});
    }
  }
  NameColumns(columns);
  return columns;
}

}  // namespace partingest
