#include <algorithm>
#include <functional>
#include <map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "base/percent_decode.h"
#include "base/status.h"
#include "fmt/format.h"
#include "lake/store_io.h"
#include "log_files.h"
#include "operations.h"

namespace partingest::delta {
namespace {

constexpr size_t kKeysReported = 1000;
constexpr size_t kFilesPerRound = 100'000;

// Files by the hash of their name alone, however the log spells the folder. A collision keeps one.
class FileNames {
 public:
  void Add(std::string_view key) { hashes_.insert(Hash(key)); }
  bool Holds(std::string_view key) const { return hashes_.contains(Hash(key)); }

 private:
  static size_t Hash(std::string_view key) {
    return std::hash<std::string_view>()(key.substr(key.rfind('/') + 1));
  }

  std::unordered_set<size_t> hashes_;
};

class Vacuum {
 public:
  Vacuum(Table& table, const VacuumOptions& options) : table_(table), options_(options) {}

  absl::StatusOr<VacuumResult> Run() && {
    PARTINGEST_RETURN_IF_ERROR(table_.Retrying([&] { return Begin(); }));
    PARTINGEST_RETURN_IF_ERROR(ListPages(table_.store(), {}, [&](ListPage& page) {
      for (ObjectInfo& object : page.objects) {
        if (IsDataKey(object.key) && object.modified <= cutoff_ && !needed_.Holds(object.key)) {
          unused_.push_back(std::move(object));
        }
      }
      return unused_.size() < kFilesPerRound ? CheckStop() : DeleteUnused();
    }));
    PARTINGEST_RETURN_IF_ERROR(DeleteUnused());
    PARTINGEST_RETURN_IF_ERROR(TrimLog());
    return std::move(result_);
  }

 private:
  absl::Status CheckStop() const {
    return options_.stop.stop_requested() ? absl::CancelledError("asked to stop")
                                          : absl::OkStatus();
  }

  absl::Status Begin() {
    PARTINGEST_RETURN_IF_ERROR(table_.log().Refresh());
    PARTINGEST_ASSIGN_OR_RETURN(const auto schema, table_.WritableSchema());
    const absl::Duration retain = options_.retain.value_or(schema->file_retention);
    if (retain < absl::ZeroDuration()) return absl::InvalidArgumentError("retain is negative");
    if (retain < schema->file_retention && !options_.force && !options_.dry_run) {
      return absl::InvalidArgumentError(fmt::format(
          "keeping files for less than the table's {} can break running queries and other "
          "engines' writes; confirm with --force (VacuumOptions::force)",
          absl::FormatDuration(schema->file_retention)));
    }
    cutoff_ = table_.Now() - retain;
    log_cutoff_ = table_.Now() - std::max({schema->log_retention, schema->file_retention, retain});
    PARTINGEST_ASSIGN_OR_RETURN(purged_at_, table_.log().Txn(kPurgeAppId));
    if (retain > schema->file_retention) PARTINGEST_RETURN_IF_ERROR(NoteRemovalsInCommits());
    return NoteNeeded();
  }

  void NoteRemoval(const Json& remove) {
    if (absl::FromUnixMillis(IntegerIn(remove, "deletionTimestamp")) > cutoff_) {
      needed_.Add(internal::PercentDecode(TextIn(remove, "path")));
      NoteVector(DeletionVector::In(remove));
    }
  }

  void NoteVector(const std::optional<DeletionVector>& vector) {
    if (!vector) return;
    for (const std::string& key : vector->Keys()) needed_.Add(key);
  }

  absl::Status NoteNeeded() {
    PARTINGEST_RETURN_IF_ERROR(
        table_.log().ForEachTombstone([&](const Json& remove) { NoteRemoval(remove); }));
    return table_.log().ForEachFile({}, [&](const DataFile& file) {
      needed_.Add(file.key);
      NoteVector(file.vector);
      return absl::OkStatus();
    });
  }

  absl::Status ForEachLogFile(
      absl::FunctionRef<absl::Status(const ObjectInfo&, const LogName&)> visit) {
    return ListPages(table_.store(), {.prefix = kLogFolder}, [&](const ListPage& page) {
      for (const ObjectInfo& object : page.objects) {
        if (const auto name = LogName::Parse(object.key)) {
          PARTINGEST_RETURN_IF_ERROR(visit(object, *name));
        }
      }
      return CheckStop();
    });
  }

  // A checkpoint forgets removals after the table's own retention.
  absl::Status NoteRemovalsInCommits() {
    return ForEachLogFile([&](const ObjectInfo& object, const LogName& name) -> absl::Status {
      if (name.kind != LogName::kCommitFile || object.modified < cutoff_) return absl::OkStatus();
      PARTINGEST_ASSIGN_OR_RETURN(const std::string text, ReadWhole(table_.store(), object));
      return ForEachAction(object.key, text, [&](const Json& action) {
        if (action.contains("remove")) NoteRemoval(Member(action, "remove"));
        return absl::OkStatus();
      });
    });
  }

