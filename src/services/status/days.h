#pragma once

#include <bitset>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "services/status/coverage.h"

namespace partingest {

// Numbers the dates, weeks or months of labels so that neighbours differ by one. A Monday's number
// is a multiple of 7, and so is a January's of 12.
int64_t DayNumber(std::string_view label);

// ExplainFlags for the days that a range touches. It reads a month of partitions on each
// side.
absl::StatusOr<std::vector<std::string>> DoubtsAbout(const Coverage& coverage,
                                                     const LedgerView& view,
                                                     const PartitionRange& range);

// A ledger's partitions added up by date, each date judged against those around it.
class Days {
 public:
  // The dates that `known` or `shown` touch.
  static absl::StatusOr<Days> Of(const Coverage& coverage, std::span<const PartitionFacts> known,
                                 std::span<const PartitionStatus> shown);

  // See PipelineStatus::days and Freshness::complete_through.
  std::vector<DayStatus> TouchedBy(std::span<const PartitionStatus> partitions) const;
  std::string CompleteThrough(const Coverage& coverage) const;

 private:
  using Hours = std::bitset<24>;

  struct Day {
    DayStatus status;
    // Closed, and not cut short by the pipeline's start or end.
    bool comparable = false;
    bool covered = false;
    // The label of the partition before its first.
    std::string before;
    // Under an hourly layout: the hours of the clock that it has, and those with an object.
    Hours hours;
    Hours filled;
  };

  // The records of the comparable days that lie up to `reach` steps before and after a day.
  std::vector<int64_t> Around(int64_t number, int64_t step, int64_t reach) const;
  bool UsuallyEmpty(int64_t number) const;
  // 0 if there is too little to go by.
  int64_t UsualRecords(int64_t number) const;
  // The hours that those days fill, if most of them fill all of these. Nothing if there is no day.
  std::optional<Hours> SteadyHours(int64_t number, int64_t step, int64_t reach) const;
  std::vector<std::string> MissingHours(int64_t number, const Day& day) const;
  void Flag();

  Period period_ = Period::kAll;
  std::map<int64_t, Day> days_;
};

}  // namespace partingest
