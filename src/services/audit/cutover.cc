// Sorts two sources' events by id, compares each id's winners, and draws the verdict.

#include <algorithm>
#include <iterator>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/group_sorter.h"
#include "engine/inspection.h"
#include "fmt/format.h"
#include "fmt/ranges.h"
#include "partingest/audit.h"
#include "services/audit/event_range.h"
#include "services/audit/json_values.h"
#include "services/audit/rows.h"
#include "services/audit/shared_files.h"

namespace partingest {
namespace {

enum Generation { kOld, kNew };

absl::Status CheckHasIdAndTime(const Pipeline& pipeline, std::string_view which) {
  const RecordOptions& records = pipeline.options().records;
  if (!records.id.empty() && !records.time.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      fmt::format("cutover pairs events by records.id and selects them by records.time, but the {} "
                  "pipeline has no records.{}",
                  which, records.id.empty() ? "id" : "time"));
}

// Feeds one source's events within the range to the sorter.
class EventCollector final : public SourceVisitor {
 public:
  EventCollector(Generation generation, CutoverResult& result, GroupSorter& sorter,
                 SharedFiles& shared)
      : generation_(generation),
        shared_(shared),
        result_(result),
        side_(generation == kOld ? result.old_source : result.new_source),
        sorter_(sorter) {}

  absl::Status Collect(const Inspection& inspection) {
    const std::vector<Partition> partitions =
        EventRange{result_.begin, result_.end}.PartitionsOf(inspection);
    side_.first_partition = partitions.front().label;
    side_.last_partition = partitions.back().label;
    return internal::Annotate(inspection.ReadSource(partitions, *this),
                              generation_ == kOld ? "the old source" : "the new source");
  }

  void NoteFieldsAbsentFrom(const EventCollector& other) {
    // A set that was cut short proves no absence.
    if (other.fields_.size() >= kReportEntries) return;
    std::ranges::set_difference(fields_, other.fields_, std::back_inserter(side_.fields_only_here));
  }

  absl::StatusOr<bool> Wants(const Partition& /*partition*/, const Candidate& candidate) override {
    if (generation_ == kOld) PARTINGEST_RETURN_IF_ERROR(shared_.See(candidate.object));
    side_.newest_object = std::max(side_.newest_object, std::optional(candidate.object.modified));
    if (candidate.dismissed()) ++side_.objects_dismissed;
    return !candidate.dismissed();
  }

  absl::Status TakeObject(const Partition& partition, const Candidate& candidate,
                          const ReadResult& read) override {
    if (read.outcome != ReadResult::kAccepted) {
      AddFinding(
          side_.objects_unreadable,
          {.partition = partition.label, .key = candidate.object.key, .reason = read.reason});
      return absl::OkStatus();
    }
    ++side_.objects_read;
    side_.records_read += read.counts.records;
    side_.records_rejected += read.counts.rejects;
    unseen_fields_.clear();
    for (const auto& field : read.counts.undeclared_fields) {
      if (!fields_.contains(field.first)) unseen_fields_.insert(field.first);
    }
    return absl::OkStatus();
  }

  absl::Status TakeRecord(const Row& record) override {
    if (record.time < result_.begin || record.time >= result_.end) return absl::OkStatus();
    side_.newest_event = std::max(side_.newest_event, record.time);
    if (!unseen_fields_.empty() && record.rest) NoteFields(*record.rest);
    packed_.clear();
    PackRow(record, packed_);
    return sorter_.Add(record.id.value_or(""), generation_, packed_);
  }

 private:
  // An object's own count of fields will not do: it covers events outside the range too.
  void NoteFields(std::string_view rest) {
    if (fields_.size() >= kReportEntries) return;
    const auto fields = CanonicalFields(rest);
    if (!fields) return;
    for (const auto& field : *fields) {
      if (unseen_fields_.erase(field.first) != 0) fields_.insert(field.first);
    }
  }