  // A writer may be about to commit one of these. So a commit of ours raises the epoch: a file that
  // was added before it is seen here, and a writer that comes after it writes its files again.
  absl::Status DeleteUnused() {
    if (unused_.empty()) return absl::OkStatus();
    const absl::Status fenced = table_.Transact("VACUUM START", [&]() -> absl::StatusOr<Actions> {
      PARTINGEST_RETURN_IF_ERROR(table_.WritableSchema().status());
      PARTINGEST_RETURN_IF_ERROR(NoteNeeded());
      std::erase_if(unused_, [&](const ObjectInfo& object) { return needed_.Holds(object.key); });
      Actions actions;
      if (options_.dry_run || unused_.empty()) return actions;
      PARTINGEST_ASSIGN_OR_RETURN(const int64_t vacuums, table_.log().Txn(kVacuumAppId));
      actions.push_back(TxnAction(kVacuumAppId, vacuums + 1, table_.Now()));
      return actions;
    });
    PARTINGEST_RETURN_IF_ERROR(fenced);
    for (const ObjectInfo& object : std::exchange(unused_, {})) {
      PARTINGEST_RETURN_IF_ERROR(Delete(object.key));
      ++result_.files;
      result_.bytes += static_cast<int64_t>(object.size);
      if (result_.keys.size() < kKeysReported) result_.keys.push_back(object.key);
    }
    return absl::OkStatus();
  }

  // The version of the first checkpoint after the last erasure, or -1.
  absl::StatusOr<int64_t> FirstClean() {
    int64_t first = -1;
    if (purged_at_ == 0) return first;
    PARTINGEST_RETURN_IF_ERROR(
        ForEachLogFile([&](const ObjectInfo& /*object*/, const LogName& name) {
          const bool clean = name.kind == LogName::kCheckpointPart && name.version >= purged_at_;
          if (clean && (first < 0 || name.version < first)) first = name.version;
          return absl::OkStatus();
        }));
    return first;
  }

  // Deletes what precedes the newest checkpoint that has itself expired, from the oldest on. What
  // may quote an erased value expires as soon as the data files do.
  absl::Status TrimLog() {
    PARTINGEST_ASSIGN_OR_RETURN(const int64_t first_clean, FirstClean());
    int64_t first_kept = 0;
    std::map<std::pair<int64_t, int64_t>, int64_t> parts_seen;
    std::vector<std::pair<int64_t, std::string>> expired;
    PARTINGEST_RETURN_IF_ERROR(ForEachLogFile([&](const ObjectInfo& object, const LogName& name) {
      if (object.modified > (name.version <= first_clean ? cutoff_ : log_cutoff_))
        return absl::OkStatus();
      if (name.kind == LogName::kCheckpointPart && object.size > 0 &&
          ++parts_seen[{name.version, name.parts}] == name.parts) {
        first_kept = std::max(first_kept, name.version);
      }
      expired.emplace_back(name.version, object.key);
      return absl::OkStatus();
    }));
    std::ranges::sort(expired);
    int64_t previous = -1;
    for (const auto& [version, key] : expired) {
      // A younger file in between stays, and Log::Refresh relies on there being no gap after it.
      if (version >= first_kept) break;
      if (version > previous + 1) {
        PARTINGEST_ASSIGN_OR_RETURN(const auto before,
                                    StatIfThere(table_.store(), CommitKey(version - 1)));
        if (before) break;
      }
      previous = version;
      PARTINGEST_RETURN_IF_ERROR(Delete(key));
      ++result_.log_files;
    }
    return absl::OkStatus();
  }

  absl::Status Delete(const std::string& key) {
    PARTINGEST_RETURN_IF_ERROR(CheckStop());
    return options_.dry_run ? absl::OkStatus() : table_.store().Delete(key);
  }

  Table& table_;
  const VacuumOptions& options_;
  absl::Time cutoff_;
  absl::Time log_cutoff_;
  int64_t purged_at_ = 0;
  FileNames needed_;
  std::vector<ObjectInfo> unused_;
  VacuumResult result_;
};

}  // namespace

bool IsDataKey(std::string_view key) {
  if (key.starts_with("dt=")) key.remove_prefix(key.find('/') + 1);
  const bool holds_vectors = key.starts_with("deletion_vector_") && key.ends_with(".bin");
  return (key.ends_with(".parquet") || holds_vectors) && !key.starts_with('_') &&
         !key.starts_with('.') && key.find('/') == key.npos;
}

absl::StatusOr<VacuumResult> VacuumTable(Table& table, const VacuumOptions& options) {
  return Vacuum(table, options).Run();
}

}  // namespace partingest::delta
