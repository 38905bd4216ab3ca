#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace partingest {

// Applies `records.members` while the archives and workbooks of one object are walked.
class MemberChoice {
 public:
  // `globs` outlive it.
  explicit MemberChoice(const std::vector<std::string>& globs) : globs_(&globs) {}

  // Whether to look into a member of the current one. If so it becomes the current one, until
  // Leave. `kind` is its word in messages. A `hidden` one needs a glob.
  bool Enter(std::string_view kind, std::string_view name, bool hidden = false);
  void Leave() { levels_.pop_back(); }

  // Whether the current member's records are wanted, and not just members within it.
  bool wanted() const { return levels_.empty() || levels_.back().wanted; }
  // Names the current member. Empty outside any.
  std::string label() const;
  // What a glob is matched against.
  std::string_view path() const {
    return levels_.empty() ? std::string_view() : levels_.back().path;
  }
  // kDataLoss if there were members, and no glob matched.
  absl::Status Finish() const;

 private:
  struct Level {
    std::string path;
    std::string label;
    bool wanted = false;
  };

  const std::vector<std::string>* globs_;
  std::vector<Level> levels_;
  bool matched_ = false;
  // The first few.
  std::vector<std::string> passed_over_;
};

}  // namespace partingest
