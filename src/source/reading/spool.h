#pragma once

// Where decoded records wait for their commit: in memory while there is room, else on disk.

#include <bit>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/temp_file.h"
#include "partingest/sink.h"

namespace partingest {

class SpoolSpace;

// Some spooled bytes. Destroying it gives their room back.
class Chunk {
 public:
  Chunk(Chunk&& other) noexcept;
  Chunk& operator=(Chunk&&) = delete;
  ~Chunk();

  size_t size() const { return size_; }
  bool spilled() const { return file_ != nullptr; }
  // The bytes, aligned for int64_t. Spilled ones are read into `scratch`.
  absl::StatusOr<std::string_view> Load(std::string& scratch) const;

 private:
  friend class SpoolSpace;
  Chunk() = default;

  size_t size_ = 0;
  SpoolSpace* space_ = nullptr;  // Set while the bytes count against its memory.
  std::string bytes_;
  std::shared_ptr<TempFile> file_;
  uint64_t offset_ = 0;
};

// The room that a run's chunks share, and outlives them. Thread-safe.
class SpoolSpace {
 public:
  SpoolSpace(size_t memory, std::string temp_dir)
      : memory_(memory), temp_dir_(std::move(temp_dir)) {}

  // Empty, with room for `size` bytes. Large ones are those of chunks that have gone: the allocator
  // would keep each thread's apart, and clear their pages again and again.
  std::string NewBuffer(size_t size);

  // Keeps the bytes in memory if they fit, after waiting for commits that are about to make room.
  // While any is under way, 2/5 of the memory is enough to work ahead in.
  absl::StatusOr<Chunk> Keep(std::string bytes);
  // Keeps them on disk.
  absl::StatusOr<Chunk> Spill(std::string_view bytes);

  // Brackets a commit of so many bytes, up to the end of its chunks.
  void BeginCommit(size_t bytes);
  void EndCommit(size_t bytes);
  bool committing() const;

 private:
  friend class Chunk;
  void Release(std::string& bytes);

  const size_t memory_;
  const std::string temp_dir_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  size_t used_ = 0;
  int commits_ = 0;
  size_t committing_bytes_ = 0;
  std::deque<std::string> spare_;
  // A spill file goes with its last chunk.
  std::weak_ptr<TempFile> file_;
};

// What one object holds.
class ObjectSpool {
 public:
  absl::Status AddBatch(const Batch& batch, const TableSpec& table, SpoolSpace& space);
  absl::Status AddReject(int64_t row, std::string_view reason, std::string_view raw,
                         SpoolSpace& space);

  absl::Status ForEachReject(
      absl::FunctionRef<absl::Status(int64_t row, std::string_view reason, std::string_view raw)>
          visit) const;

 private:
  friend class SpooledBatches;

  std::vector<Chunk> batches_;
  std::vector<Chunk> rejects_;
  std::string newest_rejects_;
  // A bit for each day that a row's time is in, modulo 64.
  uint64_t days_ = 0;
};

// The batches of several objects, as a sink reads them.
class SpooledBatches final : public BatchSource {
 public:
  // Scan holds at most `reload` spilled bytes at a time, and ends when `check` returns an error.
  SpooledBatches(const TableSpec& table, size_t reload, std::function<absl::Status()> check)
      : table_(table), reload_(reload), check_(std::move(check)) {}

  // Takes the batches out of `spool`, as those of Change::objects[object].
  void Take(size_t object, ObjectSpool& spool);
  // The same, but small batches go to disk in bundles and cost no memory each. No Take may follow.
  absl::Status TakeBundled(size_t object, ObjectSpool& spool, SpoolSpace& space);
  void Clear();
  size_t bytes() const { return bytes_; }
  // About how many days the rows' times are in, up to 64.
  int days() const { return std::popcount(days_); }

  absl::Status Scan(absl::FunctionRef<absl::Status(std::span<const Batch>)> visit) const override;

 private:
  absl::Status SpillBundle(SpoolSpace& space);

  const TableSpec& table_;
  const size_t reload_;
  const std::function<absl::Status()> check_;
  // Each is one batch of that object, or with none a bundle: objects' numbers and their batches.
  std::vector<std::pair<std::optional<size_t>, Chunk>> chunks_;
  // What follows them.
  std::string bundle_;
  size_t bytes_ = 0;
  uint64_t days_ = 0;
};

}  // namespace partingest
