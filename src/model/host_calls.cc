#include "model/host_calls.h"

namespace partingest {

HostCalls::HostCalls(std::string pipeline, Host host)
    : pipeline_(std::move(pipeline)), host_(std::move(host)) {
  if (host_.clock == nullptr) host_.clock = NewSystemClock();
}

void HostCalls::Log(LogEvent::Level level, std::string_view name, LogFields fields) const {
  if (!host_.log) return;
  fields.emplace(fields.begin(), "pipeline", pipeline_);
  const std::scoped_lock lock(mutex_);
  host_.log({.time = host_.clock->Now(),
             .level = level,
             .name = std::string(name),
             .fields = std::move(fields)});
}

void HostCalls::Tell(const Progress& progress) const {
  if (!host_.progress) return;
  const std::scoped_lock lock(mutex_);
  host_.progress(progress);
}

}  // namespace partingest
