#include "services/init/record_sample.h"

#include <functional>
#include <memory>
#include <utility>

#include "base/status.h"
#include "base/text.h"
#include "format/csv/misreadings.h"
#include "format/record_reader.h"
#include "format/typing/json_parser.h"
#include "services/init/json_walker.h"

namespace partingest {
namespace {

class SampleWriter final : public RecordWriter {
 public:
  explicit SampleWriter(RecordSample& sample) : sample_(sample) {}

  void StartObject(const MemberChoice& members) {
    members_ = &members;
    member_ = nullptr;
    odd_rows_ = 0;
    ends_in_totals_ = false;
    records_ = 0;
    bytes_ = 0;
    positions_.clear();
  }

  size_t odd_rows() const { return odd_rows_; }
  bool ends_in_totals() const { return ends_in_totals_; }
  bool full() const {
    constexpr size_t kRecordsPerObject = 2000;
    constexpr size_t kBytesPerObject = size_t{2} << 20;
    return records_ >= kRecordsPerObject || bytes_ >= kBytesPerObject;
  }

  void Warn(std::string_view message) override { sample_.warnings.emplace(message); }

  absl::Status AddJson(std::string_view record) override {
    if (full()) return SampleIsFull();
    std::vector<JsonNode> nodes;
    if (!record.starts_with('{') || WalkJson(record, nodes) != JsonEnd::kWhole) {
      return Reject("the record is not a valid JSON object", record);
    }
    for (const JsonNode& node : nodes) {
      AddValue(FieldIndex(node.path, node.depth == 1), node.kind, node.text);
    }
    return EndRecord(record);
  }

  absl::Status SetFieldNames(std::span<const std::string> names) override {
    constexpr size_t kMostMembers = 1000;
    const bool noted = !members_->path().empty() && sample_.members.size() < kMostMembers;
    member_ = noted ? &sample_.members[std::string(members_->path())] : nullptr;
    if (noted) member_->header.assign(names.begin(), names.end());
    if (full()) return absl::OkStatus();
    positions_.clear();
    std::set<std::string> seen;
    for (const std::string& name : names) {
      if (!IsStorableText(name)) return absl::DataLossError("the header is not valid UTF-8");
      // A nameless or repeated field is left to `_rest`.
      const std::string folded = FoldName(name);
      const bool usable = !name.empty() && seen.insert(folded).second;
      // Headers spell a name in many ways, and JSON finds only the first of them.
      const std::string& spelling = spellings_.try_emplace(folded, name).first->second;
      const std::string& path =
          indexes_.contains(spelling) || !indexes_.contains(name) ? spelling : name;
      positions_.push_back(usable ? FieldIndex(path, true) : std::nullopt);
    }
    if (!names.empty()) sample_.headers.emplace_back(names.begin(), names.end());
    return absl::OkStatus();
  }

  absl::Status AddFields(std::span<const std::optional<std::string_view>> fields,
                         std::string_view raw) override {
    if (member_ != nullptr) ++member_->records;
    if (full()) return Count("");
    odd_rows_ = LooksLikeTotals(fields) ? odd_rows_ + 1 : 0;
    ends_in_totals_ = odd_rows_ > 0;
    while (positions_.size() < fields.size()) {
      const std::string number = std::to_string(positions_.size() + 1);
      positions_.push_back(FieldIndex(number, true));
    }
    for (size_t i = 0; i < fields.size(); ++i) {
      if (fields[i]) AddValue(positions_[i], Cell::kText, *fields[i]);
    }
    return EndRecord(raw);
  }

  absl::Status Reject(std::string_view reason, std::string_view raw) override {
    if (full()) return Count("");
    ++odd_rows_;
    if (sample_.rejects++ == 0) sample_.first_reject = reason;
    return Count(raw);
  }

 private:
  std::optional<size_t> FieldIndex(const std::string& path, bool top_level) {
    // Records that use data as keys never stop bringing new names.
    const size_t most = top_level ? 4000 : 2000;
    if (const auto known = indexes_.find(path); known != indexes_.end()) return known->second;
    if (sample_.fields.size() >= most) return std::nullopt;
    sample_.fields.push_back({.path = path, .top_level = top_level});
    return indexes_[path] = sample_.fields.size() - 1;
  }

