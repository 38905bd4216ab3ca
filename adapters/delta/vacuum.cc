#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "base/percent_decode.h"
#include "base/status.h"
#include "base/stop.h"
#include "lake/sweep.h"
#include "log_files.h"
#include "table.h"

namespace partingest::delta {
namespace {

class Vacuuming {
 public:
  Vacuuming(Table& table, const VacuumOptions& options) : table_(table), sweep_{table, options} {}

  absl::StatusOr<VacuumResult> Run() && {
    PARTINGEST_RETURN_IF_ERROR(table_.Retrying([&] { return Begin(); }));
    const auto kind_of = [](std::string_view key) {
      return IsDataKey(key) ? lake::Sweep::kData : lake::Sweep::kForeign;
    };
    PARTINGEST_RETURN_IF_ERROR(sweep_.Run(cutoff_, kind_of, [&] { return NoteNeeded(); }));
    // Other readers must be able to find a checkpoint that stays.
    if (!sweep_.options.dry_run) {
      PARTINGEST_RETURN_IF_ERROR(table_.Retrying([&] { return RepairHint(table_.store()); }));
    }
    PARTINGEST_RETURN_IF_ERROR(TrimLog());
    return std::move(sweep_.result);
  }

 private:
  absl::Status Begin() {
    PARTINGEST_ASSIGN_OR_RETURN(const auto schema, table_.NewestSchema());
    PARTINGEST_ASSIGN_OR_RETURN(const absl::Duration retain,
                                lake::RetentionOf(sweep_.options, schema->file_retention));
    cutoff_ = table_.Now() - retain;
    log_cutoff_ = table_.Now() - std::max({schema->log_retention, schema->file_retention, retain});
    PARTINGEST_ASSIGN_OR_RETURN(purged_at_, table_.log().Txn(kPurgeAppId));
    if (retain > schema->file_retention) PARTINGEST_RETURN_IF_ERROR(NoteRemovalsInCommits());
    return NoteNeeded();
  }

  void NoteRemoval(const Json& remove) {
    if (absl::FromUnixMillis(IntegerIn(remove, "deletionTimestamp")) > cutoff_) {
      sweep_.needed.Add(internal::PercentDecode(TextIn(remove, "path")));
      NoteVector(DeletionVector::In(remove));
    }
  }

  void NoteVector(const std::optional<DeletionVector>& vector) {
    if (!vector) return;
    for (const std::string& key : vector->Keys()) sweep_.needed.Add(key);
  }

  absl::Status NoteNeeded() {
    PARTINGEST_RETURN_IF_ERROR(
        table_.log().ForEachTombstone([&](const Json& remove) { NoteRemoval(remove); }));
    return table_.log().ForEachFile({}, [&](const DataFile& file) {
      sweep_.needed.Add(file.key);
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
      return CheckStop(sweep_.options.stop);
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
      PARTINGEST_RETURN_IF_ERROR(sweep_.Delete(key));
      ++sweep_.result.log_files;
    }
    return absl::OkStatus();
  }

  Table& table_;
  lake::Sweep sweep_;
  absl::Time cutoff_;
  absl::Time log_cutoff_;
  int64_t purged_at_ = 0;
};

}  // namespace

bool IsDataKey(std::string_view key) {
  if (key.starts_with("dt=")) key.remove_prefix(key.find('/') + 1);
  const bool holds_vectors = key.starts_with("deletion_vector_") && key.ends_with(".bin");
  return (key.ends_with(".parquet") || holds_vectors) && !key.starts_with('_') &&
         !key.starts_with('.') && key.find('/') == key.npos;
}

absl::StatusOr<VacuumResult> Table::Vacuum(const VacuumOptions& options) {
  return Vacuuming(*this, options).Run();
}

}  // namespace partingest::delta
