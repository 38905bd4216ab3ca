#include "table.h"

#include <algorithm>
#include <random>
#include <utility>

#include "base/status.h"
#include "fmt/format.h"
#include "store_io.h"

namespace partingest::lake {
namespace {

constexpr int kCommitAttempts = 200;
constexpr int kViewReadings = 4;

}  // namespace

Table::Table(Settings settings) : settings_(std::move(settings)) {
  if (!settings_.clock) settings_.clock = NewSystemClock();
}

absl::Status Table::AboutTable(const absl::Status& status) const {
  return {status.code(),
          fmt::format("the {} table {}", settings_.format, internal::Message(status))};
}

Workspace Table::WorkspaceOf(const TableSpec& spec, const DefinitionPtr& definition) {
  const auto describe = [this, definition](const WrittenFile& written) {
    return Describe(written, *definition);
  };
  return {store(), workers_, turns_, spec, definition, describe};
}

absl::StatusOr<DefinitionPtr> Table::Writable() {
  PARTINGEST_ASSIGN_OR_RETURN(DefinitionPtr definition, Readable());
  if (!definition->unwritable.ok()) return AboutTable(definition->unwritable);
  return definition;
}

absl::StatusOr<std::string> Table::Epoch() {
  PARTINGEST_ASSIGN_OR_RETURN(const DefinitionPtr definition, Readable());
  PARTINGEST_ASSIGN_OR_RETURN(const int64_t vacuums, Counter(kVacuumCounter));
  return fmt::format("{} {}", definition->id, vacuums);
}

absl::Status Table::Retrying(absl::FunctionRef<absl::Status()> work) {
  for (int reading = 1;; ++reading) {
    absl::Status status = work();
    if (!IsVanished(status)) return status;
    Forget();
    if (reading == kViewReadings) {
      return AboutTable(
          absl::DataLossError(fmt::format("is damaged: {}", internal::Message(status))));
    }
  }
}

absl::Status Table::Transact(absl::FunctionRef<absl::StatusOr<Attempt>()> prepare) {
  const auto decide = [&]() -> absl::StatusOr<std::optional<Attempt>> {
    const std::string seen = Version();
    PARTINGEST_ASSIGN_OR_RETURN(Attempt attempt, prepare());
    if (!attempt) return attempt;
    // That may have taken long, and a put also succeeds where an old version has expired.
    PARTINGEST_RETURN_IF_ERROR(Refresh());
    if (seen != Version()) return std::nullopt;
    return attempt;
  };
  int overtaken = 0;
  return Transact(decide, [&] {
    BackOff(overtaken++);
    return absl::OkStatus();
  });
}

absl::Status Table::Transact(absl::FunctionRef<absl::StatusOr<std::optional<Attempt>>()> decide,
                             absl::FunctionRef<absl::Status()> work) {
  // An attempt takes up to three: to do the work, to do what needs a turn, and to commit.
  constexpr int kSteps = 3 * kCommitAttempts;
  int steps = 0;
  for (int races_lost = 0; races_lost < kCommitAttempts; ++races_lost) {
    std::optional<Attempt> attempt;
    PARTINGEST_RETURN_IF_ERROR(Retrying([&]() -> absl::Status {
      while (!attempt && steps++ < kSteps) {
        PARTINGEST_RETURN_IF_ERROR(Refresh());
        PARTINGEST_ASSIGN_OR_RETURN(attempt, decide());
        if (!attempt) PARTINGEST_RETURN_IF_ERROR(Unlocked(work));
      }
      return absl::OkStatus();
    }));
    if (!attempt) break;
    if (!*attempt) return absl::OkStatus();
    const absl::StatusOr<bool> landed = (*attempt)();
    if (IsVanished(landed.status())) return absl::UnavailableError(landed.status().message());
    if (!landed.ok() || *landed) return landed.status();
    Unlocked([&] { BackOff(races_lost); });
  }
  return absl::UnavailableError(fmt::format("other writers got to the {} table first {} times",
                                            settings_.format, kCommitAttempts));
}

void Table::BackOff(int times_before) const {
  const int64_t most_micros = int64_t{2000} * std::min(times_before * times_before, 250);
  settings_.clock->SleepFor(absl::Microseconds(std::random_device()() % (most_micros + 1)), {});
}

}  // namespace partingest::lake
