#pragma once

#include <set>

#include "absl/functional/function_ref.h"
#include "base/event_day.h"
#include "engine/inspection.h"

namespace partingest {

// Some days of a table that keeps an id once in each day. A record competes only with the rows of
// its own day, so an audit need not read the others.
class MergeDays {
 public:
  explicit MergeDays(const SinkTraits& traits) : by_arrival_(traits.days_by_arrival) {}

  internal::Day DayOf(const Row& row) const;
  void Add(const Row& record) { days_.insert(DayOf(record)); }

  // Visits each row of the days that were added once, whatever its source.
  absl::Status Read(const Inspection& inspection,
                    absl::FunctionRef<absl::Status(const Row&)> visit) const;

 private:
  const bool by_arrival_;
  std::set<internal::Day> days_;
};

}  // namespace partingest
