#include <zstd.h>
#include <zstd_errors.h>

#include "fmt/format.h"
#include "format/compression/compression.h"

namespace partingest {
namespace {

class ZstdStream final : public ByteStream {
 public:
  explicit ZstdStream(Window& in) : in_(in) {
    // 128 MiB: what `zstd --long` and the highest levels use.
    if (context_) ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, 27);
  }

  absl::StatusOr<size_t> Read(std::span<char> out) override {
    if (!context_) return absl::ResourceExhaustedError("no memory to read zstd data");
    ZSTD_outBuffer output{.dst = out.data(), .size = out.size(), .pos = 0};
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
  static absl::Status Explain(size_t result) {
    const ZSTD_ErrorCode code = ZSTD_getErrorCode(result);
    if (code == ZSTD_error_memory_allocation) {
      return absl::ResourceExhaustedError("no memory to read zstd data");
    }
    if (code == ZSTD_error_frameParameter_windowTooLarge) {
      return absl::DataLossError("the zstd data needs a window above 128 MiB, which is refused");
    }
    return absl::DataLossError(
        fmt::format("the zstd data is corrupt: {}", ZSTD_getErrorName(result)));
  }

  Window& in_;
  std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  bool in_frame_ = false;
};

}  // namespace

std::unique_ptr<ByteStream> NewZstdStream(Window& in) { return std::make_unique<ZstdStream>(in); }

}  // namespace partingest
