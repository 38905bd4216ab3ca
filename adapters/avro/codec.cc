#include "codec.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <snappy.h>
#include <zstd.h>

#include <array>
#include <string>
#include <utility>

#include "base/status.h"
#include "fmt/format.h"

namespace partingest::avro {
namespace {

using Piece = std::array<char, size_t{128} << 10>;

class NullCodec final : public Codec {
 public:
  explicit NullCodec(ByteReader& file) : Codec(file) {}

  absl::StatusOr<std::string_view> Next() override { return NextStored(); }
};

class DeflateCodec final : public Codec {
 public:
  explicit DeflateCodec(ByteReader& file) : Codec(file) {}

  absl::StatusOr<std::string_view> Next() override {
    while (state_.block_state != ISAL_BLOCK_FINISH) {
      if (state_.avail_in == 0) {
        PARTINGEST_ASSIGN_OR_RETURN(const std::string_view stored, NextStored());
        // ISA-L only reads it.
        state_.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(stored.data()));
        state_.avail_in = static_cast<uint32_t>(stored.size());
      }
      const bool starved = state_.avail_in == 0;
      state_.next_out = reinterpret_cast<uint8_t*>(piece_.data());
      state_.avail_out = static_cast<uint32_t>(piece_.size());
      if (isal_inflate(&state_) != ISAL_DECOMP_OK) return Damaged("bad deflate data");
      const size_t size = piece_.size() - state_.avail_out;
      if (size > 0) return std::string_view(piece_.data(), size);
      if (starved && state_.block_state != ISAL_BLOCK_FINISH) {
        return Damaged("a deflate block is truncated");
      }
    }
    // Python's writers leave a part of zlib's trailer behind the stream.
    while (stored_left() > 0) PARTINGEST_RETURN_IF_ERROR(NextStored().status());
    return std::string_view();
  }

 private:
  void Reset() override { isal_inflate_init(&state_); }

  inflate_state state_{};
  Piece piece_{};
};

class ZstandardCodec final : public Codec {
 public:
  explicit ZstandardCodec(ByteReader& file) : Codec(file) {}

  absl::StatusOr<std::string_view> Next() override {
    if (!context_) return absl::ResourceExhaustedError("no memory for a zstandard decoder");
    while (true) {
      if (in_.pos == in_.size) {
        PARTINGEST_ASSIGN_OR_RETURN(const std::string_view stored, NextStored());
        in_ = {stored.data(), stored.size(), 0};
      }
      if (in_.size == 0 && !in_frame_) return std::string_view();
      ZSTD_outBuffer out = {piece_.data(), piece_.size(), 0};
      const size_t result = ZSTD_decompressStream(context_.get(), &out, &in_);
      if (ZSTD_isError(result) != 0) {
        return Damaged(fmt::format("bad zstandard data: {}", ZSTD_getErrorName(result)));
      }
      in_frame_ = result != 0;
      if (out.pos > 0) return std::string_view(piece_.data(), out.pos);
      if (in_.size == 0 && in_frame_) return Damaged("a zstandard block is truncated");
    }
  }

 private:
  std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  ZSTD_inBuffer in_{};
  bool in_frame_ = false;
  Piece piece_{};
};

// One raw snappy block, then the big-endian CRC-32 of its content.
class SnappyCodec final : public Codec {
 public:
  SnappyCodec(ByteReader& file, size_t memory) : Codec(file), memory_(memory) {}

  absl::StatusOr<std::string_view> Next() override {
    if (std::exchange(delivered_, true)) return std::string_view();
    stored_.clear();
    while (stored_left() > 0) {
      if (stored_.size() > memory_) return TooLarge();
      PARTINGEST_ASSIGN_OR_RETURN(const std::string_view piece, NextStored());
      stored_ += piece;
    }
    if (stored_.size() < sizeof(uint32_t)) return Damaged("a snappy block is truncated");
    const size_t end = stored_.size() - sizeof(uint32_t);
    PARTINGEST_RETURN_IF_ERROR(Uncompress(std::string_view(stored_).substr(0, end)));
    uint32_t crc = 0;
    for (const char byte : stored_.substr(end)) crc = (crc << 8) | static_cast<unsigned char>(byte);
    const auto* const bytes = reinterpret_cast<const unsigned char*>(content_.data());
    if (crc != crc32_gzip_refl(0, bytes, content_.size())) {
      return Damaged("a snappy block fails its checksum");
    }
    return content_;
  }

 private:
  void Reset() override { delivered_ = false; }

  absl::Status Uncompress(std::string_view data) {
    // No snappy data expands this much, so a greater claim needs no memory to refute.
    constexpr size_t kMaxRatio = 32;
    size_t size = 0;
    if (snappy::GetUncompressedLength(data.data(), data.size(), &size) &&
        size <= data.size() * kMaxRatio) {
      if (size > memory_) return TooLarge();
      if (snappy::Uncompress(data.data(), data.size(), &content_)) return absl::OkStatus();
    }
    return Damaged("bad snappy data");
  }

  absl::Status TooLarge() const {
    return absl::DataLossError(
        fmt::format("an Avro snappy block is larger than limits.memory ({} bytes)", memory_));
  }

  size_t memory_;
  bool delivered_ = false;
  std::string stored_;
  std::string content_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Codec>> Codec::Create(std::string_view name, ByteReader& file,
                                                     size_t memory) {
  if (name == "null") return std::make_unique<NullCodec>(file);
  if (name == "deflate") return std::make_unique<DeflateCodec>(file);
  if (name == "snappy") return std::make_unique<SnappyCodec>(file, memory);
  if (name == "zstandard") return std::make_unique<ZstandardCodec>(file);
  return absl::DataLossError(fmt::format(
      "the Avro codec {} is not one of null, deflate, snappy and zstandard", QuoteName(name)));
}

absl::StatusOr<std::string_view> Codec::NextStored() {
  const std::string_view piece = file_.UpTo(left_);
  left_ -= piece.size();
  if (!file_.ok()) return file_.status();
  return piece;
}

}  // namespace partingest::avro
