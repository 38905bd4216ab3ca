#include "services/lifecycle/reach.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <span>

namespace partingest::lifecycle {
namespace {

// The partitions that a prefix is compared with.
constexpr absl::Duration kFurthestAhead = absl::Hours(24 * 366);
constexpr absl::Duration kFurthestBack = absl::Hours(24 * 366 * 20);

bool StartAlike(std::string_view a, std::string_view b) {
  return a.starts_with(b) || b.starts_with(a);
}

bool EndAlike(std::string_view a, std::string_view b) { return a.ends_with(b) || b.ends_with(a); }

// Whether a key can both start with `prefix` and follow `pieces`, from Layout::Pattern.
bool CanStartWith(std::span<const std::string> pieces, std::string_view prefix) {
  if (pieces.empty() || pieces[0].starts_with(prefix)) return true;
  if (!prefix.starts_with(pieces[0])) return false;
  prefix.remove_prefix(pieces[0].size());
  // The wildcard ends with its segment at the latest.
  const size_t slash = prefix.find('/');
  if (slash == prefix.npos) return true;
  for (size_t taken = 0; taken <= slash; ++taken) {
    if (CanStartWith(pieces.subspan(1), prefix.substr(taken))) return true;
  }
  return false;
}

// For each prefix that some partition's keys can have, the days since the newest such one ended.
std::map<std::string, int64_t> AgesOfPrefixes(std::set<std::string> prefixes, const Layout& layout,
                                              const std::string& root, absl::Time now) {
  std::map<std::string, int64_t> ages;
  for (Partition partition = layout.At(now + kFurthestAhead);
       !prefixes.empty() && partition.end > now - kFurthestBack;
       partition = layout.Previous(partition)) {
    std::vector<std::string> pieces = layout.Pattern(partition);
    if (pieces.empty()) pieces.emplace_back();
    pieces[0].insert(0, root);
    std::erase_if(prefixes, [&](const std::string& prefix) {
      if (!CanStartWith(pieces, prefix)) return false;
      ages[prefix] = std::max(now - partition.end, absl::ZeroDuration()) / absl::Hours(24);
      return true;
    });
    if (layout.period() == Period::kAll) break;
  }
  return ages;
}

// Whether `include` and `exclude` let a name end that way.
bool CanEndWith(const SourceOptions& source, const std::string& suffix) {
  const auto excludes = [&](std::string_view glob) {
    return glob.starts_with('*') && suffix.ends_with(glob.substr(1));
  };
  const auto includes = [&](std::string_view glob) {
    return EndAlike(glob.substr(glob.find_last_of("*?]}\\") + 1), suffix);
  };
  return std::ranges::none_of(source.exclude, excludes) &&
         (source.include.empty() || std::ranges::any_of(source.include, includes));
}

template <typename Predicate>
bool Admits(const std::vector<std::string>& filter, Predicate matches) {
  return filter.empty() || std::ranges::any_of(filter, matches);
}

}  // namespace

std::string FixedStartOf(const SourceOptions& source) {
  return source.layout_policy ? "" : source.layout.substr(0, source.layout.find('{'));
}

std::vector<Action> ActionsOnSource(const std::vector<Action>& actions, const SourceOptions& source,
                                    const Layout& layout, const std::string& root, absl::Time now) {
  const std::string start = root + FixedStartOf(source);
  std::set<std::string> prefixes;
  for (const Action& action : actions) {
    for (const std::string& prefix : action.prefixes) {
      if (StartAlike(prefix, start)) prefixes.insert(prefix);
    }
  }
  const std::map<std::string, int64_t> ages = AgesOfPrefixes(prefixes, layout, root, now);

  std::vector<Action> found;
  for (Action action : actions) {
    std::optional<int64_t> youngest = action.prefixes.empty() ? std::optional(0) : std::nullopt;
    for (const std::string& prefix : action.prefixes) {
      const auto age = ages.find(prefix);
      if (age != ages.end()) youngest = std::min(age->second, youngest.value_or(age->second));
    }
    const auto can_end = [&](const std::string& suffix) { return CanEndWith(source, suffix); };
    if (!youngest || !Admits(action.suffixes, can_end)) continue;
    action.days = std::max(action.days, *youngest);
    found.push_back(std::move(action));
  }
  return found;
}

bool ActsOnTable(const Action& action, std::string_view root) {
  static constexpr std::array<std::string_view, 5> kEndings = {".parquet", ".json", ".avro", ".bin",
                                                               "_last_checkpoint"};
  const auto in_table = [&](std::string_view prefix) { return StartAlike(prefix, root); };
  const auto of_table = [](std::string_view suffix) {
    return std::ranges::any_of(kEndings, [&](auto ending) { return EndAlike(ending, suffix); });
  };
  return Admits(action.prefixes, in_table) && Admits(action.suffixes, of_table);
}

}  // namespace partingest::lifecycle
