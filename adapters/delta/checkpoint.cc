#include "checkpoint.h"

#include <arrow/memory_pool.h>
#include <arrow/util/key_value_metadata.h>

#include <algorithm>
#include <utility>

#include "base/status.h"

namespace partingest::delta {
namespace {

// The name holds the version. A reader that does not know it reads every group.
constexpr const char* kIndexKey = "partingest.groups.1";
constexpr int64_t kCachedFiles = 4096;

Json IndexToJson(const GroupIndex& index) {
  Json json;
  json["kind"] = index.kind;
  json["first"] = index.names.first;
  // An open end, which JSON cannot hold, stays open.
  if (!index.names.last.ends_with('\xff')) {
    json["last"] = index.names.last;
  } else if (std::ranges::all_of(index.names.last.substr(0, index.names.last.size() - 1),
                                 [](char c) { return (c & 0x80) == 0; })) {
    json["lastPrefix"] = index.names.last.substr(0, index.names.last.size() - 1);
  }
  json["firstDay"] = index.first_day;
  json["lastDay"] = index.last_day;
  return json;
}

GroupIndex IndexFromJson(const Json& json) {
  return {
      .kind = TextIn(json, "kind"),
      .names = {TextIn(json, "first"),
                json.contains("last") ? TextIn(json, "last") : TextIn(json, "lastPrefix") + '\xff'},
      .first_day = static_cast<Day>(IntegerIn(json, "firstDay")),
      .last_day = static_cast<Day>(IntegerIn(json, "lastDay"))};
}

}  // namespace

absl::StatusOr<Checkpoint> Checkpoint::Open(ObjectStore& store, std::span<const ObjectInfo> parts) {
  Checkpoint checkpoint;
  for (const ObjectInfo& object : parts) {
    PARTINGEST_ASSIGN_OR_RETURN(auto part,
                                ParquetInput::Open(store, object, (4 << 20) / parts.size()));
    const parquet::FileMetaData& metadata = part->metadata();
    Json index;
    if (const auto& notes = metadata.key_value_metadata()) {
      index = Json::parse(notes->Get(kIndexKey).ValueOr(""), nullptr, false);
    }
    const bool indexed = index.is_array() && std::ssize(index) == metadata.num_row_groups();
    for (int i = 0; i < metadata.num_row_groups(); ++i) {
      checkpoint.groups_.push_back({part.get(), i, metadata.RowGroup(i)->num_rows(),
                                    indexed ? IndexFromJson(index[i]) : GroupIndex()});
    }
    checkpoint.indexed_ &= indexed;
    checkpoint.actions_ += metadata.num_rows();
    checkpoint.parts_.push_back(std::move(part));
  }
  return checkpoint;
}

absl::Status Checkpoint::ForEach(std::string_view kind,
                                 absl::FunctionRef<absl::Status(Json&)> visit) {
  for (const Group& group : groups_) {
    if (!group.MayHold(kind)) continue;
    PARTINGEST_RETURN_IF_ERROR(ReadActions(*group.part, group.number, kind, visit));
  }
  return absl::OkStatus();
}

absl::Status Checkpoint::ForEachFile(const FileFilter& filter,
                                     absl::FunctionRef<absl::Status(const DataFile&)> visit) {
  for (const Group& group : groups_) {
    if (!group.MayHold("add") || !filter.AdmitsDays(group.index.first_day, group.index.last_day) ||
        (filter.partitions && !filter.partitions->Overlaps(group.index.names))) {
      continue;
    }
    if (const auto cached = files_.find(&group); cached != files_.end()) {
      for (const DataFile& file : cached->second) {
        if (filter.Admits(file)) PARTINGEST_RETURN_IF_ERROR(visit(file));
      }
      continue;
    }
    const bool keeps = group.rows <= kCachedFiles && (filter.days || filter.partitions);
    std::vector<DataFile> files;
    const absl::Status read =
        ReadActions(*group.part, group.number, "add", [&](const Json& add) -> absl::Status {
          PARTINGEST_ASSIGN_OR_RETURN(DataFile file, DataFile::FromJson(add));
          if (filter.Admits(file)) PARTINGEST_RETURN_IF_ERROR(visit(file));
          if (keeps) files.push_back(std::move(file));
          return absl::OkStatus();
        });
    PARTINGEST_RETURN_IF_ERROR(read);
    if (!keeps) continue;
    int64_t held = group.rows;
    for (const auto& entry : files_) held += entry.first->rows;
    if (held > kCachedFiles) files_.clear();
    files_[&group] = std::move(files);
  }
  return absl::OkStatus();
}

absl::StatusOr<int64_t> Checkpoint::Txn(const std::string& app_id) {
  for (Group& group : groups_) {
    if (group.txns_read || !group.MayHold("txn") || !group.index.names.Overlaps({app_id, app_id})) {
      continue;
    }
    PARTINGEST_RETURN_IF_ERROR(ReadActions(*group.part, group.number, "txn", [&](const Json& txn) {
      txns_[TextIn(txn, "appId")] = IntegerIn(txn, "version");
      return absl::OkStatus();
    }));
    group.txns_read = true;
  }
  const auto found = txns_.find(app_id);
  return found == txns_.end() ? 0 : found->second;
}

// Every lookup parses the footer, which grows with the number of groups.
CheckpointWriter::CheckpointWriter(int64_t expected_actions)
    : group_rows_(std::clamp<int64_t>(expected_actions / 32, 512, kCachedFiles)) {
  parquet::WriterProperties::Builder properties;
  properties.memory_pool(arrow::system_memory_pool())
      ->compression(parquet::Compression::SNAPPY)
      ->disable_dictionary()
      ->disable_statistics()
      ->disable_write_page_index()
      ->set_size_statistics_level(parquet::SizeStatisticsLevel::None)
      ->enable_page_checksum();
  writer_ = parquet::ParquetFileWriter::Open(output_, CheckpointSchema(), properties.build());
}

void CheckpointWriter::Add(const char* kind, Json body) {
  const std::string app_id = TextIn(body, "appId");
  Hold(NewAction(kind, std::move(body)), {kind, {app_id, app_id}});
}

void CheckpointWriter::AddFile(const DataFile& file) {
  Hold(file.AddAction(/*changes_data=*/false),
       {"add", file.RangeOf(lake::kPartition), file.day, file.day});
}

void CheckpointWriter::Hold(Json action, const GroupIndex& index) {
  if (held_.size() == group_rows_ || index.kind != held_index_.kind) WriteGroup();
  if (held_.empty()) held_index_ = index;
  held_index_.names.first = std::min(held_index_.names.first, index.names.first);
  held_index_.names.last = std::max(held_index_.names.last, index.names.last);
  held_index_.first_day = std::min(held_index_.first_day, index.first_day);
  held_index_.last_day = std::max(held_index_.last_day, index.last_day);
  held_.push_back(std::move(action));
}

void CheckpointWriter::WriteGroup() {
  if (held_.empty()) return;
  WriteActions(held_, *writer_->AppendRowGroup());
  index_.push_back(IndexToJson(held_index_));
  held_.clear();
}

std::string CheckpointWriter::Finish() {
  WriteGroup();
  writer_->AddKeyValueMetadata(arrow::key_value_metadata({kIndexKey}, {Dump(index_)}));
  writer_->Close();
  return std::move(output_->bytes);
}

}  // namespace partingest::delta
