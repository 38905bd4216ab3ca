#pragma once

// Counts that fail the program. Google Benchmark's own exit status ignores errors.

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "benchmark/benchmark.h"
#include "fmt/format.h"

namespace partingest {

inline void FailAtExit(benchmark::State& state, const std::string& why) {
  state.SkipWithError(why.c_str());
  std::atexit([] {
    std::fflush(nullptr);
    std::_Exit(EXIT_FAILURE);
  });
}

inline void Compare(benchmark::State& state, const std::string& suffix, double predicted,
                    double counted, double tolerance) {
  state.counters["predicted" + suffix] = predicted;
  state.counters["counted" + suffix] = counted;
  if (std::abs(predicted - counted) <= tolerance * counted) return;
  FailAtExit(state,
             fmt::format("predicted{} is {}, but {} were counted", suffix, predicted, counted));
}

inline void AtMost(benchmark::State& state, const std::string& name, double counted, double most) {
  state.counters[name] = counted;
  if (counted > most) FailAtExit(state, fmt::format("{} is {}, over {}", name, counted, most));
}

}  // namespace partingest
