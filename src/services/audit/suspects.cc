#include "services/audit/suspects.h"

#include <utility>

namespace partingest {
namespace {

// In this order within a key.
enum SuspectSide { kListedAndRead, kListedOnly, kSuspectRow };

}  // namespace

Suspects::Suspects(const Inspection& inspection, const RowComparer& comparer, VerifyResult& result)
    : inspection_(inspection),
      spec_(inspection.spec()),
      comparer_(comparer),
      result_(result),
      sorter_(inspection.NewSorter(inspection.spec().options.limits.memory / 16)) {}

absl::Status Suspects::AddListed(const ObjectInfo& object, bool was_read) {
  return sorter_.Add(object.key, was_read ? kListedAndRead : kListedOnly, object.version);
}

absl::Status Suspects::AddRow(const Row& row, const Row* record) {
  std::string packed;
  PackRow(row, packed);
  if (record != nullptr) PackRow(*record, packed);
  return sorter_.Add(row.key, kSuspectRow, packed);
}

absl::Status Suspects::Settle() {
  return sorter_.Drain(
      [this](int64_t side, std::string_view payload) {
        if (side != kSuspectRow) {
          origin_.listed_version = payload;
          origin_.was_read = side == kListedAndRead;
          return absl::OkStatus();
        }
        const HeldRow row(payload);
        if (payload.empty()) return Settle(*row, nullptr);
        const HeldRow record(payload);
        return Settle(*row, &*record);
      },
      [this] {
        origin_ = {};
        return absl::OkStatus();
      });
}

absl::Status Suspects::Settle(const Row& row, const Row* record) {
  PARTINGEST_ASSIGN_OR_RETURN(int64_t* const kept, Excuse(row));
  if (kept != nullptr && (record == nullptr || StoredRowOutranks(spec_.table, row, *record))) {
    ++*kept;
  } else if (record == nullptr) {
    AddFinding(result_.unexpected, row);
  } else {
    AddFinding(result_.different, *record, comparer_.Differences(*record, row));
  }
  return absl::OkStatus();
}

absl::StatusOr<int64_t*> Suspects::Excuse(const Row& row) {
  constexpr int64_t* kNone = nullptr;
  if (origin_.listed_version == row.version) {
    return origin_.was_read ? kNone : &result_.rows_unverified;
  }
  if (origin_.partition != row.partition) {
    PARTINGEST_ASSIGN_OR_RETURN(auto found, inspection_.ledger().FindObjects(
                                                spec_.options.name, row.partition, {&row.key, 1}));
    origin_.partition = row.partition;
    origin_.known = std::move(found.front());
  }
  const std::optional<ObjectRecord>& known = origin_.known;
  if (!known) return kNone;
  // Only `merge` keeps the rows of one version once another is loaded.
  const bool replaced = known->state == ObjectState::kLoaded && known->version != row.version;
  if (replaced && spec_.table.mode != Mode::kMerge) return kNone;
  return origin_.listed_version ? &result_.rows_superseded : &result_.rows_vanished;
}

}  // namespace partingest
