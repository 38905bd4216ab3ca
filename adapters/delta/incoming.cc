#include "incoming.h"

#include <map>

#include "base/status.h"

namespace partingest::delta {

Incoming::Incoming(const Change& change)
    : change_(change),
      source_(ToStoredText(change.source)),
      partition_(ToStoredText(change.partition)),
      partition_day_(internal::DayOfLabel(change.partition)) {
  keys_.reserve(change.objects.size());
  for (const ChangedObject& object : change.objects) keys_.push_back(ToStoredText(object.key));
}

absl::Status Incoming::WriteTo(StagedFiles& files, const TableSchema& schema,
                               const std::vector<bool>& lost, size_t cut) const {
  const auto places = schema.Places(change_.table);
  std::vector<Cells> chunk(schema.columns.size());
  std::array<int64_t, kOwn> words = {};
  const auto set = [&](Own column, int64_t word, const char* bytes = "") {
    words[column] = word;
    chunk[schema.own[column]] = Cells::Constant(words[column], bytes);
  };
  set(kSource, std::ssize(source_), source_.data());
  set(kPartition, std::ssize(partition_), partition_.data());
  set(kCommit, change_.commit);

  std::vector<uint8_t> all_valid;
  std::map<Day, std::vector<uint32_t>> rows_by_day;
  size_t position = 0;
  const auto write = [&](const Batch& batch) -> absl::Status {
    const ChangedObject& object = change_.objects[batch.object];
    const std::string version = ToStoredText(object.version);
    set(kKey, std::ssize(keys_[batch.object]), keys_[batch.object].data());
    set(kVersion, std::ssize(version), version.data());
    set(kRankTime, absl::ToUnixMicros(object.rank_time));
    all_valid.resize(batch.size, 1);
    chunk[schema.own[kRow]] = Cells::Of({all_valid.data(), batch.numbers});
    chunk[schema.own[kId]] = Cells::Of(batch.id);
    chunk[schema.own[kTime]] = Cells::Of(batch.time);
    chunk[schema.own[kRest]] = Cells::Of(batch.rest);
    for (size_t i = 0; i < places.size(); ++i) chunk[*places[i]] = Cells::Of(batch.columns[i]);

    if (position <= cut && cut < position + batch.size) PARTINGEST_RETURN_IF_ERROR(files.Flush());
    rows_by_day.clear();
    auto last = rows_by_day.end();
    for (uint32_t row = 0; row < batch.size; ++row, ++position) {
      if (!lost.empty() && lost[position]) continue;
      const Day day = DayOf(batch, row);
      if (last == rows_by_day.end() || last->first != day)
        last = rows_by_day.try_emplace(day).first;
      last->second.push_back(row);
    }
    for (const auto& [day, rows] : rows_by_day) {
      PARTINGEST_RETURN_IF_ERROR(files.Add(day, chunk, rows));
    }
    return absl::OkStatus();
  };
  const absl::Status written = change_.batches.Scan([&](std::span<const Batch> batches) {
    for (const Batch& batch : batches) PARTINGEST_RETURN_IF_ERROR(write(batch));
    return absl::OkStatus();
  });
  PARTINGEST_RETURN_IF_ERROR(written);
  return files.Flush();
}

}  // namespace partingest::delta
