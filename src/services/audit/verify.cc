// Sorts a range's records and the table's rows by what identifies a row, and compares each group.

#include <algorithm>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/count_text.h"
#include "base/group_sorter.h"
#include "base/packing.h"
#include "base/stop.h"
#include "engine/inspection.h"
#include "fmt/format.h"
#include "partingest/audit.h"
#include "services/audit/event_range.h"
#include "services/audit/merge_days.h"
#include "services/audit/rows.h"
#include "services/audit/suspects.h"
#include "services/status/days.h"

namespace partingest {
namespace {

// In this order within a group.
enum VerifySide { kTableRow, kSourceRecord, kPerhapsErased };

// A sound table has one row in a group, or one a day where a sink merges by day and does
// not declare it.
constexpr size_t kMostRowsHeld = 1024;

// A set of ids in fixed memory, which may claim ids that it was never given.
class IdFilter {
 public:
  explicit IdFilter(size_t bytes) : bits_(bytes * 8) {}

  void Add(std::string_view id) { bits_[Place(id)] = true; }
  bool MayHold(std::string_view id) const { return bits_[Place(id)]; }

 private:
  size_t Place(std::string_view id) const {
    return std::hash<std::string_view>()(id) % bits_.size();
  }

  std::vector<bool> bits_;
};

class Verifier final : public SourceVisitor {
 public:
  // With `times`, only the events of those times count.
  Verifier(const Inspection& inspection, std::vector<Partition> partitions,
           std::optional<EventRange> times)
      : inspection_(inspection),
        spec_(inspection.spec()),
        table_(spec_.table),
        partitions_(std::move(partitions)),
        times_(times),
        comparer_(table_, table_),
        sorter_(inspection.NewSorter(spec_.options.limits.memory / 4)),
        suspects_(inspection, comparer_, result_),
        ids_(merges() ? spec_.options.limits.memory / 64 : 0),
        keys_with_erased_(spec_.rules.erased.empty() ? 0 : spec_.options.limits.memory / 256) {}

  absl::StatusOr<VerifyResult> Run() && {
    result_.partitions_verified = static_cast<int64_t>(partitions_.size());
    if (partitions_.empty()) return std::move(result_);
    PARTINGEST_RETURN_IF_ERROR(ReadLedger());
    PARTINGEST_RETURN_IF_ERROR(inspection_.ReadSource(partitions_, *this));
    if (result_.records_erased > 0 && keeps_one_row_an_id()) {
      rereading_ = true;
      PARTINGEST_RETURN_IF_ERROR(inspection_.ReadSource(partitions_, *this));
    }
    PARTINGEST_RETURN_IF_ERROR(ReadTable());
    PARTINGEST_RETURN_IF_ERROR(sorter_.Drain(
        [this](int64_t side, std::string_view payload) { return Gather(side, HeldRow(payload)); },
        [this] { return CompareGroup(); }));
    PARTINGEST_RETURN_IF_ERROR(suspects_.Settle());
    return std::move(result_);
  }

  absl::StatusOr<bool> Wants(const Partition& partition, const Candidate& candidate) override {
    const ObjectInfo& object = candidate.object;
    if (rereading_) return keys_with_erased_.MayHold(object.key);
    const bool known = candidate.known && candidate.known->version == object.version;
    if (known && candidate.known->state == ObjectState::kLoaded) return true;
    Failure entry{.partition = partition.label, .key = object.key};
    if (candidate.dismissed()) {
      entry.reason = candidate.known->reason;
      AddFinding(result_.objects_dismissed, std::move(entry));
    } else if (!known && kept_as_they_were_.contains(partition.label)) {
      entry.reason = "its partition's rebuild was refused";
      AddFinding(result_.objects_dismissed, std::move(entry));
    } else if (!known) {
      entry.reason = candidate.known ? "the ledger has another version" : "not in the ledger";
      AddFinding(result_.objects_not_loaded, std::move(entry));
      return true;
    }
    PARTINGEST_RETURN_IF_ERROR(suspects_.AddListed(object, /*was_read=*/false));
    return false;
  }

