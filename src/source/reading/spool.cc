#include "source/reading/spool.h"

#include <algorithm>
#include <deque>

#include "base/event_day.h"
#include "base/packing.h"
#include "base/status.h"
#include "source/reading/packed_batch.h"

namespace partingest {
namespace {

// A new file past this size, so that a long run gives disk back as it commits.
constexpr uint64_t kSpillFileBytes = uint64_t{256} << 20;
constexpr size_t kRejectChunkBytes = size_t{16} << 10;
constexpr size_t kLeastReusedBytes = size_t{64} << 10;
constexpr size_t kBundleBytes = size_t{64} << 10;

}  // namespace

Chunk::Chunk(Chunk&& other) noexcept
    : size_(other.size_),
      space_(std::exchange(other.space_, nullptr)),
      bytes_(std::move(other.bytes_)),
      file_(std::move(other.file_)),
      offset_(other.offset_) {}

Chunk::~Chunk() {
  if (space_ != nullptr) space_->Release(bytes_);
}

absl::StatusOr<std::string_view> Chunk::Load(std::string& scratch) const {
  if (!spilled()) return std::string_view(bytes_);
  scratch.resize(size_);
  PARTINGEST_RETURN_IF_ERROR(file_->ReadAt(offset_, scratch));
  return std::string_view(scratch);
}

std::string SpoolSpace::NewBuffer(size_t size) {
  std::string buffer;
  if (size >= kLeastReusedBytes) {
    const std::scoped_lock lock(mutex_);
    const auto fitting = std::ranges::find_if(spare_, [&](const std::string& spare) {
      return spare.capacity() >= size && spare.capacity() <= size + (size / 8);
    });
    if (fitting != spare_.end()) {
      buffer = std::move(*fitting);
      spare_.erase(fitting);
      return buffer;
    }
    // So that what is spare and what is in use stay within the most that was in use.
    for (size_t freed = 0; freed < size && !spare_.empty(); spare_.pop_front()) {
      freed += spare_.front().capacity();
    }
    size += size / 32;
  }
  buffer.reserve(size);
  return buffer;
}

absl::StatusOr<Chunk> SpoolSpace::Keep(std::string bytes) {
  std::unique_lock lock(mutex_);
  const auto fits = [&] { return used_ + bytes.size() <= memory_; };
  const auto far_ahead = [&] { return used_ > committing_bytes_ + (memory_ * 2 / 5); };
  changed_.wait(lock, [&] { return commits_ == 0 || (fits() && !far_ahead()); });
  if (!fits()) {
    lock.unlock();
    return Spill(bytes);
  }
  used_ += bytes.size();
  Chunk chunk;
  chunk.size_ = bytes.size();
  chunk.space_ = this;
  chunk.bytes_ = std::move(bytes);
  return chunk;
}

absl::StatusOr<Chunk> SpoolSpace::Spill(std::string_view bytes) {
  Chunk chunk;
  chunk.size_ = bytes.size();
  {
    const std::scoped_lock lock(mutex_);
    chunk.file_ = file_.lock();
    if (chunk.file_ == nullptr || chunk.file_->size() > kSpillFileBytes) {
      PARTINGEST_ASSIGN_OR_RETURN(chunk.file_, TempFile::Create(temp_dir_));
      file_ = chunk.file_;
    }
  }
  PARTINGEST_ASSIGN_OR_RETURN(chunk.offset_, chunk.file_->Append(bytes));
  return chunk;
}

void SpoolSpace::Release(std::string& bytes) {
  const std::scoped_lock lock(mutex_);
  used_ -= bytes.size();
  if (bytes.size() >= kLeastReusedBytes) spare_.emplace_back(std::move(bytes)).clear();
}

void SpoolSpace::BeginCommit(size_t bytes) {
  const std::scoped_lock lock(mutex_);
  ++commits_;
  committing_bytes_ += bytes;
  changed_.notify_all();
}

void SpoolSpace::EndCommit(size_t bytes) {
  const std::scoped_lock lock(mutex_);
  --commits_;
  committing_bytes_ -= bytes;
  changed_.notify_all();
}

bool SpoolSpace::committing() const {
  const std::scoped_lock lock(mutex_);
  return commits_ > 0;
}

absl::Status ObjectSpool::AddBatch(const Batch& batch, const TableSpec& table, SpoolSpace& space) {
  std::string packed = PackBatch(batch, table, [&](size_t size) { return space.NewBuffer(size); });
  PARTINGEST_ASSIGN_OR_RETURN(Chunk chunk, space.Keep(std::move(packed)));
  batches_.push_back(std::move(chunk));
  for (size_t row = 0; row < batch.size; ++row) {
    if (batch.time.is_null(row)) continue;
    const auto day = static_cast<uint32_t>(internal::DayOfMicros(batch.time.integer(row)));
    days_ |= uint64_t{1} << (day % 64);
  }
  return absl::OkStatus();
}

absl::Status ObjectSpool::AddReject(int64_t row, std::string_view reason, std::string_view raw,
                                    SpoolSpace& space) {
  PackInteger(row, newest_rejects_);
  PackText(reason, newest_rejects_);
  PackText(raw, newest_rejects_);
  if (newest_rejects_.size() < kRejectChunkBytes) return absl::OkStatus();
  newest_rejects_.shrink_to_fit();
  PARTINGEST_ASSIGN_OR_RETURN(Chunk chunk, space.Keep(std::exchange(newest_rejects_, {})));
  rejects_.push_back(std::move(chunk));
  return absl::OkStatus();
}

absl::Status ObjectSpool::ForEachReject(
    absl::FunctionRef<absl::Status(int64_t row, std::string_view reason, std::string_view raw)>
        visit) const {
  const auto visit_packed = [&](std::string_view packed) {
    while (!packed.empty()) {
      const int64_t row = UnpackInteger(packed);
      const std::string_view reason = UnpackText(packed);
      PARTINGEST_RETURN_IF_ERROR(visit(row, reason, UnpackText(packed)));
    }
    return absl::OkStatus();
  };
  std::string scratch;
  for (const Chunk& chunk : rejects_) {
    PARTINGEST_ASSIGN_OR_RETURN(const std::string_view packed, chunk.Load(scratch));
    PARTINGEST_RETURN_IF_ERROR(visit_packed(packed));
  }
  return visit_packed(newest_rejects_);
}

void SpooledBatches::Take(size_t object, ObjectSpool& spool) {
  days_ |= spool.days_;
  for (Chunk& chunk : spool.batches_) {
    bytes_ += chunk.size();
    chunks_.emplace_back(object, std::move(chunk));
  }
  spool.batches_.clear();
}

absl::Status SpooledBatches::TakeBundled(size_t object, ObjectSpool& spool, SpoolSpace& space) {
  days_ |= spool.days_;
  std::string scratch;
  for (Chunk& chunk : spool.batches_) {
    bytes_ += chunk.size();
    if (chunk.size() >= kBundleBytes) {
      PARTINGEST_RETURN_IF_ERROR(SpillBundle(space));
      chunks_.emplace_back(object, std::move(chunk));
      continue;
    }
    PARTINGEST_ASSIGN_OR_RETURN(const std::string_view packed, chunk.Load(scratch));
    PackInteger(static_cast<int64_t>(object), bundle_);
    PackText(packed, bundle_);
    if (bundle_.size() >= kBundleBytes) PARTINGEST_RETURN_IF_ERROR(SpillBundle(space));
  }
  spool.batches_.clear();
  return absl::OkStatus();
}

absl::Status SpooledBatches::SpillBundle(SpoolSpace& space) {
  if (bundle_.empty()) return absl::OkStatus();
  PARTINGEST_ASSIGN_OR_RETURN(Chunk chunk, space.Spill(bundle_));
  chunks_.emplace_back(std::nullopt, std::move(chunk));
  bundle_.clear();
  return absl::OkStatus();
}

void SpooledBatches::Clear() {
  chunks_.clear();
  bundle_.clear();
  bytes_ = 0;
  days_ = 0;
}

absl::Status SpooledBatches::Scan(
    absl::FunctionRef<absl::Status(std::span<const Batch>)> visit) const {
  constexpr size_t kMostBatches = 16'384;
  auto next = chunks_.begin();
  for (bool more = bytes_ > 0; more; more = next != chunks_.end()) {
    PARTINGEST_RETURN_IF_ERROR(check_());
    std::deque<std::string> scratches;
    std::deque<std::vector<ColumnView>> columns;
    std::vector<Batch> batches;
    const auto add = [&](size_t object, std::string_view packed) {
      batches.push_back(UnpackBatch(packed, table_, columns.emplace_back()));
      batches.back().object = object;
    };
    const auto add_bundle = [&](std::string_view bundle) {
      while (!bundle.empty()) {
        const auto object = static_cast<size_t>(UnpackInteger(bundle));
        add(object, UnpackText(bundle));
      }
    };
    for (size_t reloaded = 0;
         next != chunks_.end() && reloaded < reload_ && batches.size() < kMostBatches; ++next) {
      const auto& [object, chunk] = *next;
      PARTINGEST_ASSIGN_OR_RETURN(const std::string_view packed,
                                  chunk.Load(scratches.emplace_back()));
      if (object) {
        add(*object, packed);
      } else {
        add_bundle(packed);
      }
      reloaded += scratches.back().size();
    }
    if (next == chunks_.end()) add_bundle(bundle_);
    PARTINGEST_RETURN_IF_ERROR(visit(batches));
  }
  return absl::OkStatus();
}

}  // namespace partingest
