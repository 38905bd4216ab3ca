#include "model/report_counts.h"

#include <algorithm>
#include <vector>

namespace partingest {
namespace {

template <typename Entry>
void AddEntries(const std::vector<Entry>& part, std::vector<Entry>& total) {
  const size_t count = std::min(part.size(), kReportEntries - total.size());
  total.insert(total.end(), part.begin(), part.begin() + static_cast<ptrdiff_t>(count));
}

// For what stands, which can be met more than once in a run.
template <typename Entry>
void AddNewEntries(const std::vector<Entry>& part, std::vector<Entry>& total) {
  for (const Entry& entry : part) {
    if (total.size() < kReportEntries && std::ranges::count(total, entry) == 0)
      total.push_back(entry);
  }
}

}  // namespace

void AddUndeclaredFields(const std::map<std::string, int64_t>& fields, Report& total) {
  for (const auto& [name, records] : fields) {
    if (total.undeclared_fields.size() < kReportEntries || total.undeclared_fields.contains(name)) {
      total.undeclared_fields[name] += records;
    }
  }
}

void AddToReport(const Report& part, Report& total) {
  for (const auto& [name, count] : kReportCounts) total.*count += part.*count;
  AddUndeclaredFields(part.undeclared_fields, total);
  AddEntries(part.late, total.late);
  AddEntries(part.changed, total.changed);
  AddEntries(part.partitions_busy, total.partitions_busy);
  AddNewEntries(part.failures, total.failures);
  AddNewEntries(part.warnings, total.warnings);
  total.full_scan = total.full_scan || part.full_scan;
}

}  // namespace partingest