  void AddValue(std::optional<size_t> field, Cell::Kind kind, std::string_view text) {
    // Enough to tell that it is too long for an id.
    constexpr size_t kLongestText = 1100;
    if (!field || kind == Cell::kNull) return;
    std::vector<SampledValue>& values = sample_.fields[*field].values;
    if (!values.empty() && values.back().record == sample_.records()) values.pop_back();
    values.push_back({sample_.records(), kind, std::string(text.substr(0, kLongestText))});
    bytes_ += sizeof(SampledValue);
  }

  absl::Status EndRecord(std::string_view raw) {
    sample_.content_hashes.push_back(std::hash<std::string_view>()(raw));
    return Count(raw);
  }

  absl::Status Count(std::string_view raw) {
    constexpr size_t kMostPassed = 200'000;
    bytes_ += raw.size();
    ++records_;
    // In an archive it goes on for the headers of the other members.
    return !full() || (member_ != nullptr && records_ < kMostPassed) ? absl::OkStatus()
                                                                     : SampleIsFull();
  }

  RecordSample& sample_;
  std::map<std::string, size_t> indexes_;
  // By folded name.
  std::map<std::string, std::string> spellings_;
  std::vector<std::optional<size_t>> positions_;
  const MemberChoice* members_ = nullptr;
  RecordSample::Member* member_ = nullptr;
  size_t odd_rows_ = 0;
  bool ends_in_totals_ = false;
  size_t records_ = 0;
  size_t bytes_ = 0;
};

// A format whose decoder keeps the first bytes, which RecordReader has decompressed.
class HeadKeeper final : public Decoder {
 public:
  explicit HeadKeeper(std::string& head) : head_(head) {}

  absl::Status Decode(Input& input, RecordWriter& /*out*/) override {
    constexpr size_t kHeadSize = size_t{64} << 10;
    std::string piece(kHeadSize, '\0');
    while (head_.size() < kHeadSize) {
      PARTINGEST_ASSIGN_OR_RETURN(const size_t size, input.Read(piece));
      if (size == 0) break;
      head_.append(piece, 0, size);
    }
    return SampleIsFull();
  }

 private:
  std::string& head_;
};

// As opposed to a fault of the store, which would meet the next object too.
bool IsAboutOneObject(const absl::Status& status) {
  return absl::IsOutOfRange(status) || absl::IsDataLoss(status) || absl::IsUnimplemented(status) ||
         absl::IsNotFound(status) || absl::IsAborted(status) || absl::IsFailedPrecondition(status);
}

absl::StatusOr<PipelineOptions> SamplingOptions(RecordOptions records) {
  return ResolveOptions({.name = "sample", .records = std::move(records)});
}

}  // namespace

absl::StatusOr<RecordSample> SampleRecords(std::span<SampledObject> objects,
                                           const RecordOptions& records,
                                           std::span<const Format> formats) {
  PARTINGEST_ASSIGN_OR_RETURN(const PipelineOptions options, SamplingOptions(records));
  RecordSample sample;
  SampleWriter writer(sample);
  for (SampledObject& object : objects) {
    RecordReader reader(options, formats);
    const size_t before = sample.records();
    object.Rewind();
    writer.StartObject(reader.members());
    const absl::Status status = reader.Read(object, writer);
    if (!status.ok() && !IsAboutOneObject(status)) return status;
    sample.object_ends.push_back(sample.records());
    const bool gave_records = sample.records() > before;
    if (gave_records) {
      ++sample.objects;
      if (status.ok() && !writer.full()) {
        sample.odd_last_rows.push_back(writer.odd_rows());
        sample.has_totals = sample.has_totals || writer.ends_in_totals();
      }
      sample.formats.insert(reader.kind().format);
    }
    if (!status.ok() && !(gave_records && absl::IsOutOfRange(status))) {
      sample.failures.emplace(object.key(), internal::Message(status));
    }
  }
  return sample;
}

absl::StatusOr<std::string> ReadContentHead(SampledObject& object) {
  std::string head;
  const Format keeper{.name = "head", .new_decoder = [&](const PipelineOptions& /*options*/) {
                        return std::make_unique<HeadKeeper>(head);
                      }};
  PARTINGEST_ASSIGN_OR_RETURN(const PipelineOptions options,
                              SamplingOptions({.format = keeper.name}));
  RecordSample unused;
  SampleWriter writer(unused);
  object.Rewind();
  const absl::Status status = RecordReader(options, {&keeper, 1}).Read(object, writer);
  if (!status.ok() && !IsAboutOneObject(status)) return status;
  return head;
}

}  // namespace partingest
