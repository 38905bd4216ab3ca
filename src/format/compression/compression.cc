#include "format/compression/compression.h"

#include <algorithm>
#include <array>
#include <utility>

#include "fmt/format.h"
#include "format/compression/archive_reader.h"
#include "format/compression/endian.h"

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
  constexpr std::array<std::pair<std::string_view, std::string_view>, 3> kMagics = {{
      {"\x89LZO", "lzop"},
      {"7z\xBC\xAF\x27\x1C", "7-Zip"},
      {"\x82SNAPPY", "snappy-java"},
  }};
  for (const auto& [magic, name] : kMagics) {
    if (head.starts_with(magic)) return name;
  }
  return "";
}

bool IsTar(std::string_view head) {
  constexpr size_t kMagicOffset = 257;
  const std::string_view magic = head.substr(std::min(head.size(), kMagicOffset), 8);
  return magic.starts_with("ustar") && magic.find('\0') != std::string_view::npos;
}

std::string_view FirstZipName(std::string_view head) {
  if (head.size() < 30 || !head.starts_with("PK\x03\x04")) return "";
  return head.substr(30, LittleEndian(head.substr(26, 2)));
}

}  // namespace

bool IsOfficeZip(std::string_view head) {
  const std::string_view name = FirstZipName(head);
  return name == "[Content_Types].xml" || name.starts_with("_rels/") ||
         name.starts_with("docProps/") || name.starts_with("customXml/") ||
         (name.starts_with("xl/") && (name.ends_with(".xml") || name.ends_with(".rels")));
}

absl::StatusOr<Compression> DetectCompression(std::string_view head) {
  if (head.starts_with("\x1F\x8B")) return Compression::kGzip;
  if (IsZstd(head)) return Compression::kZstd;
  if (head.starts_with(std::string_view("\xFF\x06\0\0sNaPpY", 10))) return Compression::kSnappy;
  if (head.starts_with("\xFD\x37\x7A\x58\x5A")) return Compression::kXz;
  if (IsBzip2(head)) return Compression::kBzip2;
  if (head.starts_with("\x04\x22\x4D\x18") || head.starts_with("\x02\x21\x4C\x18")) {
    return Compression::kLz4;
  }
  if (IsOfficeZip(head)) return Compression::kNone;
  if (FirstZipName(head) == "mimetype" && head.find("opendocument") != std::string_view::npos) {
    return absl::DataLossError("the content is an OpenDocument file: save it as xlsx or CSV");
  }
  if (head.starts_with("PK\x03\x04") || head.starts_with("PK\x05\x06")) return Compression::kZip;
  if (IsTar(head)) return Compression::kTar;
  if (IsHadoopSnappy(head)) return Compression::kHadoopSnappy;
  if (const std::string_view name = UnsupportedCompression(head); !name.empty()) {
    return absl::DataLossError(fmt::format(
        "the content is compressed with {}, which is not supported: use gzip, zstd, xz or zip",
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
    case Compression::kXz:
      return NewXzStream(in, limits);
    case Compression::kBzip2:
    case Compression::kLz4:
      return std::make_unique<ArchiveReader>(in, compression);
    case Compression::kNone:
    case Compression::kZip:
    case Compression::kTar:
      break;
  }
  return nullptr;
}

}  // namespace partingest
