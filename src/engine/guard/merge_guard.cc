#include "engine/guard/merge_guard.h"

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/fingerprint.h"
#include "base/packing.h"
#include "engine/commit/binding.h"
#include "engine/schedule/source_reader.h"
#include "fmt/format.h"

namespace partingest {
namespace {

constexpr size_t kObjectsSampled = 64;
constexpr uint64_t kBytesSampled = uint64_t{256} << 20;

// Entries are grouped by key and id. An object's own comes first, since it has no id.
enum MergeSide { kObjectEntry, kRowEntry, kRecordEntry };

class MergeGuard final : public SourceVisitor {
 public:
  MergeGuard(RunContext& context, const SinkCalls& sink, bool samples)
      : context_(context),
        spec_(context.spec()),
        sink_(sink),
        samples_(samples),
        by_day_(sink.traits().merges_by_day && !sink.traits().days_by_arrival),
        sorter_(context.NewSorter(spec_.memory.spool / 2)) {}

  // Returns whether it left no object out.
  absl::StatusOr<bool> Run(const RowQuery& query) {
    const absl::Status read = sink_.Read(query, [this](const Row& row) { return TakeRow(row); });
    if (absl::IsUnimplemented(read)) return true;
    PARTINGEST_RETURN_IF_ERROR(read);
    for (const auto& [hash, partition] : sample_) labels_.insert(partition);
    std::vector<Partition> partitions;
    for (const std::string& label : labels_) {
      // A layout with another period has been refused, unless the ledger is new.
      const absl::StatusOr<Partition> partition = PartitionLabelled(spec_.layout, label);
      if (partition.ok() && (partitions.empty() || partitions.back() != *partition)) {
        partitions.push_back(*partition);
      }
    }
    const absl::Status listed = ReadSource(context_, partitions, *this);
    if (!IsLocalFault(listed)) PARTINGEST_RETURN_IF_ERROR(listed);
    PARTINGEST_RETURN_IF_ERROR(sorter_.Drain(
        [this](int64_t side, std::string_view packed) { return Gather(side, packed); },
        [this] { return CompareGroup(); }));
    PARTINGEST_RETURN_IF_ERROR(FinishObject());
    return whole_ && listed.ok();
  }

  absl::StatusOr<bool> Wants(const Partition& /*partition*/, const Candidate& candidate) override {
    if (!samples_) {
      return context_.reprocess() == Reprocess::kAll ||
             (candidate.known && candidate.known->rejects > 0);
    }
    if (!sample_.contains(HashOf(candidate.object.key))) return false;
    whole_ = whole_ && bytes_ < kBytesSampled;
    return std::exchange(bytes_, bytes_ + candidate.object.size) < kBytesSampled;
  }

  absl::Status TakeObject(const Partition& /*partition*/, const Candidate& candidate,
                          const ReadResult& read) override {
    // One that fails gives no rows.
    if (read.outcome != ReadResult::kAccepted) return absl::OkStatus();
    const std::optional<ObjectRecord>& known = candidate.known;
    std::string packed;
    PackText(candidate.object.key, packed);
    PackText(known && known->digest == read.digest ? known->version : candidate.object.version,
             packed);
    const int64_t more_rejects =
        std::max<int64_t>(read.counts.rejects - (known ? known->rejects : 0), 0);
    const RecordOptions& records = spec_.options.records;
    const bool narrows = known && (records.csv.skip_footer > 0 || !records.members.empty());
    const int64_t left_out =
        narrows ? std::max<int64_t>(known->records - read.counts.records, 0) : 0;
    PackInteger(left_out + more_rejects + read.counts.filtered + read.counts.erased, packed);
    return sorter_.Add(GroupOf(candidate.object.key, ""), kObjectEntry, packed);
  }

  absl::Status TakeRecord(const Row& record) override { return Sort(kRecordEntry, record); }

 private:
  struct Entry {
    std::string key;
    std::string version;
    std::string id;
    std::string time;
    std::string order;
  };

  struct Compared {
    std::string key;
    std::string version;
    // How many of its records may have had a row, and give none now.
    int64_t dropped = 0;
    bool keeps_ids = false;
    bool gives_new_ids = false;
    int64_t ids_gone = 0;
    Entry first_gone;
  };

  static uint64_t HashOf(std::string_view key) { return Fingerprint().Add(key).value(); }

  static std::string GroupOf(std::string_view key, std::string_view id) {
    std::string group;
    PackText(key, group);
    return group.append(id);
  }

