#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "definition.h"
#include "partingest/lake.h"
#include "preparation.h"
#include "workspace.h"

namespace partingest::lake {

// A table has *counters*: integers by name that start at 0 and change with a version. Each mark is
// one. Vacuum raises this one before it deletes files that no version has used.
inline constexpr const char* kVacuumCounter = "partingest-vacuum";
// How many notes the table has.
inline constexpr const char* kNotesCounter = "partingest-notes";

using Counters = std::map<std::string, int64_t>;

// What the next version is to change.
struct Proposal {
  bool empty() const {
    return counters.empty() && added.empty() && removed.empty() && remarked.empty() &&
           retyped.empty();
  }

  std::string_view operation;
  Counters counters;
  // False if it only moves rows between files.
  bool changes_data = true;
  Files added;
  Files removed;
  // Files as they are, and as Table::StoreMarks gave them.
  std::vector<std::pair<FilePtr, FilePtr>> remarked;
  // Columns that get these types, as in Table::Retyped.
  std::vector<Column> retyped;
  // One more for Table::InnerNotes, which has room for it.
  std::optional<std::string> note;
};

// Commits the very next version, unless another writer has: then it gives false, and its change
// never lands. After an error it may have. An empty one means that there is nothing to commit.
using Attempt = std::function<absl::StatusOr<bool>()>;

// A table, and the optimistic transactions that change it. A format fills in the virtual methods.
//
// One lock guards the table's *view*, which is of one version, and so makes the versions of one
// process one after another. Hold it unless a call says otherwise. A call that reads the store can
// find that a file has Vanished.
class Table {
 public:
  explicit Table(Settings settings);
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;
  virtual ~Table() = default;

  // These need no lock.
  virtual ObjectStore& store() = 0;
  Workers& workers() { return workers_; }
  const Settings& settings() const { return settings_; }
  absl::Time Now() const { return settings_.clock->Now(); }
  // `spec` outlives it.
  Workspace WorkspaceOf(const TableSpec& spec, const DefinitionPtr& definition);
  std::unique_lock<std::mutex> Lock() { return std::unique_lock(mutex_); }
  // As Workspace::describe.
  virtual FilePtr Describe(const WrittenFile& written, const Definition& definition) = 0;
  // Gives each file as it is with its new marks, and adds to `keys` what it may have stored.
  virtual absl::StatusOr<Files> StoreMarks(const Workspace& space,
                                           std::span<const MarkedFile> marked,
                                           std::vector<std::string>& keys) = 0;

  // Lets go of the lock for `work`. Afterwards the view may be of a later version, or forgotten.
  template <typename Work>
  auto Unlocked(Work work) {
    mutex_.unlock();
    const absl::Cleanup relock = [this] { mutex_.lock(); };
    return work();
  }

  // Moves the view to the newest version, even if the table was dropped meanwhile.
  virtual absl::Status Refresh() = 0;
  // The same where that is cheaper, but it may be blind to a dropped table.
  virtual absl::Status Poll() { return Refresh(); }
  virtual void Forget() = 0;

  // Of the view. kNotFound if there is no table.
  virtual absl::StatusOr<DefinitionPtr> Readable() = 0;
  absl::StatusOr<DefinitionPtr> Writable();
  // As it would be if these columns had these types.
  virtual absl::StatusOr<DefinitionPtr> Retyped(std::span<const Column> columns) = 0;
  virtual absl::StatusOr<int64_t> Counter(const std::string& name) = 0;
  // The first notes, if the format keeps any in the metadata itself, and whether one more fits.
  virtual absl::StatusOr<std::vector<std::string>> InnerNotes() {
    return std::vector<std::string>();
  }
  virtual bool HasRoomFor(std::string_view /*note*/) { return false; }
  // `visit` must not call the table.
  virtual absl::Status ForEachFile(const FileFilter& filter,
                                   absl::FunctionRef<absl::Status(const StoredFile&)> visit) = 0;
  // In order of day and age.
  virtual absl::StatusOr<Files> ListFiles(const FileFilter& filter) = 0;
  // Files that were written under one epoch may be committed only under the same: a vacuum, or a
  // table made again, may have deleted them.
  absl::StatusOr<std::string> Epoch();

  // On top of the view. An error if the table forbids it.
  absl::StatusOr<Attempt> Propose(Proposal proposal) {
    return proposal.empty() ? Attempt() : AttemptAt(std::move(proposal));
  }

  // Runs `work`, and again with the view forgotten if a file has Vanished under it.
  absl::Status Retrying(absl::FunctionRef<absl::Status()> work);

  // Calls `prepare` at the newest version, and makes its attempt; if that version is taken, it
  // starts over. So `prepare` is all the conflict detection there is. Whenever it is called, what
  // it gave before has not landed and never will.
  absl::Status Transact(absl::FunctionRef<absl::StatusOr<Attempt>()> prepare);

  // The same, with the slow part outside the lock. `decide` is quick, and where it gives nothing,
  // `work` is called and then `decide` again.
  absl::Status Transact(absl::FunctionRef<absl::StatusOr<std::optional<Attempt>>()> decide,
                        absl::FunctionRef<absl::Status()> work);

  // As in Sink and LakeSink.
  virtual absl::StatusOr<std::string> Open(const TableSpec& spec, bool create) = 0;
  virtual absl::StatusOr<VacuumResult> Vacuum(const VacuumOptions& options) = 0;
  // Keeps the cost of reading the metadata level, if that is due: a checkpoint, or an expiry.
  virtual absl::Status Tidy() = 0;
  // After an erasure: lets vacuum delete the metadata whose statistics may quote a removed value.
  virtual absl::Status RetireStatistics() { return absl::OkStatus(); }

  // Puts "the Delta table" or the like before a message.
  absl::Status AboutTable(const absl::Status& status) const;

 private:
  virtual absl::StatusOr<Attempt> AttemptAt(Proposal proposal) = 0;
  // Differs between two versions that the view may be of.
  virtual std::string Version() const = 0;
  void BackOff(int times_before) const;

  Settings settings_;
  DayTurns turns_;
  std::mutex mutex_;
  // Last, so that its threads end first.
  Workers workers_;
};

}  // namespace partingest::lake
