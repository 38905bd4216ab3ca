#include "services/lifecycle/needs.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "base/count_text.h"
#include "base/span_text.h"
#include "base/status.h"
#include "fmt/format.h"

namespace partingest::lifecycle {
namespace {

constexpr absl::Duration kOneDay = absl::Hours(24);

// "rule logs deletes the source's files after 30 days".
std::string Describe(const Action& action, std::string_view whose) {
  const std::string_view verb = action.effect == Action::kDelete    ? "deletes"
                                : action.effect == Action::kArchive ? "archives"
                                                                    : "cools";
  std::string text = fmt::format("rule {} {} the {}'s files", action.rule, verb, whose);
  if (!action.condition.empty()) text += ' ' + action.condition;
  text += action.days > 0 ? " after " + FormatCount(action.days, "day") : " at any age";
  if (action.from) text += absl::FormatTime(" from %Y-%m-%d on", *action.from, absl::UTCTimeZone());
  return text;
}

// Of each rule's actions, the first that makes a file unreadable. What follows it adds no harm.
std::vector<Action> FirstLosses(std::vector<Action> actions) {
  std::ranges::stable_sort(actions, {}, &Action::days);
  std::vector<Action> losses;
  for (const Action& action : actions) {
    if (action.effect != Action::kCool &&
        std::ranges::find(losses, action.rule, &Action::rule) == losses.end()) {
      losses.push_back(action);
    }
  }
  return losses;
}

// A file's age counts from when it was written, and a partition's from when it ended. The first
// file is a period older than its partition. One more day is left for a run that is under way.
absl::Duration AgeOfFirstFile(Period period) {
  return kOneDay * (1 + (period == Period::kMonth ? 31 : period == Period::kWeek ? 7 : 1));
}

absl::StatusOr<absl::Duration> DefaultBackfill(const SourceOptions& source, const Layout& layout,
                                               absl::Time now) {
  if (source.start.empty() || layout.period() == Period::kAll) return absl::ZeroDuration();
  PARTINGEST_ASSIGN_OR_RETURN(const PartitionRange start, layout.Resolve(source.start));
  return std::min(now - start.first.end, source.retention.value_or(absl::InfiniteDuration()));
}

// How the action is at odds with the partitions that are still open, or nothing.
std::string HarmToOpenPartitions(const PipelineOptions& options, const Layout& layout,
                                 absl::Duration whole_for) {
  const absl::Duration lateness = options.source.lateness;
  if (layout.period() == Period::kAll && options.sink.mode == Mode::kReplace) {
    return R"(a layout with no date never closes, and mode "replace" rebuilds the table from all )"
           "of its files";
  }
  if (whole_for >= lateness) return "";
  const absl::Duration needed = lateness + AgeOfFirstFile(layout.period());
  return fmt::format(
      "a partition stays open for {} after its end (source.lateness). Keep the files readable for "
      "at least {}",
      FormatSpan(lateness), FormatCount(absl::Ceil(needed, kOneDay) / kOneDay, "day"));
}

}  // namespace

absl::Status JudgeSourceActions(const std::vector<Action>& actions, const PipelineOptions& options,
                                const Layout& layout, std::optional<absl::Duration> backfill,
                                absl::Time now, LifecycleAdvice& advice) {
  const SourceOptions& source = options.source;
  const bool dated = layout.period() != Period::kAll;
  const bool sweeps = dated && (source.sweep > 0 || source.sweep_every);
  PARTINGEST_ASSIGN_OR_RETURN(const absl::Duration to_start, DefaultBackfill(source, layout, now));
  const absl::Duration reach = backfill.value_or(to_start);

  std::optional<absl::Duration> shortest;
  for (const Action& action : FirstLosses(actions)) {
    const std::string what = Describe(action, "source");
    if (!action.condition.empty()) {
      advice.notes.push_back(what + ". That is left out here: ask the producer if it has any");
      continue;
    }
    // How long after its end a partition can still be read in full.
    const absl::Duration whole_for = kOneDay * action.days - AgeOfFirstFile(layout.period());
    shortest = std::min(whole_for, shortest.value_or(whole_for));
    const auto warn = [&](const char* need, const std::string& why) {
      advice.warnings.push_back({action.rule, need, fmt::format("{}, but {}", what, why)});
    };
    const std::string harm = HarmToOpenPartitions(options, layout, whole_for);
    if (!harm.empty()) warn("lateness", harm);
    // A new rule is not in force yet, and comes with the retention to set first.
    if (sweeps && !action.is_new && (!source.retention || *source.retention > whole_for)) {
      warn("sweep",
           fmt::format("the sweep lists partitions {} (source.retention). {}",
                       source.retention ? "for " + FormatSpan(*source.retention) : "of any age",
                       action.effect == Action::kDelete
                           ? "It will report their files as vanished"
                           : "Their files will fail when they are verified or read again"));
    }
    if (reach > absl::ZeroDuration() && reach > whole_for && (backfill || !action.is_new)) {
      warn(
          "backfill",
          fmt::format("a backfill reaches back {}{}. {}", FormatSpan(absl::Ceil(reach, kOneDay)),
                      backfill ? "" : " (source.start)",
                      action.effect == Action::kDelete ? "It will not find the older files"
                                                       : "The older files must be restored first"));
    }
  }
  if (shortest && !dated) {
    advice.notes.emplace_back(
        "source.retention has no effect on a layout with no date, so deleted files are reported as "
        "vanished and archived ones cannot be verified");
  } else if (shortest > absl::ZeroDuration() && shortest >= source.lateness) {
    advice.retention = shortest;
  }
  return absl::OkStatus();
}

void JudgeTableActions(const std::vector<Action>& actions, LifecycleAdvice& advice) {
  for (const Action& action : FirstLosses(actions)) {
    const std::string what = Describe(action, "table");
    if (!action.condition.empty()) {
      advice.notes.push_back(what + ". partingest writes none, but another engine may");
      continue;
    }
    advice.warnings.push_back(
        {action.rule, "table",
         what + ", but a live file can be of any age, and queries fail without it. Keep the "
                "table's folder out of the rule; vacuum deletes the files that are not in use"});
  }
  const auto cools = std::ranges::find(actions, Action::kCool, &Action::effect);
  if (cools != actions.end()) {
    advice.notes.push_back(Describe(*cools, "table") +
                           ". They stay readable, but queries may pay to retrieve them");
  }
}

}  // namespace partingest::lifecycle
