#include "model/report_json.h"

#include "model/report_counts.h"
#include "partingest/work.h"

namespace partingest {
namespace {

JsonOutput PlanJson(const Plan& plan) {
  JsonOutput items = JsonOutput::array();
  for (const Plan::Item& item : plan.items) {
    items.push_back(
        {{"partition", item.partition}, {"objects", item.objects}, {"bytes", item.bytes}});
  }
  return {{"items", items},
          {"partitions_listed", plan.partitions_listed},
          {"list_requests", plan.list_requests},
          {"keys_listed", plan.keys_listed},
          {"full_scan", plan.full_scan},
          {"warnings", plan.warnings}};
}

}  // namespace

JsonOutput FailureJson(const Failure& failure) {
  return {{"partition", failure.partition}, {"key", failure.key}, {"reason", failure.reason}};
}

JsonOutput ReportJson(const Report& report) {
  JsonOutput failures = JsonOutput::array();
  for (const Failure& failure : report.failures) failures.push_back(FailureJson(failure));
  JsonOutput json;
  for (const auto& [name, count] : kReportCounts) json[name] = report.*count;
  json.update({{"late", report.late},
               {"changed", report.changed},
               {"undeclared_fields", report.undeclared_fields},
               {"failures", failures},
               {"partitions_busy", report.partitions_busy},
               {"warnings", report.warnings},
               {"full_scan", report.full_scan},
               {"stopped", report.stopped},
               {"capped", report.capped},
               {"elapsed_seconds", SecondsJson(report.elapsed)}});
  return json;
}

std::string ToJson(const Report& report) { return Dump(ReportJson(report)); }

std::string ToJson(const Reconciliation& reconciliation) {
  JsonOutput json = ReportJson(reconciliation.report);
  json["objects_vanished"] = reconciliation.objects_vanished;
  json["vanished"] = reconciliation.vanished;
  json["objects_stray"] = reconciliation.objects_stray;
  json["strays"] = reconciliation.strays;
  return Dump(json);
}

std::string ToJson(const Plan& plan, std::span<const WorkItem> work) {
  JsonOutput items = JsonOutput::array();
  for (const WorkItem& item : work) {
    items.push_back({{"from", item.range.from},
                     {"to", item.range.to},
                     {"objects", item.objects},
                     {"bytes", item.bytes}});
  }
  JsonOutput json = PlanJson(plan);
  json["work"] = items;
  return Dump(json);
}

}  // namespace partingest
