#include "format/compression/compression.h"

#include <array>
#include <utility>

#include "fmt/format.h"

namespace partingest {
namespace {

bool IsZstd(std::string_view head) {
  const bool skippable_frame =
      head.size() >= 4 && (head[0] & 0xF0) == 0x50 && head.substr(1, 3) == "\x2A\x4D\x18";
  return skippable_frame || head.starts_with("\x28\xB5\x2F\xFD");
}

// "BZh" alone could be text, so the mark of a block or of the end must follow.
bool IsBzip2(std::string_view head) {
  return head.size() >= 10 && head.starts_with("BZh") &&
         (head.substr(4, 6) == "1AY&SY" || head.substr(4, 6) == "\x17\x72\x45\x38\x50\x90");
}

std::string_view UnsupportedCompression(std::string_view head) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kMagics = {{
      {"\xFD\x37\x7A\x58\x5A", "xz"},
      {"\x04\x22\x4D\x18", "lz4"},
      {"\x02\x21\x4C\x18", "lz4"},
      {"\x89LZO", "lzop"},
      {"7z\xBC\xAF\x27\x1C", "7-Zip"},
      {"\x82SNAPPY", "snappy-java"},
  }};
  for (const auto& [magic, name] : kMagics) {
    if (head.starts_with(magic)) return name;
  }
  return IsBzip2(head) ? "bzip2" : "";
}

}  // namespace

absl::StatusOr<Compression> DetectCompression(std::string_view head) {
  if (head.starts_with("\x1F\x8B")) return Compression::kGzip;
  if (IsZstd(head)) return Compression::kZstd;
  if (head.starts_with(std::string_view("\xFF\x06\0\0sNaPpY", 10))) return Compression::kSnappy;
  if (head.starts_with("PK\x03\x04") || head.starts_with("PK\x05\x06")) return Compression::kZip;
  if (IsHadoopSnappy(head)) return Compression::kHadoopSnappy;
  if (const std::string_view name = UnsupportedCompression(head); !name.empty()) {
    return absl::DataLossError(fmt::format(
        "the content is compressed with {}, which is not supported: use gzip, zstd, Snappy or zip",
        name));
  }
  return Compression::kNone;
}

std::unique_ptr<ByteStream> NewDecompressor(Compression compression, Window& in,
                                            const Limits& limits) {
  switch (compression) {
    case Compression::kGzip:
      return NewGzipStream(in);
    case Compression::kZstd:
      return NewZstdStream(in, limits);
    case Compression::kSnappy:
      return NewSnappyStream(in);
    case Compression::kHadoopSnappy:
      return NewHadoopSnappyStream(in);
    case Compression::kNone:
    case Compression::kZip:
      break;
  }
  return nullptr;
}

}  // namespace partingest
