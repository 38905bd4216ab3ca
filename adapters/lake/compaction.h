#pragma once

// Merging a day's small files, and leaving out marked rows. It changes no row of the table.

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "preparation.h"
#include "staged_files.h"

namespace partingest::lake {

struct CompactionRule {
  // For the days that a commit has added `files` to, once a day has `least_files` small ones.
  static CompactionRule AfterCommit(const TableSpec& spec, size_t least_files, size_t files);
  // For all that can be merged within `memory`.
  static CompactionRule Thorough(size_t memory);
  // For the files with marked rows, and no others.
  static CompactionRule OfMarks(const TableSpec& spec);

  bool Takes(const StoredFile& file) const {
    return file.size < small_bytes || (takes_marked && file.HasMarks());
  }

  size_t file_bytes = 0;
  // It takes a day's files below this size, if there are so many of them.
  int64_t small_bytes = 0;
  size_t least_files = 2;
  // It also takes any file with marked rows.
  bool takes_marked = false;
  // Once it has taken this many files, it leaves the other days for another time.
  size_t most_files = std::numeric_limits<size_t>::max();
};

// Finds the days that a rule would compact.
class CompactionCensus {
 public:
  explicit CompactionCensus(const CompactionRule& rule) : rule_(rule) {}

  void Count(const StoredFile& file);

  // Of all that it has counted.
  int64_t files() const { return files_; }
  int64_t bytes() const { return bytes_; }

  // The days for each commit, the most crowded first.
  std::vector<std::set<Day>> Commits() const;

 private:
  struct Taken {
    size_t files = 0;
    int64_t bytes = 0;
    bool any_marked = false;
  };

  CompactionRule rule_;
  int64_t files_ = 0;
  int64_t bytes_ = 0;
  std::map<Day, Taken> days_;
};

// The edit that compacts some days, side by side. It reads the new files back, and fails unless
// they hold the same rows as the old.
class Compaction final : public Preparation {
 public:
  Compaction(std::set<Day> days, const CompactionRule& rule)
      : days_(std::move(days)), rule_(rule) {}

  FileFilter Scope() const override { return {.days = days_}; }
  bool HoldsFor(const Files& files) const override;
  absl::Status Advance(const Workspace& space, const Files& files) override;
  const Edit& Result() const override { return edit_; }
  void Discard() override;

 private:
  struct Merged {
    Files inputs;
    std::unique_ptr<StagedFiles> outputs;
  };

  static absl::Status Merge(Day day, Merged& merged);

  const std::set<Day> days_;
  const CompactionRule rule_;
  DayTurns::Turn turn_;
  std::map<Day, Merged> merged_;
  Edit edit_;
  bool complete_ = false;
};

}  // namespace partingest::lake
