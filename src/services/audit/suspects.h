#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/group_sorter.h"
#include "engine/inspection.h"
#include "partingest/audit.h"
#include "services/audit/rows.h"

namespace partingest {

// The rows of a verified range that equal no record. Whether one is a fault depends on what became
// of its object, so they are sorted by key, together with the listing.
class Suspects {
 public:
  // All three outlive it.
  Suspects(const Inspection& inspection, const RowComparer& comparer, VerifyResult& result);

  absl::Status AddListed(const ObjectInfo& object, bool was_read);
  // `record` is the source's for the same id or place, if it has one.
  absl::Status AddRow(const Row& row, const Row* record);

  // Counts each row in the result.
  absl::Status Settle();

 private:
  absl::Status Settle(const Row& row, const Row* record);
  // The count of rightly kept rows that `row`'s origin puts it under; null if there is none.
  absl::StatusOr<int64_t*> Excuse(const Row& row);

  const Inspection& inspection_;
  const PipelineSpec& spec_;
  const RowComparer& comparer_;
  VerifyResult& result_;
  GroupSorter sorter_;

  // What is known of the key being settled.
  struct Origin {
    std::optional<std::string> listed_version;
    bool was_read = false;
    // The ledger's record of it in this partition.
    std::optional<std::string> partition;
    std::optional<ObjectRecord> known;
  } origin_;
};

}  // namespace partingest