  // The sample is the keys with the lowest hashes, which one pass over the table can find.
  absl::Status TakeRow(const Row& row) {
    if (!samples_) {
      labels_.emplace(row.partition);
    } else if (const uint64_t hash = HashOf(row.key); !sample_.contains(hash)) {
      sample_.emplace(hash, row.partition);
      if (sample_.size() > kObjectsSampled) {
        whole_ = false;
        sample_.erase(std::prev(sample_.end()));
        if (!sample_.contains(hash)) return context_.control().CheckStop();
      }
    }
    return Sort(kRowEntry, row);
  }

  absl::Status Sort(MergeSide side, const Row& row) {
    const std::optional<size_t>& order = spec_.table.order_by;
    std::string packed;
    for (const std::string_view text : {row.key, row.version, row.id.value_or("")})
      PackText(text, packed);
    PackText(by_day_ && row.time ? ToString(absl::ToUnixMicros(*row.time), {ColumnType::kTimestamp})
                                 : "",
             packed);
    PackText(order ? ToString(row.values[*order], spec_.table.columns[*order].type) : "", packed);
    return sorter_.Add(GroupOf(row.key, row.id.value_or("")), side, packed);
  }

  absl::Status Gather(int64_t side, std::string_view packed) {
    const auto text = [&] { return std::string(UnpackText(packed)); };
    if (side == kObjectEntry) {
      PARTINGEST_RETURN_IF_ERROR(FinishObject());
      object_ = {.key = text(), .version = text(), .dropped = UnpackInteger(packed)};
      return absl::OkStatus();
    }
    Entry entry{.key = text(), .version = text(), .id = text(), .time = text(), .order = text()};
    if (side == kRecordEntry) {
      (rows_.empty() ? object_.gives_new_ids : object_.keeps_ids) = true;
      // A row from before its `order_by` column was added loses to any record.
      std::erase_if(rows_, [&](const Entry& row) {
        return row.time == entry.time && (row.order.empty() || row.order == entry.order);
      });
      record_ = std::move(entry);
    } else if (entry.key == object_.key && entry.version == object_.version) {
      rows_.push_back(std::move(entry));
    }
    return absl::OkStatus();
  }

  absl::Status CompareGroup() {
    const std::vector<Entry> rows = std::exchange(rows_, {});
    const std::optional<Entry> record = std::exchange(record_, std::nullopt);
    if (rows.empty()) return absl::OkStatus();
    if (record || object_.dropped == 0) return Refusal(rows.front(), record);
    if (object_.ids_gone++ == 0) object_.first_gone = rows.front();
    return absl::OkStatus();
  }

  // A record that has become a reject, or is now dropped, gives no row. That cannot explain a file
  // that gives only new ids, and has lost more ids than records.
  absl::Status FinishObject() const {
    const bool renamed =
        object_.gives_new_ids && !object_.keeps_ids && object_.ids_gone > object_.dropped;
    return renamed ? Refusal(object_.first_gone, std::nullopt) : absl::OkStatus();
  }

  absl::Status Refusal(const Entry& row, const std::optional<Entry>& record) const {
    std::string effect =
        "the file no longer gives that id (see records.path, records.csv, hash and from_key), so "
        "the record would get a second row";
    if (record && record->time != row.time) {
      effect = fmt::format(
          R"(its time is "{}" and not "{}" (see records.time, its format and source.timezone). This )"
          "table merges within a day, so records would get a second row",
          record->time, row.time);
    } else if (record) {
      effect = "its value for records.order_by differs, so old rows could outrank the new for good";
    }
    return absl::FailedPreconditionError(fmt::format(
        R"(the table "{}" has the id "{}" from {}. Under the present settings {}. Change them back; )"
        "or {} {}",
        spec_.table.name, row.id, row.key, effect, kNewTableAdvice, kResetAdvice));
  }

  RunContext& context_;
  const PipelineSpec& spec_;
  const SinkCalls& sink_;
  const bool samples_;
  const bool by_day_;
  GroupSorter sorter_;
  // The partitions to list, and the sample: each key's hash and partition.
  std::set<std::string> labels_;
  std::map<uint64_t, std::string> sample_;
  uint64_t bytes_ = 0;
  bool whole_ = true;

  // The object being compared; and of its current id, the rows that no record has matched yet.
  Compared object_;
  std::vector<Entry> rows_;
  std::optional<Entry> record_;
};

}  // namespace

absl::StatusOr<bool> CheckSomeRowsStay(RunContext& context, const SinkCalls& sink) {
  return MergeGuard(context, sink, /*samples=*/true).Run({.source = context.options().name});
}

absl::Status CheckRereadRowsStay(RunContext& context, const SinkCalls& sink,
                                 const std::optional<PartitionRange>& range) {
  const RowQuery query{.source = context.options().name,
                       .first_partition = range ? range->first.label : "",
                       .last_partition = range ? range->last.label : ""};
  return MergeGuard(context, sink, /*samples=*/false).Run(query).status();
}

}  // namespace partingest
