#include <lzma.h>

#include <algorithm>

#include "base/paged_memory.h"
#include "format/compression/compression.h"

namespace partingest {
namespace {

// Not through libarchive, which would take whatever memory the file asks for.
class XzStream final : public ByteStream {
 public:
  XzStream(Window& in, const Limits& limits) : in_(in), memory_(limits.memory, limits.temp_dir) {
    stream_.allocator = &allocator_;
    result_ = lzma_stream_decoder(&stream_, UINT64_MAX, LZMA_CONCATENATED);
  }
  XzStream(const XzStream&) = delete;
  XzStream& operator=(const XzStream&) = delete;
  ~XzStream() override { lzma_end(&stream_); }

  absl::StatusOr<size_t> Read(std::span<char> out) override {
    // Matches lie anywhere in the dictionary, so it decodes little at a time.
    memory_.GiveBackIfDue();
    const size_t room = std::min(out.size(), size_t{64} << 10);
    stream_.next_out = reinterpret_cast<uint8_t*>(out.data());
    stream_.avail_out = room;
    while (result_ == LZMA_OK && stream_.avail_out == room) {
      const bool more = in_.Has(1);
      if (!in_.status().ok()) return in_.status();
      stream_.next_in = reinterpret_cast<const uint8_t*>(in_.view().data());
      stream_.avail_in = in_.view().size();
      result_ = lzma_code(&stream_, more ? LZMA_RUN : LZMA_FINISH);
      in_.Skip(in_.view().size() - stream_.avail_in);
    }
    if (result_ == LZMA_OK || result_ == LZMA_STREAM_END) return room - stream_.avail_out;
    if (result_ == LZMA_MEM_ERROR && !memory_.error().ok()) return memory_.error();
    return in_.Damaged(result_ == LZMA_BUF_ERROR
                           ? "the xz data is truncated"
                           : "the xz data is corrupt, fails its checksum, or garbage follows it");
  }

 private:
  Window& in_;
  PagedMemory memory_;
  const lzma_allocator allocator_ = {
      [](void* memory, size_t count, size_t size) {
        return static_cast<PagedMemory*>(memory)->Allocate(count * size);
      },
      [](void* memory, void* block) {
        if (block != nullptr) static_cast<PagedMemory*>(memory)->Free(block);
      },
      &memory_};
  lzma_stream stream_{};
  lzma_ret result_ = LZMA_OK;
};

}  // namespace

std::unique_ptr<ByteStream> NewXzStream(Window& in, const Limits& limits) {
  return std::make_unique<XzStream>(in, limits);
}

}  // namespace partingest
