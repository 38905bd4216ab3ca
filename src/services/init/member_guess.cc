#include "services/init/member_guess.h"

#include <algorithm>
#include <map>
#include <set>
#include <string_view>

#include "base/text.h"
#include "model/layout/key_filter.h"
#include "services/init/kind_guess.h"

namespace partingest {
namespace {

// Folders change from day to day, and so do numbers, unless they tell the kinds apart.
std::string MemberGlob(std::string_view path, bool any_number) {
  std::string glob;
  for (const char c : path.substr(path.rfind('/') + 1)) {
    if (!any_number || !IsDecimalDigit(c)) {
      glob.append(c == '*' || c == '?' || c == '[' || c == '\\' ? "\\" : "").push_back(c);
    } else if (!glob.ends_with('*')) {
      glob.push_back('*');
    }
  }
  return glob;
}

}  // namespace

std::vector<MemberKind> FindMemberKinds(const RecordSample& sample) {
  std::vector<MemberKind> kinds;
  std::map<std::string, RecordSample::Member> left = sample.members;
  while (!left.empty()) {
    const auto [largest_path, largest] =
        *std::ranges::max_element(left, {}, [](const auto& one) { return one.second.records; });
    const FieldNames fields(largest.header.begin(), largest.header.end());
    std::set<std::string> like;
    std::set<std::string> of_unlike;
    for (const auto& [path, member] : sample.members) {
      if (path == largest_path || AreAlike({member.header.begin(), member.header.end()}, fields)) {
        if (left.contains(path)) like.insert(path);
      } else {
        of_unlike.insert(MemberGlob(path, true));
      }
    }
    const auto glob_of = [&](std::string_view path) {
      return MemberGlob(path, !of_unlike.contains(MemberGlob(path, true)));
    };
    std::set<std::string> globs;
    for (const std::string& path : like) globs.insert(glob_of(path));
    const std::string glob = glob_of(largest_path);
    MemberKind& kind = kinds.emplace_back(
        MemberKind{.name = glob.substr(0, glob.find('.')), .globs = {globs.begin(), globs.end()}});
    for (auto one = left.begin(); one != left.end();) {
      const bool taken = like.contains(one->first) || MatchesAnyGlob(kind.globs, one->first);
      if (taken) kind.paths.push_back(one->first);
      one = taken ? left.erase(one) : std::next(one);
    }
  }
  return kinds;
}

}  // namespace partingest
