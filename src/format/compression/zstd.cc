#define ZSTD_STATIC_LINKING_ONLY  // For ZSTD_createDCtx_advanced, which shared builds export too.
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>

#include "base/paged_memory.h"
#include "fmt/format.h"
#include "format/compression/compression.h"

namespace partingest {
namespace {

class ZstdStream final : public ByteStream {
 public:
  ZstdStream(Window& in, const Limits& limits) : in_(in), memory_(limits.memory, limits.temp_dir) {
    context_.reset(ZSTD_createDCtx_advanced(
        {[](void* memory, size_t size) {
           return static_cast<PagedMemory*>(memory)->Allocate(size);
         },
         [](void* memory, void* block) { static_cast<PagedMemory*>(memory)->Free(block); },
         &memory_}));
    if (context_) ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, ZSTD_WINDOWLOG_MAX);
  }

  absl::StatusOr<size_t> Read(std::span<char> out) override {
    if (!context_) return memory_.error();
    // Matches lie anywhere in the window, so it decodes one block at a time.
    memory_.GiveBackIfDue();
    ZSTD_outBuffer output{
        .dst = out.data(), .size = std::min<size_t>(out.size(), ZSTD_BLOCKSIZE_MAX / 2), .pos = 0};
    while (output.pos == 0) {
      const bool more = in_.Has(1);
      if (!in_.status().ok()) return in_.status();
      if (!more && !in_frame_) break;
      ZSTD_inBuffer input{.src = in_.view().data(), .size = in_.view().size(), .pos = 0};
      const size_t result = ZSTD_decompressStream(context_.get(), &output, &input);
      if (ZSTD_isError(result) != 0) return Explain(result);
      in_.Skip(input.pos);
      in_frame_ = result != 0;
      if (!more && in_frame_ && output.pos == 0) return in_.Damaged("the zstd data is truncated");
    }
    return output.pos;
  }

 private:
  absl::Status Explain(size_t result) const {
    const ZSTD_ErrorCode code = ZSTD_getErrorCode(result);
    if (code == ZSTD_error_memory_allocation && !memory_.error().ok()) return memory_.error();
    if (code == ZSTD_error_frameParameter_windowTooLarge) {
      return absl::DataLossError("the zstd data needs a window above 2 GiB, which is refused");
    }
    return absl::DataLossError(
        fmt::format("the zstd data is corrupt: {}", ZSTD_getErrorName(result)));
  }

  Window& in_;
  PagedMemory memory_;
  std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context_{nullptr, ZSTD_freeDCtx};
  bool in_frame_ = false;
};

}  // namespace

std::unique_ptr<ByteStream> NewZstdStream(Window& in, const Limits& limits) {
  return std::make_unique<ZstdStream>(in, limits);
}

}  // namespace partingest
