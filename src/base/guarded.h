#pragma once

#include <exception>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace partingest {

// Calls a host's code, which returns a Status or a StatusOr. An exception becomes kInternal, since
// the host could not catch it on a run's threads. `who` is its name in the message: "the sink".
template <typename Call>
auto Guarded(std::string_view who, const Call& call) -> decltype(call()) {
  try {
    return call();
  } catch (const std::exception& error) {
    return absl::InternalError(std::string(who) + " threw: " + error.what());
  } catch (...) {
    return absl::InternalError(std::string(who) + " threw something that is no std::exception");
  }
}

// The same for code that returns nothing.
template <typename Call>
absl::Status GuardedVoid(std::string_view who, const Call& call) {
  return Guarded(who, [&] {
    call();
    return absl::OkStatus();
  });
}

}  // namespace partingest
