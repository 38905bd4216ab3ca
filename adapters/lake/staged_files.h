#pragma once

// Rows on their way into new files, which no version of the table has yet.

#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "file_writer.h"
#include "workspace.h"

namespace partingest::lake {

// The size of the files that a commit writes, given TableSpec::memory.
size_t CommitFileBytes(size_t memory);

// Deletes files that no version has or will have, if it can; vacuum finds the rest.
void DeleteUnused(const Workspace& space, const std::vector<std::string>& keys);

// Stores files while the next ones are encoded. Thread-safe.
class StagedFiles {
 public:
  // It holds files that are on their way to the store, and has new ones wait while those exceed
  // half of `file_bytes`.
  StagedFiles(Workspace space, size_t file_bytes)
      : space_(std::move(space)), file_bytes_(file_bytes) {}
  StagedFiles(const StagedFiles&) = delete;
  StagedFiles& operator=(const StagedFiles&) = delete;
  ~StagedFiles() { Await().IgnoreError(); }

  const Workspace& space() const { return space_; }
  size_t file_bytes() const { return file_bytes_; }

  // Roughly the memory that it takes to copy `bytes` of stored files into new ones.
  static size_t MemoryToCopy(const FileSchema& schema, size_t bytes, size_t file_bytes);

  // Returns once every file is stored, or with the first error.
  absl::Status Await();
  // In order of day. Call it after Await.
  const Files& files() const { return files_; }

  // Deletes them if it can; vacuum finds the rest. Never call it while a commit may yet add them.
  void Discard();

 private:
  friend class DayWriter;

  std::string TakeBuffer(size_t bytes);
  absl::Status Store(FilePtr file, std::string bytes);

  const Workspace space_;
  const size_t file_bytes_;
  std::mutex mutex_;
  std::condition_variable put_ended_;
  Files files_;
  size_t bytes_in_flight_ = 0;
  absl::Status stored_;
};

// One day's rows, cut into files of about StagedFiles::file_bytes. For one thread at a time.
class DayWriter {
 public:
  // `files` outlives it.
  DayWriter(StagedFiles& files, Day day) : files_(files), day_(day) {}

  Day day() const { return day_; }

  // They all go to one file, so they should be a small part of one.
  absl::Status Add(std::span<const Piece> pieces);
  absl::Status Add(const Piece& piece) { return Add({&piece, 1}); }

  // Adds the rows of a stored file but for those marked, or set in `dropped`, which may be empty.
  absl::Status Copy(const StoredFile& file, const std::vector<bool>& dropped);

  // Starts to store what it holds. Later rows go to another file.
  absl::Status EndFile();

 private:
  StagedFiles& files_;
  const Day day_;
  std::optional<FileWriter> writer_;
};

}  // namespace partingest::lake
