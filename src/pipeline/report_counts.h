#pragma once

#include <array>
#include <cstdint>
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
});

}  // namespace partingest
