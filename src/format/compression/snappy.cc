#include <isa-l/crc.h>
#include <snappy.h>

#include <bit>
#include <cstdint>
#include <string>

#include "base/status.h"
#include "format/compression/compression.h"
#include "format/compression/endian.h"

namespace partingest {
namespace {

// Hadoop writes blocks of 256 KiB unless it is told otherwise.
constexpr size_t kLargestHadoopBlock = size_t{32} << 20;
constexpr size_t kLargestFramedBlock = size_t{64} << 10;

// What both containers share: one raw Snappy block after another.
class SnappyBlocks : public ByteStream {
 public:
  explicit SnappyBlocks(Window& in) : in_(in) {}

  absl::StatusOr<size_t> Read(std::span<char> out) final {
    while (read_ == block_.size()) {
      if (!in_.Has(1) && in_.status().ok() && MayEnd()) return 0;
      block_.clear();
      read_ = 0;
      PARTINGEST_RETURN_IF_ERROR(ReadBlock(in_, block_));
    }
    const size_t size = block_.copy(out.data(), out.size(), read_);
    read_ += size;
    return size;
  }

 protected:
  virtual bool MayEnd() const { return true; }
  // May leave `block` empty.
  virtual absl::Status ReadBlock(Window& in, std::string& block) = 0;

  absl::StatusOr<std::string_view> Take(size_t size) {
    const std::string_view bytes = in_.Peek(size);
    if (bytes.size() < size) return in_.Damaged("the Snappy data is truncated");
    in_.Skip(size);
    return bytes;
  }

  absl::Status Corrupt() const { return in_.Damaged("the Snappy data is corrupt"); }

  absl::Status Uncompress(std::string_view bytes, size_t most, std::string& block) const {
    size_t size = 0;
    const bool valid = snappy::GetUncompressedLength(bytes.data(), bytes.size(), &size) &&
                       size <= most && snappy::Uncompress(bytes.data(), bytes.size(), &block);
    return valid ? absl::OkStatus() : Corrupt();
  }

 private:
  Window& in_;
  std::string block_;
  size_t read_ = 0;
};

// Snappy's own framing format: chunks of a type, a length and data.
class FramedSnappy final : public SnappyBlocks {
 public:
  using SnappyBlocks::SnappyBlocks;

 private:
  static uint32_t MaskedCrc(std::string& block) {
    const uint32_t crc = ~crc32_iscsi(reinterpret_cast<uint8_t*>(block.data()),
                                      static_cast<int>(block.size()), 0xFFFFFFFF);
    return std::rotr(crc, 15) + 0xA282EAD8;
  }

  absl::Status ReadBlock(Window& in, std::string& block) override {
    constexpr uint8_t kCompressed = 0;
    constexpr uint8_t kStored = 1;
    constexpr uint8_t kFirstSkippable = 0x80;
    PARTINGEST_ASSIGN_OR_RETURN(const std::string_view header, Take(4));
    const auto type = static_cast<uint8_t>(header[0]);
    PARTINGEST_ASSIGN_OR_RETURN(const std::string_view chunk, Take(LittleEndian(header.substr(1))));
    if (type >= kFirstSkippable) return absl::OkStatus();
    if (type > kStored || chunk.size() < 4) return Corrupt();
    if (type == kCompressed) {
      PARTINGEST_RETURN_IF_ERROR(Uncompress(chunk.substr(4), kLargestFramedBlock, block));
    } else {
      block = chunk.substr(4);
    }
    if (MaskedCrc(block) == LittleEndian(chunk.substr(0, 4))) return absl::OkStatus();
    return in.Damaged("the Snappy data fails its checksum");
  }
};

// Hadoop's: a size, then blocks that add up to it, each after its own length. It has no checksum.
class HadoopSnappy final : public SnappyBlocks {
 public:
  using SnappyBlocks::SnappyBlocks;

 private:
  bool MayEnd() const override { return left_ == 0; }

  absl::Status ReadBlock(Window& /*in*/, std::string& block) override {
    PARTINGEST_ASSIGN_OR_RETURN(const std::string_view header, Take(4));
    const size_t size = BigEndian(header);
    if (left_ == 0) {
      left_ = size;
      return absl::OkStatus();
    }
    if (size > snappy::MaxCompressedLength(kLargestHadoopBlock)) return Corrupt();
    PARTINGEST_ASSIGN_OR_RETURN(const std::string_view bytes, Take(size));
    PARTINGEST_RETURN_IF_ERROR(Uncompress(bytes, std::min(left_, kLargestHadoopBlock), block));
    left_ -= block.size();
    return absl::OkStatus();
  }

  size_t left_ = 0;
};

}  // namespace

bool IsHadoopSnappy(std::string_view head) {
  if (head == std::string_view("\0\0\0\0", 4)) return true;  // No content.
  size_t size = 0;
  if (head.size() < 10 || !snappy::GetUncompressedLength(head.data() + 8, head.size() - 8, &size)) {
    return false;
  }
  // There is no magic, but three sizes must agree, and text has no byte as low as the first.
  const size_t compressed = BigEndian(head.substr(4, 4));
  return static_cast<uint8_t>(head[0]) < '\t' && size > 0 && size <= BigEndian(head.substr(0, 4)) &&
         size <= kLargestHadoopBlock && compressed > size / 32 &&
         compressed <= snappy::MaxCompressedLength(size);
}

std::unique_ptr<ByteStream> NewSnappyStream(Window& in) {
  return std::make_unique<FramedSnappy>(in);
}

std::unique_ptr<ByteStream> NewHadoopSnappyStream(Window& in) {
  return std::make_unique<HadoopSnappy>(in);
}

}  // namespace partingest
