#include <isa-l/crc.h>

#include <cstdint>

#include "base/status.h"
#include "format/compression/compression.h"
#include "format/compression/endian.h"
#include "format/compression/inflater.h"

namespace partingest {
namespace {

// RFC 1952. Headers are read here since some releases of ISA-L misread one that spans two calls.
class GzipStream final : public ByteStream {
 public:
  explicit GzipStream(Window& in) : in_(in), inflater_(in) {}

  absl::StatusOr<size_t> Read(std::span<char> out) override {
    while (true) {
      if (!in_member_) {
        if (!SkipPadding()) return in_.status().ok() ? absl::StatusOr<size_t>(0) : in_.status();
        PARTINGEST_RETURN_IF_ERROR(StartMember());
      }
      PARTINGEST_ASSIGN_OR_RETURN(const size_t size, inflater_.Read(out));
      crc_ = crc32_gzip_refl(crc_, reinterpret_cast<const uint8_t*>(out.data()), size);
      length_ += static_cast<uint32_t>(size);
      if (size > 0) return size;
      PARTINGEST_RETURN_IF_ERROR(EndMember());
    }
  }

 private:
  enum Flag { kHeaderCrc = 2, kExtra = 4, kName = 8, kComment = 16 };

  // Whether anything follows.
  bool SkipPadding() {
    while (in_.Has(1) && in_.view()[0] == '\0') in_.Skip(1);
    return in_.Has(1);
  }

  bool SkipBytes(size_t size) {
    if (!in_.Has(size)) return false;
    in_.Skip(size);
    return true;
  }

  bool SkipText() {
    while (in_.Has(1) && in_.view()[0] != '\0') in_.Skip(1);
    return SkipBytes(1);
  }

  bool SkipHeader() {
    if (!in_.Has(10)) return false;
    const char flags = in_.view()[3];
    in_.Skip(10);
    return ((flags & kExtra) == 0 || SkipBytes(2 + LittleEndian(in_.Peek(2)))) &&
           ((flags & kName) == 0 || SkipText()) && ((flags & kComment) == 0 || SkipText()) &&
           ((flags & kHeaderCrc) == 0 || SkipBytes(2));
  }

  absl::Status StartMember() {
    if (!std::string_view("\x1F\x8B\x08").starts_with(in_.Peek(3))) {
      return in_.Damaged("the gzip data is corrupt, or garbage follows it");
    }
    if (!SkipHeader()) return in_.Damaged("the gzip data is truncated");
    inflater_.Start();
    in_member_ = true;
    crc_ = 0;
    length_ = 0;
    return absl::OkStatus();
  }

  absl::Status EndMember() {
    const std::string_view trailer = in_.Peek(8);
    if (trailer.size() < 8) return in_.Damaged("the gzip data is truncated");
    if (LittleEndian(trailer.substr(0, 4)) != crc_ || LittleEndian(trailer.substr(4)) != length_) {
      return in_.Damaged("the gzip data fails its checksum");
    }
    in_.Skip(8);
    in_member_ = false;
    return absl::OkStatus();
  }

  Window& in_;
  Inflater inflater_;
  bool in_member_ = false;
  uint32_t crc_ = 0;
  uint32_t length_ = 0;  // Modulo 2^32, as in the trailer.
};

}  // namespace

std::unique_ptr<ByteStream> NewGzipStream(Window& in) { return std::make_unique<GzipStream>(in); }

}  // namespace partingest