  absl::Status TakeObject(const Partition& partition, const Candidate& candidate,
                          const ReadResult& read) override {
    if (rereading_) return absl::OkStatus();
    const bool accepted = read.outcome == ReadResult::kAccepted;
    if (accepted) {
      ++result_.objects_read;
      result_.records_read += read.counts.records;
      result_.records_rejected += read.counts.rejects;
      result_.records_filtered += read.counts.filtered;
      result_.records_erased += read.counts.erased;
      if (read.counts.erased > 0) keys_with_erased_.Add(candidate.object.key);
    } else if (read.outcome != ReadResult::kRetracted) {
      AddFinding(
          result_.objects_unreadable,
          {.partition = partition.label, .key = candidate.object.key, .reason = read.reason});
    }
    return suspects_.AddListed(candidate.object, accepted);
  }

  absl::Status TakeRecord(const Row& record) override {
    if (rereading_) return Sort(kPerhapsErased, record);
    if (merges()) ids_.Add(record.id.value_or(""));
    if (merges_by_day_) days_.Add(record);
    return Sort(kSourceRecord, record);
  }

  bool wants_erased() const override { return rereading_; }

 private:
  struct GroupRow {
    HeldRow row;
    // The source has this very record, whatever its rank.
    bool in_source = false;
  };

  bool merges() const { return table_.mode == Mode::kMerge; }
  bool keeps_one_row_an_id() const { return table_.has_id && table_.mode != Mode::kAppend; }

  bool InRange(const Row& row) const {
    return row.source == spec_.options.name && row.partition >= partitions_.front().label &&
           row.partition <= partitions_.back().label;
  }

  absl::Status ReadLedger() {
    const LedgerView view = inspection_.view();
    PARTINGEST_ASSIGN_OR_RETURN(
        const auto known,
        view.Partitions({.first = partitions_.front().label, .last = partitions_.back().label}));
    for (const PartitionFacts& facts : known) {
      PARTINGEST_RETURN_IF_ERROR(view.ForEachFailure(facts, [this](const Failure& failure) {
        AddFinding(result_.failures, failure);
        return absl::OkStatus();
      }));
      if (facts.summary.refused_set == 0 || !facts.summary.refusal.empty()) continue;
      // A dismissed refusal holds for as long as the partition lists the same versions.
      PARTINGEST_ASSIGN_OR_RETURN(const bool holds, inspection_.StillRefused(facts));
      if (holds) kept_as_they_were_.insert(facts.record.label);
    }
    return absl::OkStatus();
  }

  absl::Status ReadTable() {
    const auto sort_if = [this](bool matters, const Row& row) {
      return matters ? Sort(kTableRow, row) : CheckStop(inspection_.stop());
    };
    // Under `merge`, the row for one of the range's ids can come from any partition.
    const auto is_rival = [this](const Row& row) {
      return !InRange(row) && row.id && ids_.MayHold(*row.id);
    };
    if (merges() && !merges_by_day_) {
      return inspection_.ReadTable(
          {}, [&](const Row& row) { return sort_if(InRange(row) || is_rival(row), row); });
    }
    const RowQuery range{.source = spec_.options.name,
                         .first_partition = partitions_.front().label,
                         .last_partition = partitions_.back().label};
    PARTINGEST_RETURN_IF_ERROR(
        inspection_.ReadTable(range, [&](const Row& row) { return sort_if(InRange(row), row); }));
    return days_.Read(inspection_, [&](const Row& row) { return sort_if(is_rival(row), row); });
  }

  absl::Status Sort(VerifySide side, const Row& row) {
    group_.clear();
    if (keeps_one_row_an_id()) {
      if (!merges()) {
        PackText(row.partition, group_);
      } else if (merges_by_day_) {
        PackInteger(days_.DayOf(row), group_);
      }
      group_.append(row.id.value_or(""));
    } else {
      // Padded, so that examples come in the order of their rows.
      group_.append(row.key).append(fmt::format("/{:020}", row.number));
    }
    packed_.clear();
    PackRow(row, packed_);
    return sorter_.Add(group_, side, packed_);
  }

