#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "services/status/coverage.h"

namespace partingest {

// Numbers the dates, or the months, of labels so that neighbours differ by one. A Monday's number
// is a multiple of 7, and so is a January's of 12.
int64_t DayNumber(std::string_view label);

// A ledger's partitions added up by date, each date judged against those around it.
class Days {
 public:
  static absl::StatusOr<Days> Of(const Coverage& coverage, std::span<const PartitionFacts> known);

  // See PipelineStatus::days and Freshness::complete_through.
  std::vector<DayStatus> TouchedBy(std::span<const PartitionStatus> partitions) const;
  std::string CompleteThrough() const;

 private:
  struct Day {
    DayStatus status;
    // Closed, and not cut short by the pipeline's start or end.
    bool comparable = false;
    bool covered = false;
  };

  // The records of the comparable days that lie up to `reach` steps before and after a day.
  std::vector<int64_t> Around(int64_t number, int64_t step, int64_t reach) const;
  bool UsuallyEmpty(int64_t number) const;
  // 0 if there is too little to go by.
  int64_t UsualRecords(int64_t number) const;
  void Flag();

  Period period_ = Period::kAll;
  std::string start_;
  std::map<int64_t, Day> days_;
};

}  // namespace partingest
