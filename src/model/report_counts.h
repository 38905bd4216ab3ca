#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "partingest/report.h"

namespace partingest {

// Every count of a report, by its name in JSON output and in the stored history of runs.
inline constexpr auto kReportCounts = std::to_array<std::pair<const char*, int64_t Report::*>>({
    {"list_requests", &Report::list_requests},
    {"read_requests", &Report::read_requests},
    {"keys_listed", &Report::keys_listed},
    {"bytes_read", &Report::bytes_read},
    {"partitions_listed", &Report::partitions_listed},
    {"commits", &Report::commits},
    {"objects_ingested", &Report::objects_ingested},
    {"objects_skipped", &Report::objects_skipped},
    {"objects_failed", &Report::objects_failed},
    {"objects_ignored", &Report::objects_ignored},
    {"objects_late", &Report::objects_late},
    {"objects_changed", &Report::objects_changed},
    {"records_read", &Report::records_read},
    {"records_rejected", &Report::records_rejected},
    {"records_misplaced", &Report::records_misplaced},
    {"sink_warnings", &Report::sink_warnings},
    {"records_filtered", &Report::records_filtered},
    {"records_erased", &Report::records_erased},
    {"values_rescued", &Report::values_rescued},
});

// How many entries a list in a report holds.
inline constexpr size_t kReportEntries = 1000;

// Adds `part`'s counts and lists to `total`'s.
void AddToReport(const Report& part, Report& total);
void AddUndeclaredFields(const std::map<std::string, int64_t>& fields, Report& total);

// Requests count whether or not they succeed.
struct RequestCounts {
  std::atomic<int64_t> lists = 0;
  std::atomic<int64_t> stats = 0;
  std::atomic<int64_t> reads = 0;
  std::atomic<int64_t> puts = 0;
  // Objects and prefixes in the pages.
  std::atomic<int64_t> keys_listed = 0;
  std::atomic<int64_t> bytes_read = 0;
  // The most entries in a page that had a successor. 0 if none had.
  std::atomic<int64_t> page_size = 0;
};

}  // namespace partingest
