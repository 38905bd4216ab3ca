#include "engine/commit/sink_gate.h"

#include <algorithm>

namespace partingest {

bool SinkGate::Admits(const Claim& claim) const {
  if (alone_) return false;
  if (claim.partitions.empty()) return partitions_.empty();
  return waiting_to_be_alone_ == 0 && (!claim.commits || commits_ < kCommitsAtOnce) &&
         std::ranges::none_of(claim.partitions,
                              [&](std::string_view one) { return partitions_.contains(one); });
}

SinkGate::Entry::Entry(SinkGate& gate, Claim claim) : gate_(gate), claim_(claim) {
  const bool alone = claim.partitions.empty();
  std::unique_lock lock(gate.mutex_);
  gate.waiting_to_be_alone_ += alone ? 1 : 0;
  gate.left_.wait(lock, [&] { return gate.Admits(claim); });
  gate.waiting_to_be_alone_ -= alone ? 1 : 0;
  gate.alone_ = alone;
  gate.partitions_.insert(claim.partitions.begin(), claim.partitions.end());
  gate.commits_ += claim.commits ? 1 : 0;
}

SinkGate::Entry::~Entry() {
  const std::scoped_lock lock(gate_.mutex_);
  gate_.alone_ = false;
  for (const std::string_view partition : claim_.partitions) gate_.partitions_.erase(partition);
  gate_.commits_ -= claim_.commits ? 1 : 0;
  gate_.left_.notify_all();
}

}  // namespace partingest
