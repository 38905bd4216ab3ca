#include "staged_files.h"

#include <algorithm>
#include <string>
#include <utility>

#include "base/status.h"
#include "file_reader.h"
#include "fmt/format.h"
#include "store_io.h"

namespace partingest::delta {

size_t CommitFileBytes(size_t memory) {
  return std::clamp(memory * 3 / 16, size_t{256} << 10, size_t{128} << 20);
}

absl::Status StagedFiles::Add(Day day, Chunk chunk, std::span<const uint32_t> rows) {
  const auto take_buffer = [this] {
    AwaitPut();
    return std::exchange(table_.spare_buffer(), {});
  };
  while (!rows.empty()) {
    const size_t count = std::min(rows.size(), ColumnEncoder::kSlice);
    FileWriter& writer =
        writers_.try_emplace(day, *schema_, file_bytes_, take_buffer).first->second;
    held_ -= writer.memory();
    writer.Add(chunk, rows.first(count));
    held_ += writer.memory();
    rows = rows.subspan(count);
    if (writer.full()) PARTINGEST_RETURN_IF_ERROR(Store(day, /*more_follows=*/true));
    while (held_ > file_bytes_ * 3 / 2) {
      const auto largest = std::ranges::max_element(
          writers_, {}, [](const auto& entry) { return entry.second.memory(); });
      PARTINGEST_RETURN_IF_ERROR(Store(largest->first, /*more_follows=*/true));
    }
  }
  return absl::OkStatus();
}

absl::Status StagedFiles::Copy(const DataFile& file, const std::vector<bool>& dropped) {
  PARTINGEST_ASSIGN_OR_RETURN(FileReader reader,
                              FileReader::Open(table_.store(), file, *schema_, file_bytes_ / 4));
  std::vector<uint32_t> kept;
  return reader.Scan(reader.AllColumns(), [&](size_t first, size_t size, Chunk chunk) {
    kept.clear();
    for (uint32_t row = 0; row < size; ++row) {
      if (dropped.empty() || !dropped[first + row]) kept.push_back(row);
    }
    return Add(file.day, chunk, kept);
  });
}

absl::Status StagedFiles::Flush() {
  while (!writers_.empty()) {
    PARTINGEST_RETURN_IF_ERROR(Store(writers_.begin()->first, /*more_follows=*/false));
  }
  AwaitPut();
  return stored_;
}

void StagedFiles::AwaitPut() {
  if (!put_.valid()) return;
  auto [status, buffer] = put_.get();
  // Nobody else has the name, so a repeated request met its own first attempt.
  if (!absl::IsAlreadyExists(status)) stored_.Update(status);
  table_.spare_buffer() = std::move(buffer);
}

absl::Status StagedFiles::Store(Day day, bool more_follows) {
  DataFile& file = files_.emplace_back();
  file.day = day;
  file.modified_millis = absl::ToUnixMillis(table_.Now());
  file.key = file.path =
      fmt::format("dt={}/part-{}.snappy.parquet",
                  day == kNoDay ? "__HIVE_DEFAULT_PARTITION__" : DayText(day), RandomUuid());
  held_ -= writers_.at(day).memory();
  std::string bytes = writers_.at(day).Finish(file);
  writers_.erase(day);
  AwaitPut();
  PARTINGEST_RETURN_IF_ERROR(stored_);
  put_ = std::async(more_follows ? std::launch::async : std::launch::deferred,
                    [&store = table_.store(), key = file.key, data = std::move(bytes)]() mutable {
                      absl::Status status = store.PutIfAbsent(key, data);
                      return std::pair(std::move(status), std::move(data));
                    });
  return absl::OkStatus();
}

void StagedFiles::Discard() {
  AwaitPut();
  for (const DataFile& file : std::exchange(files_, {})) {
    if (!table_.store().Delete(file.key).ok()) return;
  }
}

}  // namespace partingest::delta
