#include "base/json_output.h"
#include "model/report_json.h"
#include "partingest/audit.h"

namespace partingest {
namespace {

// As the table spells it.
JsonOutput EventTimeJson(const std::optional<absl::Time>& time) {
  if (!time) return nullptr;
  return ToString(Value(absl::ToUnixMicros(*time)), {.kind = ColumnType::kTimestamp});
}

JsonOutput ExampleJson(const Discrepancy& example) {
  JsonOutput json = {{"id", nullptr}, {"key", example.key}, {"row", example.row}};
  if (!example.id.empty()) json["id"] = example.id;
  if (!example.columns.empty()) json["columns"] = example.columns;
  return json;
}

JsonOutput ExampleJson(const Failure& example) { return FailureJson(example); }

template <typename Example>
void PutFindings(const char* name, const Findings<Example>& findings, JsonOutput& json,
                 JsonOutput& examples) {
  json[name] = findings.count;
  JsonOutput& list = examples[name] = JsonOutput::array();
  for (const Example& example : findings.examples) list.push_back(ExampleJson(example));
}

JsonOutput OriginJson(const RowOrigin& origin) {
  JsonOutput json = {{"key", origin.key},       {"version", origin.version},
                     {"row", origin.row},       {"partition", origin.partition},
                     {"source", origin.source}, {"time", EventTimeJson(origin.time)},
                     {"current", nullptr},      {"object", nullptr}};
  json["url"] = origin.url.empty() ? JsonOutput(nullptr) : JsonOutput(origin.url);
  json["vanished"] = origin.vanished ? JsonOutput(*origin.vanished) : JsonOutput(nullptr);
  json["loaded_at"] = TimeJson(origin.current() ? origin.object->loaded_at : std::nullopt);
  if (origin.object) {
    json["current"] = origin.current();
    json["object"] = {{"version", origin.object->version},
                      {"modified", TimeJson(origin.object->modified)},
                      {"size", origin.object->size},
                      {"late", origin.object->late}};
  }
  return json;
}

JsonOutput SideJson(const CutoverSide& side) {
  JsonOutput json = {{"first_partition", side.first_partition},
                     {"last_partition", side.last_partition},
                     {"objects_read", side.objects_read},
                     {"records_read", side.records_read},
                     {"records_rejected", side.records_rejected},
                     {"objects_dismissed", side.objects_dismissed},
                     {"newest_object", TimeJson(side.newest_object)},
                     {"events", side.events},
                     {"duplicates", side.duplicates},
                     {"newest_event", EventTimeJson(side.newest_event)},
                     {"fields_only_here", side.fields_only_here}};
  JsonOutput examples;
  PutFindings("objects_unreadable", side.objects_unreadable, json, examples);
  json["examples"] = examples;
  return json;
}

}  // namespace

std::string ToJson(const TraceResult& result) {
  JsonOutput rows = JsonOutput::array();
  for (const RowOrigin& origin : result.rows) rows.push_back(OriginJson(origin));
  JsonOutput json = {{"id", result.id}, {"found", !rows.empty()}};
  if (!rows.empty()) json.update(rows.front());
  json["rows"] = rows;
  return Dump(json);
}

std::string ToJson(const VerifyResult& result) {
  JsonOutput json = {{"ok", result.ok()}};
  JsonOutput examples;
  PutFindings("missing", result.missing, json, examples);
  PutFindings("unexpected", result.unexpected, json, examples);
  PutFindings("different", result.different, json, examples);
  PutFindings("objects_not_loaded", result.objects_not_loaded, json, examples);
  PutFindings("failures", result.failures, json, examples);
  PutFindings("objects_unreadable", result.objects_unreadable, json, examples);
  PutFindings("objects_dismissed", result.objects_dismissed, json, examples);
  json.update({{"partitions_verified", result.partitions_verified},
               {"partitions_expired", result.partitions_expired},
               {"objects_read", result.objects_read},
               {"records_read", result.records_read},
               {"records_rejected", result.records_rejected},
               {"records_filtered", result.records_filtered},
               {"records_erased", result.records_erased},
               {"rows_matched", result.rows_matched},
               {"rows_from_elsewhere", result.rows_from_elsewhere},
               {"rows_superseded", result.rows_superseded},
               {"rows_vanished", result.rows_vanished},
               {"rows_unverified", result.rows_unverified},
               {"strict", result.strict},
               {"unchecked", result.unchecked},
               {"examples", examples}});
  return Dump(json);
}

std::string ToJson(const CutoverResult& result) {
  JsonOutput json = {{"ok", result.ok()},           {"reasons", result.reasons},
                     {"warnings", result.warnings}, {"begin", TimeJson(result.begin)},
                     {"end", TimeJson(result.end)}, {"matched", result.matched}};
  JsonOutput examples;
  PutFindings("only_old", result.only_old, json, examples);
  PutFindings("only_new", result.only_new, json, examples);
  PutFindings("different", result.different, json, examples);
  json["old_source"] = SideJson(result.old_source);
  json["new_source"] = SideJson(result.new_source);
  json["examples"] = examples;
  return Dump(json);
}

}  // namespace partingest
