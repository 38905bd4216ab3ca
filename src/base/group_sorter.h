#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "base/temp_file.h"

namespace partingest {

// Brings entries of the same group together, however many there are: an external merge sort that
// holds about `memory` bytes, or two entries if that is more. For one thread.
class GroupSorter {
 public:
  using Visitor = absl::FunctionRef<absl::Status(int64_t side, std::string_view payload)>;

  GroupSorter(size_t memory, std::string temp_dir, std::stop_token stop)
      : memory_(memory), temp_dir_(std::move(temp_dir)), stop_(std::move(stop)) {}

  absl::Status Add(std::string_view group, int64_t side, std::string_view payload);

  // Streams the entries in order of group, then side, and calls `end_group` after each group's
  // last. Call it once.
  absl::Status Drain(Visitor visit, absl::FunctionRef<absl::Status()> end_group);

 private:
  // Sorted entries in `file_`.
  struct Run {
    uint64_t begin = 0;
    uint64_t end = 0;
  };
  class Cursor;
  using EntryVisitor = absl::FunctionRef<absl::Status(std::string_view entry)>;
  using EntryStream = absl::FunctionRef<absl::Status(EntryVisitor)>;

  static absl::StatusOr<Run> Write(EntryStream entries, TempFile& file);
  absl::Status SortHeld(EntryVisitor visit);
  absl::Status Spill();
  absl::Status Merge(std::span<const Run> runs, EntryVisitor visit) const;
  absl::Status MergeUntilFewRuns();

  const size_t memory_;
  const std::string temp_dir_;
  const std::stop_token stop_;
  // Never grows beyond what it reserved, so the views into it stay valid.
  std::string held_;
  std::vector<std::string_view> entries_;
  size_t largest_entry_ = 0;
  std::unique_ptr<TempFile> file_;
  std::vector<Run> runs_;
};

}  // namespace partingest
