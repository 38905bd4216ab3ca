#include <algorithm>

#include "base/status.h"
#include "partingest/upkeep.h"
#include "simulation/world.h"

namespace partingest::simulation {

absl::Status World::Erase(const std::string& value, const Script& script) {
  erased_.try_emplace(value, false);
  PARTINGEST_RETURN_IF_ERROR(OnNewWorker(script, [&](const Pipeline& pipeline) {
    return partingest::Erase(pipeline, table_.has_id ? "_id" : "payload", {&value, 1}).status();
  }));
  erased_[value] = true;
  return absl::OkStatus();
}

absl::Status World::SetErasedAside(std::vector<std::string>& rows,
                                   std::vector<std::string>& expected) const {
  for (const auto& erasure : erased_) {
    const std::string& value = erasure.first;
    const auto has_it = [&](const std::string& row) {
      return row.starts_with(value + " ") || row.ends_with(" " + value);
    };
    std::erase_if(expected, has_it);
    if (std::erase_if(rows, has_it) > 0 && erasure.second)
      return absl::InternalError("the table has the erased " + value);
  }
  return absl::OkStatus();
}

absl::Status World::Retract(
    const std::string& key,
    absl::FunctionRef<void(const std::function<absl::Status(const Script&)>&)> disturb) {
  const auto found = model_.keys().find(key);
  if (found == model_.keys().end() || found->second.deleted()) return absl::OkStatus();
  const auto is_its = [&](const std::string& row) {
    return row.find(" " + key + "@") != std::string::npos;
  };
  const auto retract = [&](const Script& script) {
    return OnNewWorker(script, [&](const Pipeline& pipeline) {
      return partingest::Retract(pipeline, key, {.force = true}).status();
    });
  };
  // It settles what an unfinished erasure has left.
  const auto reprocess = [](const Pipeline& pipeline) {
    return pipeline.Backfill({kFirstDay, kLastDay}, {.force = true, .reprocess = true}).status();
  };
  PARTINGEST_RETURN_IF_ERROR(OnNewWorker(nullptr, reprocess));
  std::vector<std::string> others = Rows();
  std::erase_if(others, is_its);
  disturb(retract);
  ExpireLeases();
  PARTINGEST_RETURN_IF_ERROR(retract(nullptr));
  LandInFlight();
  for (const bool again : {false, true}) {
    if (again) {
      Touch(key);
      PARTINGEST_RETURN_IF_ERROR(OnNewWorker(nullptr, reprocess));
    }
    std::vector<std::string> rows = Rows();
    PARTINGEST_RETURN_IF_ERROR(SetErasedAside(rows, others));
    if (std::ranges::any_of(rows, is_its))
      return absl::InternalError("the table has the retracted " + key);
    if (!std::ranges::includes(rows, others))
      return absl::InternalError("a retraction took other rows");
  }
  Put(key, {{{"new", 1, "new"}}});
  PARTINGEST_RETURN_IF_ERROR(OnNewWorker(nullptr, [](const Pipeline& pipeline) {
    return pipeline.Backfill({kFirstDay, kLastDay}, {.force = true}).status();
  }));
  return std::ranges::any_of(Rows(), is_its)
             ? absl::OkStatus()
             : absl::InternalError("a new version did not load after a retraction");
}

}  // namespace partingest::simulation
