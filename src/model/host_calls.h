#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "partingest/host.h"

namespace partingest {

using LogFields = std::vector<std::pair<std::string, std::string>>;

// The only caller of a pipeline's Host. Thread-safe: the callbacks run one at a time, however many
// calls of the pipeline go on. A run does not depend on them, so it drops their exceptions.
class HostCalls {
 public:
  HostCalls(std::string pipeline, Host host);

  const std::shared_ptr<Clock>& clock() const { return host_.clock; }

  void Log(LogEvent::Level level, std::string_view name, LogFields fields) const;
  void Tell(const Progress& progress) const;

 private:
  const std::string pipeline_;
  Host host_;
  mutable std::mutex mutex_;
};

}  // namespace partingest