  const Generation generation_;
  SharedFiles& shared_;
  const CutoverResult& result_;
  CutoverSide& side_;
  GroupSorter& sorter_;
  // The undeclared fields of the events so far, and the current object's others.
  std::set<std::string> fields_;
  std::set<std::string> unseen_fields_;
  std::string packed_;
};

// Ids and times are compared by value, so their spelling in `_rest` is free to change.
std::vector<std::string> IdAndTimeFields(const RecordOptions& a, const RecordOptions& b) {
  std::vector<std::string> fields = {a.time, b.time};
  fields.insert(fields.end(), a.id.begin(), a.id.end());
  fields.insert(fields.end(), b.id.begin(), b.id.end());
  return fields;
}

absl::Status CompareEvents(const PipelineSpec& before, const PipelineSpec& after,
                           GroupSorter& sorter, CutoverResult& result) {
  const RowComparer comparer(before.table, after.table,
                             IdAndTimeFields(before.options.records, after.options.records));
  std::optional<HeldRow> old_best;
  std::optional<HeldRow> new_best;
  const auto gather = [&](int64_t generation, std::string_view payload) {
    const bool old = generation == kOld;
    std::optional<HeldRow>& best = old ? old_best : new_best;
    CutoverSide& side = old ? result.old_source : result.new_source;
    ++(best ? side.duplicates : side.events);
    KeepBest((old ? before : after).table, HeldRow(payload), best);
    return absl::OkStatus();
  };
  return sorter.Drain(gather, [&] {
    if (!new_best) {
      AddFinding(result.only_old, **old_best);
    } else if (!old_best) {
      AddFinding(result.only_new, **new_best);
    } else if (auto columns = comparer.Differences(**old_best, **new_best); !columns.empty()) {
      AddFinding(result.different, **new_best, std::move(columns));
    } else {
      ++result.matched;
    }
    old_best.reset();
    new_best.reset();
    return absl::OkStatus();
  });
}

void JudgeSettings(const PipelineOptions& before, const PipelineOptions& after,
                   std::vector<std::string>& reasons) {
  const std::vector<Column>& old_columns = before.records.columns;
  const std::vector<Column>& new_columns = after.records.columns;
  for (const Column& column : old_columns) {
    const auto twin = std::ranges::find(new_columns, column.name, &Column::name);
    if (twin == new_columns.end()) {
      reasons.push_back(fmt::format(R"(only the old pipeline has the column "{}")", column.name));
    } else if (twin->type != column.type) {
      reasons.push_back(fmt::format(R"(the column "{}" changes from {} to {})", column.name,
                                    ToString(column.type), ToString(twin->type)));
    }
  }
  for (const Column& column : new_columns) {
    if (std::ranges::find(old_columns, column.name, &Column::name) == old_columns.end()) {
      reasons.push_back(fmt::format(R"(only the new pipeline has the column "{}")", column.name));
    }
  }
  if (!before.sink.url.empty() && before.sink.url == after.sink.url &&
      before.sink.table == after.sink.table && before.sink.mode != after.sink.mode) {
    reasons.push_back(fmt::format("the two share a table, but sink.mode changes from {} to {}",
                                  ToString(*before.sink.mode), ToString(*after.sink.mode)));
  }
}

void JudgeSide(const CutoverSide& side, std::string_view which, CutoverResult& result) {
  if (!side.fields_only_here.empty()) {
    result.reasons.push_back(fmt::format("fields that only the {} source has: {}", which,
                                         fmt::join(side.fields_only_here, ", ")));
  }
  const auto note = [&](std::vector<std::string>& list, int64_t count, std::string_view what) {
    if (count > 0) list.push_back(fmt::format("{} in the {} source: {}", what, which, count));
  };
  note(result.reasons, side.objects_unreadable.count, "objects that cannot be read");
  // A reject's time is unknown. One that matters shows as an event that only the other side has.
  note(result.warnings, side.records_rejected, "rejects, of any time,");
  note(result.warnings, side.objects_dismissed, "dismissed objects, not compared,");
  note(result.warnings, side.duplicates, "duplicate records");
}

void JudgeEvents(Mode new_mode, CutoverResult& result) {
  const CutoverSide& before = result.old_source;
  const CutoverSide& after = result.new_source;
  std::vector<std::string>& reasons = result.reasons;
  if (before.events + after.events == 0) {
    reasons.emplace_back("neither source has an event in the range, so nothing was compared");
  }
  const auto note = [&](const Findings<Discrepancy>& found, std::string_view what) {
    if (found.count > 0) reasons.push_back(fmt::format("events that {}: {}", what, found.count));
  };
  note(result.only_old, "only the old source has");
  note(result.only_new, "only the new source has");
  note(result.different, "differ");
  if (after.newest_event && after.newest_event < before.newest_event) {
    reasons.push_back(
        fmt::format("the new source's newest event is {} behind the old one's",
                    absl::FormatDuration(*before.newest_event - *after.newest_event)));
  }
  if (new_mode != Mode::kMerge && after.duplicates > before.duplicates) {
    reasons.push_back(fmt::format(
        "the new source has more duplicates than the old ({} against {}), and only mode merge "
        "removes them all",
        after.duplicates, before.duplicates));
  }
}

}  // namespace

absl::StatusOr<CutoverResult> CheckCutover(const Pipeline& old_pipeline,
                                           const Pipeline& new_pipeline, const DateRange& range,
                                           const RunOptions& run) {
  PARTINGEST_RETURN_IF_ERROR(CheckHasIdAndTime(old_pipeline, "old"));
  PARTINGEST_RETURN_IF_ERROR(CheckHasIdAndTime(new_pipeline, "new"));
  const Inspection old_source(old_pipeline, run);
  const Inspection new_source(new_pipeline, run);
  const PipelineSpec& before = old_source.spec();
  const PipelineSpec& after = new_source.spec();
  PARTINGEST_ASSIGN_OR_RETURN(const EventRange times, EventRange::Of(before.options.source, range));
  CutoverResult result{.begin = times.begin, .end = times.end};

  SharedFiles shared(old_source, new_source);
  GroupSorter sorter = old_source.NewSorter(before.options.limits.memory / 4);
  EventCollector old_events(kOld, result, sorter, shared);
  EventCollector new_events(kNew, result, sorter, shared);
  PARTINGEST_RETURN_IF_ERROR(old_events.Collect(old_source));
  PARTINGEST_RETURN_IF_ERROR(new_events.Collect(new_source));
  PARTINGEST_RETURN_IF_ERROR(CompareEvents(before, after, sorter, result));
  if (result.old_source.events > 0 && result.new_source.events > 0) {
    old_events.NoteFieldsAbsentFrom(new_events);
    new_events.NoteFieldsAbsentFrom(old_events);
  }

  shared.Judge(result);
  JudgeSettings(before.options, after.options, result.reasons);
  JudgeSide(result.old_source, "old", result);
  JudgeSide(result.new_source, "new", result);
  JudgeEvents(after.table.mode, result);
  return result;
}

}  // namespace partingest
