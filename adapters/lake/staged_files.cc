#include "staged_files.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "base/guarded.h"
#include "base/status.h"
#include "base/stop.h"
#include "file_reader.h"
#include "store_io.h"

namespace partingest::lake {
namespace {

// The allocator reuses smaller buffers by itself.
constexpr size_t kLargeBuffer = size_t{1} << 20;

}  // namespace

size_t CommitFileBytes(size_t memory) {
  return std::clamp(memory * 3 / 8, size_t{256} << 10, size_t{128} << 20);
}

void DeleteUnused(const Workspace& space, const std::vector<std::string>& keys) {
  // A run that was told to stop has no time for many.
  const size_t few = size_t{4} * std::max(space.spec.requests, 1);
  const auto remove = [&](size_t i) {
    if (i >= few) PARTINGEST_RETURN_IF_ERROR(CheckStop(space.spec.stop));
    return space.store.Delete(keys[i]);
  };
  space.workers.ForEach(space.requesting(), keys.size(), remove).IgnoreError();
}

size_t StagedFiles::MemoryToCopy(const FileSchema& schema, size_t bytes, size_t file_bytes) {
  constexpr size_t kPerColumn = 16 << 10;
  return (schema.columns.size() * kPerColumn) + std::min(4 * bytes, 2 * file_bytes);
}

std::string StagedFiles::TakeBuffer(size_t bytes) {
  std::unique_lock lock(mutex_);
  put_ended_.wait(lock, [&] { return bytes_in_flight_ <= file_bytes_ / 2; });
  lock.unlock();
  std::string buffer = bytes >= kLargeBuffer ? space_.workers.TakeBuffer() : std::string();
  buffer.clear();
  // Growing by doubling would hold the file twice. What is not written is not resident.
  buffer.reserve(bytes >= kLargeBuffer ? file_bytes_ * 5 / 4 : bytes);
  return buffer;
}

absl::Status StagedFiles::Store(FilePtr file, std::string bytes) {
  {
    const std::scoped_lock lock(mutex_);
    PARTINGEST_RETURN_IF_ERROR(stored_);
    files_.push_back(file);
    bytes_in_flight_ += bytes.size();
  }
  const auto put = [this, file = std::move(file),
                    data = std::make_shared<std::string>(std::move(bytes))] {
    const absl::Status status =
        Guarded("the store", [&] { return PutNew(space_.store, file->key, *data); });
    const size_t size = data->size();
    if (data->capacity() >= kLargeBuffer) space_.workers.KeepBuffer(std::move(*data));
    const std::scoped_lock lock(mutex_);
    stored_.Update(status);
    bytes_in_flight_ -= size;
    put_ended_.notify_all();
  };
  if (!space_.workers.TryStart(space_.requesting(), put)) put();
  return absl::OkStatus();
}

absl::Status StagedFiles::Await() {
  std::unique_lock lock(mutex_);
  put_ended_.wait(lock, [&] { return bytes_in_flight_ == 0; });
  std::ranges::stable_sort(files_, {}, [](const FilePtr& file) { return file->day; });
  return stored_;
}

void StagedFiles::Discard() {
  Await().IgnoreError();
  std::vector<std::string> keys;
  for (const FilePtr& file : std::exchange(files_, {})) keys.push_back(file->key);
  DeleteUnused(space_, keys);
}

absl::Status DayWriter::Add(std::span<const Piece> pieces) {
  const Workspace& space = files_.space();
  PARTINGEST_RETURN_IF_ERROR(CheckStop(space.spec.stop));
  if (std::ranges::all_of(pieces, [](const Piece& piece) { return piece.rows.empty(); })) {
    return absl::OkStatus();
  }
  if (!writer_) {
    writer_.emplace(space, day_, files_.file_bytes(),
                    [this](size_t bytes) { return files_.TakeBuffer(bytes); });
  }
  PARTINGEST_RETURN_IF_ERROR(writer_->Add(pieces));
  return writer_->full() ? EndFile() : absl::OkStatus();
}

absl::Status DayWriter::Copy(const StoredFile& file, const std::vector<bool>& dropped) {
  PARTINGEST_ASSIGN_OR_RETURN(FileReader reader,
                              FileReader::Open(files_.space(), file, files_.file_bytes() / 4));
  return reader.ScanKept(dropped, [&](size_t /*size*/, const Piece& piece) { return Add(piece); });
}

absl::Status DayWriter::EndFile() {
  if (!writer_) return absl::OkStatus();
  std::string bytes = writer_->Finish();
  FilePtr file = files_.space().describe({.day = day_,
                                          .size = std::ssize(bytes),
                                          .rows = writer_->rows(),
                                          .bounds = writer_->bounds()});
  writer_.reset();
  return files_.Store(std::move(file), std::move(bytes));
}

}  // namespace partingest::lake
