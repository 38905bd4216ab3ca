#include "table_schema.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "fmt/format.h"
#include "lake/store_io.h"
#include "partingest/sink_rules.h"

namespace partingest::delta {
namespace {

// A table has the second only once it has a note, or if its days go by arrival.
constexpr int kFirstFormat = 1;
constexpr int kTableFormat = 2;
constexpr const char* kVectorsProperty = "delta.enableDeletionVectors";
constexpr const char* kVectorsFeature = "deletionVectors";
constexpr const char* kIndexedProperty = "delta.dataSkippingStatsColumns";
// As other engines do, the log describes only a table's first columns.
constexpr size_t kColumnsInLog = 32;
// In a field's metadata: Delta has no type for JSON text.
constexpr const char* kTypeNote = "partingest.type";

using lake::kFormatProperty;
using lake::Refusal;

std::string DeltaTypeName(const ColumnType& type) {
  if (type.kind == ColumnType::kInt64) return "long";
  if (type.kind == ColumnType::kBool) return "boolean";
  return type.kind == ColumnType::kJson ? "string" : ToString(type);
}

Json FieldOf(std::string_view name, const ColumnType& type) {
  Json field;
  field["name"] = name;
  field["type"] = DeltaTypeName(type);
  field["nullable"] = true;
  field["metadata"] = Json::object();
  if (type.kind == ColumnType::kJson) field["metadata"][kTypeNote] = "json";
  return field;
}

std::optional<ColumnType> TypeOfField(const Json& field) {
  std::string name = TextIn(field, "type");
  if (name == "long") name = "int64";
  if (name == "boolean") name = "bool";
  if (name == "string" && TextIn(Member(field, "metadata"), kTypeNote) == "json") name = "json";
  const absl::StatusOr<ColumnType> type = ParseColumnType(name);
  return type.ok() ? std::optional(*type) : std::nullopt;
}

// `side` is "Reader" or "Writer". At version `by_features`, a list says what a client must know.
absl::Status CheckProtocol(const Json& protocol, const std::string& side, int64_t newest,
                           int64_t by_features) {
  const int64_t version = IntegerIn(protocol, "min" + side + "Version");
  const std::string lower = absl::AsciiStrToLower(side);
  if (version <= newest) return absl::OkStatus();
  if (version != by_features) {
    return Refusal(fmt::format("needs Delta {} version {}, and partingest supports {}", lower,
                               version, newest));
  }
  for (const Json& feature : Member(protocol, lower + "Features")) {
    // A column of the variant type is refused by itself. Some engines list the feature without one.
    if (feature == "appendOnly" || feature == "invariants" || feature == kVectorsFeature ||
        feature == "variantType")
      continue;
    return Refusal(
        fmt::format("uses the Delta feature {}, which partingest does not support", Dump(feature)));
  }
  return absl::OkStatus();
}

bool ListsVectors(const Json& protocol, const char* list) {
  const Json& features = Member(protocol, list);
  return features.is_array() &&
         std::find(features.begin(), features.end(), kVectorsFeature) != features.end();
}

void EnableVectors(Json& protocol, Json& metadata) {
  // Writer version 2 implies these two, and version 7 implies nothing.
  if (IntegerIn(protocol, "minWriterVersion") != 7) {
    protocol["writerFeatures"] = Json::array({"appendOnly", "invariants"});
  }
  protocol["minReaderVersion"] = 3;
  protocol["minWriterVersion"] = 7;
  for (const char* list : {"readerFeatures", "writerFeatures"}) {
    if (!ListsVectors(protocol, list)) protocol[list].push_back(kVectorsFeature);
  }
  metadata["configuration"][kVectorsProperty] = "true";
}

// "interval 1 week", "2 days 12 hours". What cannot be understood is for ever, which deletes least.
absl::Duration ParseInterval(const std::string& text, absl::Duration otherwise) {
  if (text.empty()) return otherwise;
  const std::map<std::string, absl::Duration> units = {{"week", absl::Hours(7 * 24)},
                                                       {"day", absl::Hours(24)},
                                                       {"hour", absl::Hours(1)},
                                                       {"minute", absl::Minutes(1)},
                                                       {"second", absl::Seconds(1)},
                                                       {"millisecond", absl::Milliseconds(1)},
                                                       {"microsecond", absl::Microseconds(1)},
                                                       {"nanosecond", absl::Nanoseconds(1)}};
  std::vector<std::string> words =
      absl::StrSplit(absl::AsciiStrToLower(text), ' ', absl::SkipEmpty());
  std::erase(words, "interval");
  if (words.empty() || words.size() % 2 != 0) return absl::InfiniteDuration();
  absl::Duration sum;
  for (size_t i = 0; i < words.size(); i += 2) {
    if (words[i + 1].ends_with('s')) words[i + 1].pop_back();
    const auto unit = units.find(words[i + 1]);
    uint32_t count = 0;
    if (unit == units.end() || !absl::SimpleAtoi(words[i], &count)) return absl::InfiniteDuration();
    sum += unit->second * int64_t{count};
  }
  return sum;
}

void ReadDeltaProperties(const Json& properties, TableSchema& schema) {
  schema.marks_rows = absl::EqualsIgnoreCase(TextIn(properties, kVectorsProperty), "true");
  schema.append_only = absl::EqualsIgnoreCase(TextIn(properties, "delta.appendOnly"), "true");
  if (int64_t commits = 0;
      absl::SimpleAtoi(TextIn(properties, "delta.checkpointInterval"), &commits) && commits > 0) {
    schema.checkpoint_interval = commits;
  }
  schema.file_retention =
      ParseInterval(TextIn(properties, "delta.deletedFileRetentionDuration"), absl::Hours(7 * 24));
  schema.log_retention =
      ParseInterval(TextIn(properties, "delta.logRetentionDuration"), absl::Hours(30 * 24));
  if (absl::EqualsIgnoreCase(TextIn(properties, "delta.enableExpiredLogCleanup"), "false")) {
    schema.log_retention = absl::InfiniteDuration();
  }
  if (!TextIn(properties, "delta.setTransactionRetentionDuration").empty()) {
    schema.unwritable.Update(
        Refusal("sets delta.setTransactionRetentionDuration, which would expire the marks that "
                "keep rows from being loaded twice; unset it"));
  }
}

absl::Status ReadFields(const Json& fields, TableSchema& schema) {
  for (const Json& field : fields) {
    const std::string name = TextIn(field, "name");
    const std::optional<ColumnType> type = TypeOfField(field);
    if (Member(field, "nullable") == false ||
        Member(field, "metadata").contains("delta.invariants")) {
      schema.unwritable.Update(Refusal(fmt::format(
          "has a constraint on the column {}, which partingest cannot enforce; drop it", name)));
    }
    if (!type) {
      // Rewriting a file would lose its values.
      schema.unwritable.Update(
          Refusal(fmt::format("has the column {} of the type {}, which partingest cannot write",
                              name, Dump(Member(field, "type")))));
    } else if (name != "dt") {
      schema.columns.push_back({.name = name, .type = *type});
    }
  }
  return schema.FindOwnColumns("_partition");
}

// Whether the log is to have bounds for a declared column. Engines differ on how the property
// quotes a name.
bool SuitsIndex(const Column& column) {
  const ColumnType::Kind kind = column.type.kind;
  return kind != ColumnType::kDecimal && kind != ColumnType::kJson && kind != ColumnType::kBool &&
         !absl::ascii_isdigit(column.name[0]) && std::ranges::all_of(column.name, [](char c) {
           return absl::ascii_isalnum(c) || c == '_';
         });
}

void ReadIndexed(const Json& properties, TableSchema& schema) {
  // Without the list, readers go by a count of columns.
  schema.indexed.assign(schema.columns.size(), !properties.contains(kIndexedProperty));
  const std::vector<std::string> names =
      absl::StrSplit(TextIn(properties, kIndexedProperty), absl::ByAnyChar(",` "));
  for (const std::string& name : names) {
    if (const auto place = schema.Find(name)) schema.indexed[*place] = true;
  }
}

}  // namespace

absl::StatusOr<TableSchema> TableSchema::Parse(const Json& protocol, const Json& metadata,
                                               const lake::Settings& settings) {
  Json layout = Json::parse(TextIn(metadata, "schemaString"), nullptr, false);
  TableSchema schema;
  schema.id = TextIn(metadata, "id");
  if (!protocol.is_object() || schema.id.empty() || !Member(layout, "fields").is_array()) {
    return absl::DataLossError("has no protocol, id or schema in its log");
  }
  PARTINGEST_RETURN_IF_ERROR(CheckProtocol(protocol, "Reader", 1, 3));
  schema.unwritable = CheckProtocol(protocol, "Writer", 2, 7);
  PARTINGEST_RETURN_IF_ERROR(
      schema.ReadProperties(Member(metadata, "configuration"), kTableFormat, settings));
  ReadDeltaProperties(Member(metadata, "configuration"), schema);
  schema.marks_rows &=
      ListsVectors(protocol, "readerFeatures") && ListsVectors(protocol, "writerFeatures");
  if (Member(metadata, "partitionColumns") != Json::array({"dt"})) {
    return Refusal("is no longer partitioned by dt alone; restore that");
  }
  PARTINGEST_RETURN_IF_ERROR(ReadFields(layout["fields"], schema));
  ReadIndexed(Member(metadata, "configuration"), schema);
  return schema;
}

Actions NewTableActions(const TableSpec& table, const lake::Settings& settings, absl::Time now) {
  Json layout;
  layout["type"] = "struct";
  Json& fields = layout["fields"];
  for (const Column& column : table.columns) fields.push_back(FieldOf(column.name, column.type));
  for (const auto& [name, kind] : kSystemColumns) fields.push_back(FieldOf(name, {kind}));
  fields.push_back(FieldOf("dt", {ColumnType::kDate}));

  Json metadata;
  metadata["id"] = RandomUuid();
  metadata["name"] = table.name;
  metadata["format"]["provider"] = "parquet";
  metadata["format"]["options"] = Json::object();
  metadata["schemaString"] = Dump(layout);
  metadata["partitionColumns"].push_back("dt");
  metadata["createdTime"] = absl::ToUnixMillis(now);
  Json& properties = metadata["configuration"];
  properties =
      lake::OwnProperties(table, settings.days_by_arrival ? kTableFormat : kFirstFormat, settings);
  // Other engines then keep these too, and we find a partition's files by them.
  std::string indexed = "_id,_time,_source,_partition,_key";
  for (size_t i = 0; i < std::min(table.columns.size(), kColumnsInLog); ++i) {
    if (SuitsIndex(table.columns[i])) indexed += ',' + table.columns[i].name;
  }
  properties[kIndexedProperty] = indexed;

  Json protocol;
  protocol["minReaderVersion"] = 1;
  protocol["minWriterVersion"] = 2;
  if (settings.marks_rows) EnableVectors(protocol, metadata);
  return {NewAction("protocol", std::move(protocol)), NewAction("metaData", std::move(metadata))};
}

// New columns stay out of kIndexedProperty. Older files have no statistics for them, and delta-rs
// would skip those in a search for nulls.
Actions UpgradeActions(const TableSpec& table, const lake::Settings& settings,
                       const TableSchema& schema, Json protocol, Json metadata) {
  Json layout;
  for (const Column& column : table.columns) {
    if (schema.Find(column.name)) continue;
    if (layout.is_null()) layout = Json::parse(TextIn(metadata, "schemaString"));
    layout["fields"].push_back(FieldOf(column.name, column.type));
  }
  Actions actions;
  if (settings.marks_rows && !schema.marks_rows) {
    EnableVectors(protocol, metadata);
    actions.push_back(NewAction("protocol", std::move(protocol)));
  }
  if (!layout.is_null()) metadata["schemaString"] = Dump(layout);
  if (!layout.is_null() || !actions.empty())
    actions.push_back(NewAction("metaData", std::move(metadata)));
  return actions;
}

Actions FormatWithNotesActions(const Json& metadata) {
  const std::string format = std::to_string(kTableFormat);
  Actions actions;
  if (TextIn(Member(metadata, "configuration"), kFormatProperty) == format) return actions;
  actions.push_back(NewAction("metaData", metadata));
  actions.back()["metaData"]["configuration"][kFormatProperty] = format;
  return actions;
}

Json RetypeAction(std::span<const Column> columns, const Json& metadata) {
  Json changed = metadata;
  Json layout = Json::parse(TextIn(metadata, "schemaString"));
  std::vector<std::string> indexed =
      absl::StrSplit(TextIn(changed["configuration"], kIndexedProperty), ',', absl::SkipEmpty());
  for (const Column& column : columns) {
    const auto is_it = [&](const std::string& name) {
      return absl::EqualsIgnoreCase(name, column.name);
    };
    for (Json& field : layout["fields"]) {
      if (is_it(TextIn(field, "name"))) field["type"] = DeltaTypeName(column.type);
    }
    if (!SuitsIndex(column)) std::erase_if(indexed, is_it);
  }
  changed["schemaString"] = Dump(layout);
  if (!indexed.empty()) changed["configuration"][kIndexedProperty] = absl::StrJoin(indexed, ",");
  return NewAction("metaData", std::move(changed));
}

}  // namespace partingest::delta