  bool Same(const Row& a, const Row& b) const { return comparer_.Differences(a, b).empty(); }

  absl::Status Gather(int64_t side, HeldRow entry) {
    if (side == kTableRow) {
      if (rows_.size() == kMostRowsHeld) return Suspect(*entry, nullptr);
      rows_.push_back({.row = std::move(entry)});
      return absl::OkStatus();
    }
    if (side == kPerhapsErased) {
      // The row was an erased record's, and went with it.
      if (rows_.empty() && best_ && Outranks(table_, *entry, **best_)) best_.reset();
      return absl::OkStatus();
    }
    if (merges() && rows_.size() > 1) {
      for (auto& [row, in_source] : rows_) {
        in_source |= row->key == entry->key && row->number == entry->number && Same(*entry, *row);
      }
    }
    KeepBest(table_, std::move(entry), best_);
    return absl::OkStatus();
  }

  absl::Status CompareGroup() {
    const auto counts = [&](const GroupRow& entry) { return times_->Holds(entry.row->time); };
    if (times_ && !(best_ && times_->Holds((*best_)->time)) &&
        std::ranges::none_of(rows_, counts)) {
      rows_.clear();
      best_.reset();
    }
    absl::Status status;
    if (best_) status = CompareWithRecord(**best_);
    for (const auto& [row, in_source] : rows_) {
      // A sink that merges by day keeps an id once for each day that it has a time in.
      if (in_source && row->time != (*best_)->time) {
        ++result_.rows_matched;
      } else {
        status.Update(Suspect(*row, nullptr));
      }
    }
    rows_.clear();
    best_.reset();
    return status;
  }

  // Takes the row that stands for `record` out of the group.
  absl::Status CompareWithRecord(const Row& record) {
    if (rows_.empty()) {
      AddFinding(result_.missing, record);
      return absl::OkStatus();
    }
    auto twin =
        std::ranges::find_if(rows_, [&](const GroupRow& r) { return Same(record, *r.row); });
    absl::Status status;
    if (twin != rows_.end()) {
      ++result_.rows_matched;
    } else {
      twin = std::ranges::max_element(rows_, [this](const GroupRow& a, const GroupRow& b) {
        return StoredRowOutranks(table_, *b.row, *a.row);
      });
      status = Suspect(*twin->row, &record);
    }
    rows_.erase(twin);
    return status;
  }

  absl::Status Suspect(const Row& row, const Row* record) {
    if (InRange(row)) return suspects_.AddRow(row, record);
    if (record == nullptr) return absl::OkStatus();
    if (StoredRowOutranks(table_, row, *record)) {
      ++result_.rows_from_elsewhere;
    } else {
      AddFinding(result_.different, *record, comparer_.Differences(*record, row));
    }
    return absl::OkStatus();
  }

  const Inspection& inspection_;
  const PipelineSpec& spec_;
  const TableSpec& table_;
  const bool merges_by_day_ = merges() && inspection_.sink_traits().merges_by_day;
  // Those of the source's records.
  MergeDays days_{inspection_.sink_traits()};
  const std::vector<Partition> partitions_;
  const std::optional<EventRange> times_;
  const RowComparer comparer_;
  VerifyResult result_;
  GroupSorter sorter_;
  Suspects suspects_;
  IdFilter ids_;
  // Objects with erased records are read again, to see which records those had outranked.
  IdFilter keys_with_erased_;
  bool rereading_ = false;
  // Partitions whose refused rebuild a person has dismissed.
  std::set<std::string> kept_as_they_were_;
  std::string group_;
  std::string packed_;

