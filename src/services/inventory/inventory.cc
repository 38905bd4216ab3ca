#include "partingest/inventory.h"

#include "base/json_output.h"
#include "base/status.h"
#include "base/urls.h"
#include "engine/engine.h"
#include "fmt/format.h"
#include "services/inventory/inventory_rows.h"
#include "source/wrappers/store_wrappers.h"

namespace partingest {
namespace {

// What the inventory's keys have before the source's. A source that is no bucket, such as a local
// copy, is taken to be the whole of the inventory's.
absl::StatusOr<std::string> SourcePrefix(std::string_view url, std::string_view source_bucket) {
  const std::string scheme = SchemeOf(url);
  const std::optional<BucketUrl> place = SplitBucketUrl(url, scheme);
  if (scheme == "file" || !place) return std::string();
  if (place->bucket != source_bucket) {
    return absl::InvalidArgumentError(
        fmt::format(R"(its sourceBucket is "{:.255}", but source.url is in the bucket "{}")",
                    source_bucket, place->bucket));
  }
  return place->root;
}

absl::Status ReadInventory(const Engine& engine, const Inventory& inventory, const RunOptions& run,
                           InventoryReconciliation& result, InventoryVisitor visit) {
  const PipelineSpec& spec = engine.spec();
  const std::shared_ptr<Clock>& clock = engine.host().clock();
  const absl::Time now = run.now.value_or(clock->Now());
  const std::shared_ptr<ObjectStore> store =
      WithRetries(WithRateLimits(inventory.store, run.rate, clock, run.stop), {}, clock, run.stop);
  PARTINGEST_ASSIGN_OR_RETURN(
      const InventoryManifest manifest,
      ReadInventoryManifest(*store, inventory.manifest_key, spec.memory.prefetch));
  PARTINGEST_ASSIGN_OR_RETURN(const std::string prefix,
                              SourcePrefix(spec.options.source.url, manifest.source_bucket));
  result.created = manifest.created;
  result.age = now - manifest.created;
  return ReadInventoryRows(spec, *store, inventory.manifest_key, manifest,
                           [&](std::string_view key, std::string_view tag) {
                             return key.starts_with(prefix) ? visit(key.substr(prefix.size()), tag)
                                                            : absl::OkStatus();
                           });
}

}  // namespace

absl::StatusOr<InventoryReconciliation> ReconcileInventory(const Pipeline& pipeline,
                                                           const Inventory& inventory,
                                                           const std::optional<DateRange>& range,
                                                           const RunOptions& run) {
  if (inventory.store == nullptr || inventory.manifest_key.empty()) {
    return absl::InvalidArgumentError("an inventory needs a store and its manifest's key");
  }
  const Engine engine(pipeline);
  InventoryReconciliation result;
  const auto keys = [&](InventoryVisitor visit) {
    return internal::Annotate(ReadInventory(engine, inventory, run, result, visit),
                              "inventory " + inventory.manifest_key);
  };
  PARTINGEST_RETURN_IF_ERROR(engine.Reconcile(keys, range, run, result));
  return result;
}

std::string ToJson(const InventoryReconciliation& reconciliation) {
  JsonOutput json = JsonOutput::parse(ToJson(reconciliation.found));
  json["inventory"] = {{"created", TimeJson(reconciliation.created)},
                       {"age_seconds", absl::ToInt64Seconds(reconciliation.age)},
                       {"keys", reconciliation.keys},
                       {"keys_checked", reconciliation.keys_checked}};
  return Dump(json);
}

}  // namespace partingest
