#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "partingest/object_store.h"
#include "partingest/pipeline.h"
#include "partingest/report.h"

namespace partingest {

// One report of Amazon S3 Inventory: a list of what a bucket held, in CSV, Parquet or ORC.
struct Inventory {
  // Holds the report: the destination bucket, or a copy of it.
  std::shared_ptr<ObjectStore> store;
  // The key of its manifest.json there.
  std::string manifest_key;
};

struct InventoryReconciliation {
  // What was found and loaded. No object is reported as vanished, because an inventory may simply
  // be out of date. The report counts only the requests to the source.
  Reconciliation found;
  // When the inventory's scan began, and how long before the run that was. Unset only if the run
  // was stopped before it read that.
  std::optional<absl::Time> created;
  absl::Duration age;
  // How many current objects the inventory lists under `source.url`, and how many of them were
  // looked up in the source because the ledger does not have their version.
  int64_t keys = 0;
  int64_t keys_checked = 0;
};

// Does what Pipeline::Reconcile does, with an inventory in place of the listing, in bounded memory.
// An inventory is out of date, so each version is checked in the source before it is used. A
// partition with nothing new is neither leased nor written. This makes no list request and
// completes no partition, except that mode `replace` lists each partition that it rebuilds.
//
// Nothing is loaded if part of the inventory is missing (kNotFound) or fails its checksum
// (kDataLoss), or if it is in an unknown format or of another bucket than `source.url`
// (kInvalidArgument). Parquet and ORC need their Format in the pipeline's Host (else
// kUnimplemented).
absl::StatusOr<InventoryReconciliation> ReconcileInventory(
    const Pipeline& pipeline, const Inventory& inventory,
    const std::optional<DateRange>& range = std::nullopt, const RunOptions& run = {});

// The JSON of `found`, with an object "inventory" of `created`, `age_seconds`, `keys` and
// `keys_checked`.
std::string ToJson(const InventoryReconciliation& reconciliation);

}  // namespace partingest