  // The group being compared.
  std::vector<GroupRow> rows_;
  std::optional<HeldRow> best_;
};

// What a result that is ok still does not prove.
absl::Status NoteUnchecked(const Inspection& inspection, const PartitionRange& range,
                           const VerifyOptions& options, VerifyResult& result) {
  const PipelineOptions& settings = inspection.spec().options;
  const auto note = [&](int64_t count, std::string_view noun, std::string_view what) {
    if (count > 0) result.unchecked.push_back(fmt::format("{} {}", FormatCount(count, noun), what));
  };
  PARTINGEST_ASSIGN_OR_RETURN(const Coverage coverage,
                              Coverage::Read(settings, inspection.ledger()));
  PARTINGEST_ASSIGN_OR_RETURN(
      const auto known,
      inspection.view().Partitions({.first = range.first.label, .last = range.last.label}));
  const std::vector<PartitionStatus> partitions = coverage.Deciding(range, known);
  const auto in_state = [&](PartitionState state) {
    return std::ranges::count(partitions, state, &PartitionStatus::state);
  };
  note(in_state(PartitionState::kOpen) + in_state(PartitionState::kUnseen), "partition",
       "can still receive data");
  note(in_state(PartitionState::kEmpty), "partition",
       "closed with no object, and only the producer knows if that is right");
  note(result.partitions_expired, "partition", "past source.retention, not read");
  note(result.records_rejected, "reject", "with no row to compare");
  note(result.objects_dismissed.count, "dismissed object", "not read");
  note(result.rows_unverified, "row", "whose object was not read");
  if (!options.strict) {
    note(result.rows_vanished, "row",
         "from objects that are gone, which --strict counts as faults");
    note(result.rows_superseded, "row", "from earlier versions, which --strict counts as faults");
  }
  PARTINGEST_ASSIGN_OR_RETURN(const auto doubts, DoubtsAbout(coverage, inspection.view(), range));
  result.unchecked.insert(result.unchecked.end(), doubts.begin(), doubts.end());
  if (!options.by_event_time && !settings.records.time.empty() &&
      settings.source.partitioned_by == PartitionedBy::kArrival &&
      inspection.spec().layout.period() != Period::kAll) {
    result.unchecked.emplace_back(
        "events of these dates that arrived in other partitions, which --by-event-time covers");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<VerifyResult> VerifyWith(const Pipeline& pipeline, const DateRange& range,
                                        const VerifyOptions& options) {
  const Inspection inspection(pipeline, options.run);
  const PipelineSpec& spec = inspection.spec();
  PARTINGEST_ASSIGN_OR_RETURN(const PartitionRange ends, ResolveRange(spec.layout, range));
  std::optional<EventRange> times;
  if (options.by_event_time) {
    if (spec.options.records.time.empty()) {
      return absl::InvalidArgumentError("to verify by event time, the pipeline needs records.time");
    }
    PARTINGEST_ASSIGN_OR_RETURN(times, EventRange::Of(spec.options.source, range));
  }
  PARTINGEST_RETURN_IF_ERROR(inspection.CheckSettings());
  PARTINGEST_RETURN_IF_ERROR(inspection.FollowRules());
  std::vector<Partition> partitions = times ? times->PartitionsOf(inspection)
                                            : PartitionsBetween(spec.layout, ends.first, ends.last);
  // No run loads what lies beyond the start and the end.
  if (times)
    std::erase_if(partitions, [&](const Partition& one) { return !spec.bounds.Holds(one); });
  const PartitionRange covered =
      partitions.empty() ? ends : PartitionRange{partitions.front(), partitions.back()};
  const size_t expired =
      std::erase_if(partitions, [&](const Partition& one) { return inspection.Expired(one); });
  PARTINGEST_ASSIGN_OR_RETURN(VerifyResult result,
                              Verifier(inspection, std::move(partitions), times).Run());
  result.partitions_expired = static_cast<int64_t>(expired);
  result.strict = options.strict;
  PARTINGEST_RETURN_IF_ERROR(NoteUnchecked(inspection, covered, options, result));
  return result;
}

absl::StatusOr<VerifyResult> Verify(const Pipeline& pipeline, const DateRange& range,
                                    const RunOptions& run) {
  return VerifyWith(pipeline, range, {.run = run});
}

}  // namespace partingest
