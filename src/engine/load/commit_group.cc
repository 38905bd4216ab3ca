#include "engine/load/commit_group.h"

#include <algorithm>
#include <utility>

#include "base/guarded.h"
#include "engine/run/task_pool.h"
#include "partingest/errors.h"
#include "source/wrappers/fault_judge.h"

namespace partingest {
namespace {

constexpr size_t kMostInAGroup = 64;
// For a commit of the usual size. It bounds what a slow store or a large partition delays.
constexpr absl::Duration kLongestWaitInAGroup = absl::Seconds(2);

}  // namespace

absl::Status CommitGroup::Add(size_t task, std::unique_ptr<PartitionLoad> load) {
  const absl::Time now = session_.context.clock().Now();
  std::unique_lock lock(mutex_);
  if (members_.empty()) since_ = now;
  fullness_ += load->writer().fullness();
  stretch_ = std::max(stretch_, load->writer().stretch());
  members_.push_back({task, std::move(load)});
  return IsDue(now) ? Finish(std::move(lock)) : absl::OkStatus();
}

absl::Status CommitGroup::CommitIfDue() {
  const absl::Time now = session_.context.clock().Now();
  std::unique_lock lock(mutex_);
  return IsDue(now) ? Finish(std::move(lock)) : absl::OkStatus();
}

absl::Status CommitGroup::Commit() { return Finish(std::unique_lock(mutex_)); }

bool CommitGroup::IsDue(absl::Time now) const {
  return members_.size() >= kMostInAGroup || fullness_ > 1 - PartitionWriter::kFullestToShare ||
         now - since_ >= kLongestWaitInAGroup * stretch_;
}

absl::Status CommitGroup::Finish(std::unique_lock<std::mutex> lock) {
  std::vector<Member> members = std::exchange(members_, {});
  fullness_ = 0;
  stretch_ = 1;
  lock.unlock();
  if (members.empty()) return absl::OkStatus();
  RunControl& control = session_.context.control();
  std::ranges::sort(members, {}, &Member::task);
  std::vector<PartitionWriter*> writers;
  writers.reserve(members.size());
  for (const Member& member : members) writers.push_back(&member.load->writer());
  PartitionWriter::FlushTogether(session_, writers);

  ErrorTally errors;
  // One partition's own fault must not cost the others, which have been read already.
  int transient_in_a_row = 0;
  bool all_would_fail = false;
  for (auto& [task, load] : members) {
    // Each of these would meet the same fault, and might wait long for it.
    if ((all_would_fail || control.stop().stop_requested()) && !load->writer().settled()) {
      continue;
    }
    const absl::StatusOr<TaskOutcome> outcome =
        Guarded("the layout", [&running = *load] { return running.Run(); });
    load.reset();
    const absl::Status status = ended_(task, outcome);
    errors.Add(status);
    transient_in_a_row = IsTransient(status) ? transient_in_a_row + 1 : 0;
    all_would_fail = all_would_fail || IsOutage(status) || transient_in_a_row > 1;
  }
  if (errors.hopeless()) control.GiveUp();
  return errors.first().ok() ? control.CheckStop() : errors.first();
}

}  // namespace partingest
