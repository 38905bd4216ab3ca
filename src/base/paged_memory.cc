#include "base/paged_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <chrono>
#include <cstdint>
#include <fstream>
#include <map>
#include <new>
#include <optional>
#include <stop_token>
#include <system_error>
#include <thread>
#include <utility>

#include "base/temp_file.h"

namespace partingest {
namespace {

// What precedes each block. Aligning by hand is far cheaper than asking the allocator to.
struct BlockHeader {
  void* start = nullptr;
  size_t size = 0;  // From `start` on.
  bool mapped = false;
};

void* PlaceBlock(const BlockHeader& header) {
  void* block = static_cast<BlockHeader*>(header.start) + 1;
  size_t room = header.size - sizeof header;
  std::align(PagedMemory::kAlignment, 0, block, room);
  new (static_cast<BlockHeader*>(block) - 1) BlockHeader(header);
  return block;
}

// Of all the blocks that are not mapped.
std::atomic<size_t> paged_heap_bytes = 0;

// How much of the process's resident memory is files, if the system tells.
std::optional<int64_t> ResidentFileBytes() {
  std::ifstream statm("/proc/self/statm");
  int64_t pages = 0;
  if (!(statm >> pages >> pages >> pages)) return std::nullopt;
  return pages * sysconf(_SC_PAGESIZE);
}

}  // namespace

// The mapped blocks of the whole process, and the thread that gives their pages back.
class PagedMemory::Mappings {
 public:
  static std::shared_ptr<Mappings> Shared() {
    static std::mutex mutex;
    static std::weak_ptr<Mappings> current;
    const std::scoped_lock lock(mutex);
    std::shared_ptr<Mappings> shared = current.lock();
    if (shared == nullptr) current = shared = std::make_shared<Mappings>();
    return shared;
  }

  void Add(void* start, size_t size) {
    const std::scoped_lock lock(mutex_);
    sizes_[start] = size;
  }

  void Unmap(void* start, size_t size) {
    {
      const std::scoped_lock lock(mutex_);
      sizes_.erase(start);
    }
    munmap(start, size);
  }

  void GiveBackIfDue() {
    constexpr int64_t kMostGrowth = int64_t{16} << 20;
    const std::scoped_lock lock(mutex_);
    const auto now = std::chrono::steady_clock::now();
    if (now < due_) return;
    due_ = now + kPause;
    const std::optional<int64_t> resident = ResidentFileBytes();
    least_ = std::min(least_, resident.value_or(0));
    if (resident && *resident - least_ < kMostGrowth) return;
    // The pages are shared with their file, so what they hold is not lost.
    for (const auto& [start, size] : sizes_) madvise(start, size, MADV_DONTNEED);
    // Pages that were touched meanwhile must not pass for the program's own, which grow slowly.
    least_ = std::min(least_ + (kMostGrowth / 16), ResidentFileBytes().value_or(0));
  }

 private:
  static constexpr std::chrono::milliseconds kPause{2};

  void Watch(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      std::this_thread::sleep_for(kPause);
      GiveBackIfDue();
    }
  }

  std::mutex mutex_;
  std::map<void*, size_t> sizes_;
  std::chrono::steady_clock::time_point due_;
  // What is resident of other files than these.
  int64_t least_ = ResidentFileBytes().value_or(0);
  std::jthread watcher_{[this](const std::stop_token& stop) { Watch(stop); }};
};

PagedMemory::PagedMemory(size_t memory, std::string temp_dir)
    : share_(std::max(memory / 4, size_t{16} << 20)), temp_dir_(std::move(temp_dir)) {}

PagedMemory::~PagedMemory() {
  for (const auto& [size, start] : idle_) mappings_->Unmap(start, size);
}

void* PagedMemory::Allocate(size_t size) {
  // Large blocks leave a part of the share to small ones, which come and go more often. The
  // smallest are not worth a file.
  constexpr size_t kLarge = size_t{512} << 10;
  constexpr size_t kLeastMapped = size_t{32} << 10;
  const size_t share = size < kLarge ? share_ : share_ / 4 * 3;
  size += sizeof(BlockHeader) + kAlignment;
  const bool mapped = paged_heap_bytes.fetch_add(size) + size > share && size >= kLeastMapped;
  if (mapped) paged_heap_bytes -= size;
  void* const start = mapped ? Map(size) : operator new(size, std::nothrow);
  if (mapped) GiveBackIfDue();
  if (start != nullptr) return PlaceBlock({.start = start, .size = size, .mapped = mapped});
  if (mapped) return nullptr;
  paged_heap_bytes -= size;
  return Fail(absl::ResourceExhaustedError("the system has no more memory"));
}

void* PagedMemory::Map(size_t& size) {
  try {
    const std::scoped_lock lock(mutex_);
    if (const auto idle = idle_.lower_bound(size); idle != idle_.end()) {
      size = idle->first;
      return idle_.extract(idle).mapped();
    }
    if (mappings_ == nullptr) mappings_ = Mappings::Shared();
  } catch (const std::system_error&) {
    return Fail(absl::ResourceExhaustedError("the system has no more threads"));
  }
  // So that it fits the next block of about this size too.
  const size_t step = std::min(std::bit_floor(size) / 4, size_t{4} << 20);
  size += step - (size % step);
  const absl::StatusOr<std::unique_ptr<TempFile>> file = TempFile::Create(temp_dir_);
  if (!file.ok()) return Fail(file.status());
  const absl::StatusOr<void*> start = (*file)->Map(size);
  if (!start.ok()) return Fail(start.status());
  // Or the system reads ahead in huge pages, and one touch makes MiBs resident.
  madvise(*start, size, MADV_RANDOM);
  mappings_->Add(*start, size);
  return *start;
}

void PagedMemory::Free(void* block) {
  if (block == nullptr) return;
  const BlockHeader header = *(static_cast<BlockHeader*>(block) - 1);
  if (header.mapped) return KeepIdle(header.start, header.size);
  paged_heap_bytes -= header.size;
  operator delete(header.start);
}

void PagedMemory::GiveBackIfDue() {
  std::unique_lock lock(mutex_);
  Mappings* const mappings = mappings_.get();
  lock.unlock();
  if (mappings != nullptr) mappings->GiveBackIfDue();
}

void PagedMemory::KeepIdle(void* start, size_t size) {
  constexpr size_t kMostIdle = 512;
  const std::scoped_lock lock(mutex_);
  idle_.emplace(size, start);
  if (idle_.size() <= kMostIdle) return;
  const auto smallest = idle_.extract(idle_.begin());
  mappings_->Unmap(smallest.mapped(), smallest.key());
}

void* PagedMemory::Fail(absl::Status error) {
  const std::scoped_lock lock(mutex_);
  error_.Update(std::move(error));
  return nullptr;
}

absl::Status PagedMemory::error() const {
  const std::scoped_lock lock(mutex_);
  return error_;
}

}  // namespace partingest
