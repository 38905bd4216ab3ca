#pragma once

#include <cstdlib>
#include <string>

namespace partingest::testing {

// Points the SDK at a server. The variable outranks every option, and the test program's main has
// set it to a dead end.
inline void UseGcsEmulator(const std::string& url) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread reads the environment between tests.
  setenv("CLOUD_STORAGE_EMULATOR_ENDPOINT", url.c_str(), 1);
}

}  // namespace partingest::testing
