#include "definition.h"

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "base/status.h"
#include "fmt/format.h"
#include "partingest/sink_rules.h"

namespace partingest::lake {
namespace {

constexpr const char* kModeProperty = "partingest.mode";
constexpr const char* kHasIdProperty = "partingest.hasId";
constexpr const char* kDaysProperty = "partingest.partitionBy";

}  // namespace

absl::Status Settings::TakeFrom(AdapterOptions& options) {
  if (const auto given = options.extract("compact_after")) {
    if (!absl::SimpleAtoi(given.mapped(), &compact_after) || compact_after < 0 ||
        compact_after == 1) {
      return absl::InvalidArgumentError(
          "sink.options.compact_after: is a number of files from 2, or 0 for never");
    }
  }
  if (const auto given = options.extract("partition_by")) {
    days_by_arrival = given.mapped() == "arrival";
    if (!days_by_arrival && given.mapped() != "event") {
      return absl::InvalidArgumentError(R"(sink.options.partition_by: is "event" or "arrival")");
    }
  }
  return absl::OkStatus();
}

absl::Status Definition::ReadProperties(const Json& properties, int newest_format,
                                        const Settings& settings) {
  int format = 0;
  if (!absl::SimpleAtoi(TextIn(properties, kFormatProperty), &format)) {
    return Refusal(fmt::format("was not made by partingest; {}", settings.elsewhere));
  }
  if (format > newest_format) {
    return Refusal(fmt::format("has format {}, and this partingest knows {}; upgrade partingest",
                               format, newest_format));
  }
  mode = TextIn(properties, kModeProperty);
  has_id = TextIn(properties, kHasIdProperty) == "true";
  days_by_arrival = TextIn(properties, kDaysProperty) == "arrival";
  return absl::OkStatus();
}

absl::Status Definition::FindOwnColumns(std::string_view partition) {
  // The formats have no type for JSON text.
  const auto stored = [](ColumnType::Kind kind) {
    return kind == ColumnType::kJson ? ColumnType::kString : kind;
  };
  for (size_t i = 0; i < kSystemColumns.size(); ++i) {
    const std::string_view name = i == kPartition ? partition : kSystemColumns[i].name;
    const ColumnType::Kind kind = stored(kSystemColumns[i].kind);
    const std::optional<size_t> place = Find(name);
    if (!place || stored(columns[*place].type.kind) != kind) {
      return Refusal(fmt::format("has lost its column {} of the type {}; restore it", name,
                                 ToString(ColumnType{kind})));
    }
    own[i] = *place;
  }
  return absl::OkStatus();
}

absl::Status Definition::CheckDays(const Settings& settings) const {
  if (days_by_arrival == settings.days_by_arrival) return absl::OkStatus();
  return Refusal(fmt::format(
      R"(sink.options.partition_by: the {} table was made with "{}", and its rows cannot change )"
      "their days; restore that setting, or {}",
      settings.format, days_by_arrival ? "arrival" : "event", settings.elsewhere));
}

absl::Status Definition::CheckFits(const TableSpec& table, const Settings& settings) const {
  PARTINGEST_RETURN_IF_ERROR(CheckDays(settings));
  const auto refuse = [&](const std::string& fact) {
    return Refusal(fmt::format("the {} table {} {}; restore that setting, or {}", settings.format,
                               table.name, fact, settings.elsewhere));
  };
  if (mode != ToString(table.mode)) return refuse("has mode " + mode);
  if (has_id != table.has_id) return refuse(has_id ? "has an id" : "has no id");
  for (const Column& column : table.columns) {
    const std::optional<size_t> place = Find(column.name);
    if (place && columns[*place].type != column.type) {
      return refuse(fmt::format("has the column {} as {} (`partingest migrate` widens a type)",
                                column.name, ToString(columns[*place].type)));
    }
  }
  return absl::OkStatus();
}

Json OwnProperties(const TableSpec& table, int format, const Settings& settings) {
  Json properties;
  properties[kFormatProperty] = std::to_string(format);
  properties[kModeProperty] = ToString(table.mode);
  properties[kHasIdProperty] = table.has_id ? "true" : "false";
  if (settings.days_by_arrival) properties[kDaysProperty] = "arrival";
  return properties;
}

absl::Status CheckColumnNames(const TableSpec& table, std::string_view format,
                              std::string_view forbidden) {
  for (const Column& column : table.columns) {
    const bool is_day = absl::EqualsIgnoreCase(column.name, "dt");
    const size_t bad = column.name.find_first_of(forbidden);
    if (!is_day && bad == std::string::npos) continue;
    return absl::InvalidArgumentError(fmt::format(
        R"(records.columns: the {} table cannot have the column "{}", as {}; give it another )"
        R"("name", and keep this one in "from")",
        format, column.name,
        is_day ? "dt holds each row's day"
               : fmt::format("its readers fail on '{}' in a name", column.name[bad])));
  }
  return absl::OkStatus();
}

}  // namespace partingest::lake
