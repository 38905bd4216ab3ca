#pragma once

#include <array>
#include <functional>

#include "simulation/world.h"

namespace partingest::simulation {

inline constexpr std::array kShapeOfEachMode = {Shape{Mode::kMerge, true, true},
                                                Shape{Mode::kAppend}, Shape{Mode::kReplace, true}};

// Changes every setting in turn on a loaded table. Either that is refused, the table stays as it
// was and the way out works; or no record gets a second row or loses its own, and reading again
// gives the rows of a fresh load. Each call of `storage` gives a new ledger and table.
void ExpectEveryChangeIsSafe(Shape shape, const std::function<Storage()>& storage);

}  // namespace partingest::simulation
