#include "base/nearest_name.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "fmt/format.h"

namespace partingest {
namespace {

// Without case and punctuation, so that "timeZone" and "time_zone" both equal "timezone".
std::string Skeleton(std::string_view name) {
  constexpr size_t kLongest = 64;
  std::string skeleton;
  for (const char c : name.substr(0, kLongest)) {
    if (c != '_' && c != '-' && c != ' ') skeleton += absl::ascii_tolower(c);
  }
  return skeleton;
}

// Insertions, deletions, changes and swaps of neighbours.
size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<std::vector<size_t>> cost(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1,
                             cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::optional<std::string_view> NearestName(std::string_view typed,
                                            std::span<const std::string_view> names) {
  const std::string wanted = Skeleton(typed);
  std::optional<std::string_view> nearest;
  size_t least = 0;
  for (const std::string_view name : names) {
    const std::string offered = Skeleton(name);
    const size_t distance = EditDistance(wanted, offered);
    const bool extends = std::min(wanted.size(), offered.size()) >= 4 &&
                         (wanted.starts_with(offered) || offered.starts_with(wanted));
    const bool close = extends || distance <= std::max<size_t>(1, wanted.size() / 3);
    if (close && (!nearest || distance < least)) {
      nearest = name;
      least = distance;
    }
  }
  return nearest;
}

std::string DidYouMean(std::string_view typed, std::span<const std::string_view> names) {
  const std::optional<std::string_view> nearest = NearestName(typed, names);
  return nearest ? fmt::format("; did you mean \"{}\"?", *nearest) : "";
}

}  // namespace partingest
