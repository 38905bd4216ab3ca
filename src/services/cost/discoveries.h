#pragma once

#include <array>
#include <string_view>

#include "partingest/cost.h"

namespace partingest {

struct Discovery {
  std::string_view name;
  DiscoveryCost CostPrediction::* cost;
  // A class of the page's style sheet.
  std::string_view style;
};

// The first two are the ones that list.
inline constexpr std::array<Discovery, 4> kDiscoveries = {{
    {"flat", &CostPrediction::flat, "flagged"},
    {"partitioned", &CostPrediction::partitioned, "complete"},
    {"inventory", &CostPrediction::inventory, "empty"},
    {"queue", &CostPrediction::queue, "cost"},
}};

}  // namespace partingest
