#include "stored_file.h"

namespace partingest::lake {

FileFilter FileFilter::Of(const RowQuery& query, bool days_by_arrival) {
  FileFilter filter;
  if (!query.first_partition.empty() || !query.last_partition.empty()) {
    filter.partitions = TextRange{.first = query.first_partition};
    if (!query.last_partition.empty()) filter.partitions->last = query.last_partition;
  }
  if (days_by_arrival) return filter;
  // The infinite times become the ends of int64_t, whose days are beyond any row's.
  filter.first_day = internal::DayOfMicros(absl::ToUnixMicros(query.first_time));
  filter.last_day =
      internal::DayOfMicros(absl::ToUnixMicros(query.end_time - absl::Nanoseconds(1)));
  return filter;
}

bool FileFilter::AdmitsDays(Day first, Day last) const {
  if (first != kNoDay && (last < first_day || first > last_day)) return false;
  if (!days) return true;
  const auto next = days->lower_bound(first);
  return next != days->end() && *next <= last;
}

bool FileFilter::Admits(const StoredFile& file) const {
  return AdmitsDays(file.day, file.day) &&
         (!partitions || partitions->Overlaps(file.RangeOf(kPartition)));
}

int64_t BytesOf(const Files& files) {
  int64_t bytes = 0;
  for (const FilePtr& file : files) bytes += file->size;
  return bytes;
}

}  // namespace partingest::lake
