#include "model/host_calls.h"

#include "base/guarded.h"

namespace partingest {
namespace {

// A host's clock. At a call in which it throws, the system's stands in.
class GuardedClock final : public Clock {
 public:
  explicit GuardedClock(std::shared_ptr<Clock> clock) : clock_(std::move(clock)) {}

  absl::Time Now() override {
    absl::Time now;
    return GuardedVoid("the clock", [&] { now = clock_->Now(); }).ok() ? now : system_->Now();
  }

  bool SleepFor(absl::Duration duration, const std::stop_token& stop) override {
    bool slept = false;
    const auto sleep = [&] { slept = clock_->SleepFor(duration, stop); };
    return GuardedVoid("the clock", sleep).ok() ? slept : system_->SleepFor(duration, stop);
  }

 private:
  const std::shared_ptr<Clock> clock_;
  const std::shared_ptr<Clock> system_ = NewSystemClock();
};

}  // namespace

HostCalls::HostCalls(std::string pipeline, Host host)
    : pipeline_(std::move(pipeline)), host_(std::move(host)) {
  host_.clock = host_.clock ? std::make_shared<GuardedClock>(host_.clock) : NewSystemClock();
}

void HostCalls::Log(LogEvent::Level level, std::string_view name, LogFields fields) const {
  if (!host_.log) return;
  fields.emplace(fields.begin(), "pipeline", pipeline_);
  const std::scoped_lock lock(mutex_);
  const LogEvent event{.time = host_.clock->Now(),
                       .level = level,
                       .name = std::string(name),
                       .fields = std::move(fields)};
  GuardedVoid("the log", [&] { host_.log(event); }).IgnoreError();
}

void HostCalls::Tell(const Progress& progress) const {
  if (!host_.progress) return;
  const std::scoped_lock lock(mutex_);
  GuardedVoid("the progress", [&] { host_.progress(progress); }).IgnoreError();
}

}  // namespace partingest
