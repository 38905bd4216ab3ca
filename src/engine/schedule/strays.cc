#include "engine/schedule/strays.h"

#include <iterator>
#include <utility>

#include "model/sweep_model.h"

namespace partingest {

void Strays::Add(std::string_view key) {
  ++count_;
  keys_.emplace(key);
  if (keys_.size() > kReportEntries) keys_.erase(std::prev(keys_.end()));
}

void Strays::AddEarly(const Partition& partition, ObjectInfo object) {
  early_[partition.label].push_back(std::move(object));
  if (++early_count_ % kUsualPageSize == 0) status_.Update(JudgeEarly());
}

absl::Status Strays::Finish(Reconciliation& found) {
  status_.Update(JudgeEarly());
  found.objects_stray = count_;
  found.strays.assign(keys_.begin(), keys_.end());
  return status_;
}

absl::Status Strays::JudgeEarly() {
  for (const auto& [label, objects] : std::exchange(early_, {})) {
    std::vector<std::string_view> keys;
    keys.reserve(objects.size());
    for (const ObjectInfo& object : objects) keys.emplace_back(object.key);
    PARTINGEST_ASSIGN_OR_RETURN(
        const auto known, context_.ledger().FindObjects(context_.options().name, label, keys));
    for (size_t i = 0; i < objects.size(); ++i) {
      const std::optional<ObjectRecord>& record = known[i];
      const std::string& version = objects[i].version;
      if (!record || IsFailure(record->state) || (!version.empty() && version != record->version)) {
        Add(objects[i].key);
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace partingest
