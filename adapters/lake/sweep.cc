#include "sweep.h"

#include <utility>

#include "base/status.h"
#include "base/stop.h"
#include "fmt/format.h"
#include "store_io.h"

namespace partingest::lake {
namespace {

constexpr size_t kKeysReported = 1000;
constexpr size_t kFilesPerRound = 100'000;

}  // namespace

absl::StatusOr<absl::Duration> RetentionOf(const VacuumOptions& options, absl::Duration usual) {
  const absl::Duration retain = options.retain.value_or(usual);
  if (retain < absl::ZeroDuration()) return absl::InvalidArgumentError("retain is negative");
  if (retain >= usual || options.force || options.dry_run) return retain;
  return absl::InvalidArgumentError(
      fmt::format("keeping files for less than the table's {} can break running queries and other "
                  "engines' writes; confirm with --force (VacuumOptions::force)",
                  absl::FormatDuration(usual)));
}

absl::Status Sweep::Run(absl::Time cutoff, absl::FunctionRef<Kind(std::string_view key)> kind_of,
                        absl::FunctionRef<absl::Status()> note_needed) {
  std::vector<ObjectInfo> unused;
  // A writer may be about to commit one of these. So a commit of ours raises the epoch: a file that
  // was added before it is seen here, and a writer that comes after it writes its files again.
  const auto fence = [&]() -> absl::StatusOr<Attempt> {
    PARTINGEST_RETURN_IF_ERROR(table.Writable().status());
    PARTINGEST_RETURN_IF_ERROR(note_needed());
    std::erase_if(unused, [&](const ObjectInfo& object) { return needed.Holds(object.key); });
    if (options.dry_run || unused.empty()) return Attempt();
    PARTINGEST_ASSIGN_OR_RETURN(const int64_t vacuums, table.Counter(kVacuumCounter));
    return table.Propose(
        {.operation = "VACUUM START", .counters = {{kVacuumCounter, vacuums + 1}}});
  };
  const auto delete_unused = [&]() -> absl::Status {
    if (!unused.empty()) PARTINGEST_RETURN_IF_ERROR(table.Transact(fence));
    for (const ObjectInfo& object : std::exchange(unused, {})) {
      PARTINGEST_RETURN_IF_ERROR(Delete(object.key));
      if (kind_of(object.key) == kMetadata) {
        ++result.log_files;
        continue;
      }
      ++result.files;
      result.bytes += static_cast<int64_t>(object.size);
      if (result.keys.size() < kKeysReported) result.keys.push_back(object.key);
    }
    return absl::OkStatus();
  };
  PARTINGEST_RETURN_IF_ERROR(ListPages(table.store(), {}, [&](ListPage& page) {
    for (ObjectInfo& object : page.objects) {
      if (kind_of(object.key) != kForeign && object.modified <= cutoff &&
          !needed.Holds(object.key)) {
        unused.push_back(std::move(object));
      }
    }
    return unused.size() < kFilesPerRound ? CheckStop(options.stop) : delete_unused();
  }));
  return delete_unused();
}

absl::Status Sweep::Delete(const std::string& key) {
  PARTINGEST_RETURN_IF_ERROR(CheckStop(options.stop));
  return options.dry_run ? absl::OkStatus() : table.store().Delete(key);
}

}  // namespace partingest::lake
