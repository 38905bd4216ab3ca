#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "contest.h"
#include "file_reader.h"
#include "id_sieve.h"
#include "incoming.h"

namespace partingest::lake {

// What the table's mode makes of some changes and the stored files: which rows stay out, and which
// go. It follows the table from version to version, and reads only the files that are new to it.
class ChangePlan {
 public:
  // A stored file with a row that a change replaces or, in a merge, competes with.
  struct Touched {
    FilePtr file;
    // For each of its rows. `marks` is empty if it has none, and no marked row is set in the rest.
    std::vector<bool> marks;
    std::vector<bool> concerned;
    std::vector<bool> dropped;
    // Of its first row, in the latest contest.
    size_t position = 0;
  };

  // `incoming` outlives it.
  explicit ChangePlan(const Incoming& incoming);

  // Reads the incoming ids. Call it once, first.
  absl::Status Survey();

  FileFilter Scope() const;

  // Whether it is right for a version with these files in scope: the touched ones are still there,
  // and it has examined all.
  bool HoldsFor(const Files& files) const;

  // Makes it so. Returns whether lost() or touched() may have changed. Forget it after an error.
  absl::StatusOr<bool> Update(const Workspace& space, const Files& files);
  void Forget();

  // For each incoming row; empty if ids do not matter.
  const std::vector<bool>& lost() const { return lost_; }
  // By StoredFile::Identity.
  const std::map<std::string, Touched>& touched() const { return touched_; }

 private:
  const TableSpec& spec() const { return incoming_.spec(); }
  bool merges() const { return spec().mode == Mode::kMerge; }

  // Under `replace` an id is unique in its partition, across the days.
  Day ScopeOf(const Incoming::Part& part, const Batch& batch, size_t row) const {
    return merges() ? incoming_.DayOf(part, batch, row)
                    : static_cast<Day>(&part - incoming_.parts().data());
  }

  // By its statistics.
  bool MayConcern(const StoredFile& file) const;
  // Opens them side by side.
  static absl::Status ForEachReader(
      const Workspace& space, const Files& files,
      absl::FunctionRef<absl::Status(const FilePtr&, FileReader&)> use);
  // Those that make the file a touched one; empty if there is none.
  absl::StatusOr<std::vector<bool>> RowsConcerned(FileReader& reader, Day day);
  absl::Status EnterIncoming(Contest& contest);
  absl::Status EnterStored(FileReader& reader, Touched& touched, Contest& contest);
  int64_t RankOfStored(const FileSchema& schema, Chunk chunk, size_t row) const;
  absl::Status Decide(Contest& contest);

  const Incoming& incoming_;

  // By partition, the keys of its change.
  std::map<std::string_view, std::set<std::string_view>> keys_;
  // Where ids matter: each object's rank, the rows' count and ids, and each day's range of ids.
  std::vector<std::string> origins_;
  // The objects whose rank is no whole millisecond, by the next one.
  std::multimap<int64_t, const Incoming::Object*> by_rounded_rank_;
  size_t rows_ = 0;
  IdSieve ids_;
  std::unordered_map<Day, TextRange> id_ranges_;

  bool decided_ = false;
  std::unordered_set<std::string> examined_;
  std::vector<bool> lost_;
  // For the next two and the contest, while files are read side by side.
  std::mutex mutex_;
  std::map<std::string, Touched> touched_;
  // Of the rows in the contest so far: the incoming ones, then every touched file's.
  size_t positions_ = 0;
};

}  // namespace partingest::lake
