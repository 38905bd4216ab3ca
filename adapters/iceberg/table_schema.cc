#include "table_schema.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "fmt/format.h"
#include "lake/store_io.h"
#include "partingest/sink_rules.h"

namespace partingest::iceberg {

namespace {

using lake::Refusal;

constexpr int kTableFormat = 1;
// BigQuery forbids names that start with "_partition".
constexpr std::string_view kPartitionColumn = "_source_partition";
// The names of the columns that hold JSON text, which Iceberg has no type for.
constexpr const char* kJsonProperty = "partingest.json";

std::string IcebergTypeName(const ColumnType& type) {
  if (type.kind == ColumnType::kInt64) return "long";
  if (type.kind == ColumnType::kBool) return "boolean";
  if (type.kind == ColumnType::kTimestamp) return "timestamptz";
  return type.kind == ColumnType::kJson ? "string"
                                        : absl::StrReplaceAll(ToString(type), {{",", ", "}});
}

std::optional<ColumnType> TypeOfField(const Json& field, const Json& json_names) {
  std::string name = absl::StrReplaceAll(TextIn(field, "type"), {{" ", ""}});
  if (name == "timestamp") return std::nullopt;  // It has no zone.
  if (name == "long") name = "int64";
  if (name == "boolean") name = "bool";
  if (name == "timestamptz") name = "timestamp";
  if (name == "string" &&
      std::count(json_names.begin(), json_names.end(), Member(field, "name")) > 0)
    name = "json";
  const absl::StatusOr<ColumnType> type = ParseColumnType(name);
  return type.ok() ? std::optional(*type) : std::nullopt;
}

Json FieldOf(const Column& column, int64_t id) {
  return {{"id", id},
          {"name", column.name},
          {"required", false},
          {"type", IcebergTypeName(column.type)}};
}

std::string JsonNames(std::span<const Column> columns) {
  Json names = Json::array();
  for (const Column& column : columns) {
    if (column.type.kind == ColumnType::kJson) names.push_back(column.name);
  }
  return Dump(names);
}

// The entry of the metadata's `list` whose `key` is the metadata's `chosen`.
Json Chosen(const Json& metadata, const char* list, const char* key, const char* chosen) {
  for (const Json& entry : Member(metadata, list)) {
    if (IntegerIn(entry, key, -1) == IntegerIn(metadata, chosen)) return entry;
  }
  return nullptr;
}

void ReadFields(const Json& properties, TableSchema& schema) {
  const Json json_names = Json::parse(TextIn(properties, kJsonProperty), nullptr, false);
  for (const Json& field : Member(schema.schema, "fields")) {
    const std::string name = TextIn(field, "name");
    if (Member(field, "required") == true) {
      schema.unwritable.Update(Refusal(fmt::format(
          "requires the column {}, which partingest cannot enforce; make it optional", name)));
    }
    if (const std::optional<ColumnType> type = TypeOfField(field, json_names)) {
      schema.columns.push_back({.name = name, .type = *type});
      schema.field_ids.push_back(static_cast<int>(IntegerIn(field, "id")));
    } else {
      // Rewriting a file would lose its values.
      schema.unwritable.Update(
          Refusal(fmt::format("has the column {} of the type {}, which partingest cannot write",
                              name, Dump(Member(field, "type")))));
    }
  }
}

bool IsPartitionedByDay(const TableSchema& schema) {
  const Json& fields = Member(schema.spec, "fields");
  return schema.day && schema.columns[*schema.day].type.kind == ColumnType::kDate &&
         fields.is_array() && fields.size() == 1 && TextIn(fields[0], "transform") == "identity" &&
         IntegerIn(fields[0], "source-id") == schema.field_ids[*schema.day];
}

}  // namespace

absl::StatusOr<TableSchema> TableSchema::Parse(const Metadata& metadata,
                                               const lake::Settings& settings) {
  const Json& json = metadata.json();
  TableSchema schema;
  schema.id = TextIn(json, "table-uuid");
  schema.location = TextIn(json, "location");
  while (schema.location.ends_with('/')) schema.location.pop_back();
  schema.schema = Chosen(json, "schemas", "schema-id", "current-schema-id");
  schema.spec = Chosen(json, "partition-specs", "spec-id", "default-spec-id");
  schema.marks_rows = true;
  PARTINGEST_RETURN_IF_ERROR(schema.ReadProperties(metadata.properties(), kTableFormat, settings));
  if (const int64_t version = IntegerIn(json, "format-version"); version != 2) {
    return Refusal(fmt::format("has format-version {}, and partingest supports 2", version));
  }
  const bool lacks_current =
      metadata.current_id() != kNoSnapshot && metadata.Snapshot(metadata.current_id()).is_null();
  if (schema.id.empty() || !Member(schema.schema, "fields").is_array() || lacks_current) {
    return absl::DataLossError("has no id, schema or current snapshot in its metadata");
  }
  ReadFields(metadata.properties(), schema);
  PARTINGEST_RETURN_IF_ERROR(schema.FindOwnColumns(kPartitionColumn));
  schema.day = schema.Find("dt");
  if (!IsPartitionedByDay(schema))
    return Refusal("is no longer partitioned by dt alone; restore that");
  return schema;
}

Json CreateRequest(const TableSpec& table, const lake::Settings& settings) {
  std::vector<Column> columns = table.columns;
  for (const auto& [name, kind] : kSystemColumns) {
    columns.push_back(
        {.name = std::string(name == "_partition" ? kPartitionColumn : name), .type = {kind}});
  }
  columns.push_back({.name = "dt", .type = {ColumnType::kDate}});
  Json fields;
  for (const Column& column : columns) fields.push_back(FieldOf(column, std::ssize(fields) + 1));
  const Json day = {
      {"source-id", fields.size()}, {"field-id", 1000}, {"name", "dt"}, {"transform", "identity"}};

  Json properties = lake::OwnProperties(table, kTableFormat, settings);
  properties[kJsonProperty] = JsonNames(columns);
  properties["write.metadata.delete-after-commit.enabled"] = "true";
  properties["write.metadata.previous-versions-max"] = "20";
  return {{"schema", {{"type", "struct"}, {"schema-id", 0}, {"fields", std::move(fields)}}},
          {"partition-spec", {{"spec-id", 0}, {"fields", Json::array({day})}}},
          {"properties", std::move(properties)}};
}

Json ColumnUpdates(const Metadata& base, const TableSchema& schema,
                   std::span<const Column> columns) {
  Json changed = schema.schema;
  Json& fields = changed["fields"];
  std::vector<Column> all = schema.columns;
  int64_t last_id = IntegerIn(base.json(), "last-column-id");
  for (const Column& column : columns) {
    // A table that can be written has a column for each of its fields.
    const size_t place = schema.Find(column.name).value_or(all.size());
    if (place == all.size()) all.push_back(column);
    all[place].type = column.type;
    fields[place].update(FieldOf(all[place], ++last_id));
  }
  int64_t schema_id = 0;
  for (const Json& other : Member(base.json(), "schemas")) {
    schema_id = std::max(schema_id, IntegerIn(other, "schema-id") + 1);
  }
  changed["schema-id"] = schema_id;
  return Json::array({
      {{"action", "add-schema"}, {"schema", std::move(changed)}, {"last-column-id", last_id}},
      {{"action", "set-current-schema"}, {"schema-id", -1}},
      {{"action", "set-properties"}, {"updates", {{kJsonProperty, JsonNames(all)}}}},
  });
}

}  // namespace partingest::iceberg
