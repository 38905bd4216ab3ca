#pragma once

#include <cstdint>
#include <functional>
#include <ostream>
#include <string>

#include "base/status.h"
#include "gtest/gtest.h"
#include "simulation/changed_settings.h"
#include "simulation/random_story.h"
#include "support/servers.h"

namespace partingest::simulation {

inline void PrintTo(const Shape& shape, std::ostream* out) {
  *out << ToString(shape.mode) << (shape.has_id ? "_id" : "") << (shape.ordered ? "_ordered" : "");
}

class SimulationTest : public ::testing::TestWithParam<Shape> {
 protected:
  // Plays one in `share` of the seeds.
  static absl::Status PlayStories(uint64_t share, const std::function<Storage()>& storage,
                                  Marks marks) {
    const uint64_t first = Setting("PARTINGEST_SIMULATION_FIRST_SEED", 1);
    const uint64_t count = (Setting("PARTINGEST_SIMULATION_SEEDS", 60) + share - 1) / share;
    for (uint64_t seed = first; seed < first + count; ++seed) {
      PARTINGEST_RETURN_IF_ERROR(PlayRandomStory(seed, GetParam(), storage(), marks));
    }
    return absl::OkStatus();
  }

 private:
  static uint64_t Setting(const char* variable, uint64_t otherwise) {
    const std::string text = testing::EnvironmentVariable(variable);
    return text.empty() ? otherwise : std::stoull(text);
  }
};

}  // namespace partingest::simulation
