#include "format/member_choice.h"

#include <algorithm>

#include "base/text.h"
#include "fmt/format.h"
#include "fmt/ranges.h"
#include "model/layout/key_filter.h"

namespace partingest {
namespace {

// As "*.zip/Opens.csv" goes into "a.zip".
bool GoesInto(const std::string& glob, std::string_view path) {
  for (size_t at = glob.find('/'); at != std::string::npos; at = glob.find('/', at + 1)) {
    if (MatchesAnyGlob({glob.substr(0, at)}, path)) return true;
  }
  return false;
}

}  // namespace

bool MemberChoice::Enter(std::string_view kind, std::string_view name, bool hidden) {
  constexpr size_t kMostNamed = 12;
  const std::string path = (levels_.empty() ? "" : levels_.back().path + "/").append(name);
  const bool inherited = levels_.empty() ? globs_->empty() : levels_.back().wanted;
  const bool wanted = (inherited && !hidden) || MatchesAnyGlob(*globs_, path);
  matched_ = matched_ || wanted;
  if (!wanted && passed_over_.size() < kMostNamed) passed_over_.push_back(QuoteExcerpt(path));
  if (!wanted && std::ranges::none_of(
                     *globs_, [&](const std::string& glob) { return GoesInto(glob, path); })) {
    return false;
  }
  levels_.push_back({path, fmt::format("{} {}", kind, QuoteExcerpt(name)), wanted});
  return true;
}

std::string MemberChoice::label() const {
  std::string label;
  for (const Level& level : levels_) label.append(label.empty() ? "" : ", ").append(level.label);
  return label;
}

absl::Status MemberChoice::Finish() const {
  if (matched_ || passed_over_.empty()) return absl::OkStatus();
  return absl::DataLossError(fmt::format("records.members matches none of its members, such as {}",
                                         fmt::join(passed_over_, ", ")));
}

}  // namespace partingest
