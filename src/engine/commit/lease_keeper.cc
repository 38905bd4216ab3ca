#include "engine/commit/lease_keeper.h"

#include <system_error>
#include <utility>

namespace partingest {
namespace {

constexpr int kLooksInATerm = 4;
// A sink can work long without a sign of life, as on one large statement. After this it has hung.
constexpr int kQuietTerms = 2;

}  // namespace

LeaseKeeper::LeaseKeeper(RunContext& context, std::function<bool()> busy)
    : context_(context), busy_(std::move(busy)) {
  try {
    renewer_ = std::jthread([this](const std::stop_token& stop) { KeepRenewing(stop); });
  } catch (const std::system_error& error) {
    // A lease that expires costs time at worst.
    context_.log().Write(LogEvent::kWarning, "leases_not_renewed", {{"error", error.what()}});
  }
}

absl::StatusOr<Lease> LeaseKeeper::Acquire(const std::string& partition) {
  const absl::Time now = context_.clock().Now();
  PARTINGEST_ASSIGN_OR_RETURN(Lease lease,
                              context_.ledger().Acquire(context_.options().name, partition, now,
                                                        now + context_.options().limits.lease));
  const std::scoped_lock lock(mutex_);
  held_.push_back(lease);
  return lease;
}

void LeaseKeeper::Release(const Lease& lease) {
  {
    const std::scoped_lock lock(mutex_);
    held_.remove_if([&](const Lease& held) { return held.partition == lease.partition; });
  }
  // If this fails, the lease ends with the ledger's handle or expires.
  context_.ledger().Release(lease).IgnoreError();
}

void LeaseKeeper::KeepRenewing(const std::stop_token& stop) {
  const absl::Duration term = context_.options().limits.lease;
  // Paced by real time: a fake clock's sleep returns at once and moves its time.
  const std::shared_ptr<Clock> pace = NewSystemClock();
  int64_t activity = -1;
  int idle_looks = 0;
  while (pace->SleepFor(term / kLooksInATerm, stop)) {
    const int64_t before = std::exchange(activity, context_.log().activity());
    idle_looks = activity == before ? idle_looks + 1 : 0;
    if (idle_looks > (busy_() ? kQuietTerms * kLooksInATerm : 0)) continue;
    std::unique_lock lock(mutex_);
    const std::list<Lease> held = held_;
    lock.unlock();
    for (const Lease& lease : held) {
      // A lost lease shows at its holder's next write.
      context_.ledger().Renew(lease, context_.clock().Now() + term).IgnoreError();
    }
  }
}

}  // namespace partingest
