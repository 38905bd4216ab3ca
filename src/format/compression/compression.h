#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "format/compression/byte_stream.h"
#include "partingest/options.h"

namespace partingest {

enum class Compression {
  kNone,
  kGzip,
  kZstd,
  kSnappy,
  kHadoopSnappy,
  kXz,
  kBzip2,
  kLz4,
  kZip,
  kTar
};

// Whether it holds files, and so needs an ArchiveReader.
inline bool IsArchive(Compression kind) {
  return kind == Compression::kZip || kind == Compression::kTar;
}

// How many of a stream's first bytes DetectCompression needs, if it has so many.
inline constexpr size_t kCompressionHeadSize = 512;

// kDataLoss names a compression that is known and not supported, such as lzop. A workbook is no
// archive, though it is a zip.
absl::StatusOr<Compression> DetectCompression(std::string_view head);

// Each gives the content of `in`, which outlives it, and ends only if every checksum held. Damage,
// truncation and trailing garbage are kDataLoss.
std::unique_ptr<ByteStream> NewGzipStream(Window& in);
std::unique_ptr<ByteStream> NewZstdStream(Window& in, const Limits& limits);
std::unique_ptr<ByteStream> NewXzStream(Window& in, const Limits& limits);
std::unique_ptr<ByteStream> NewSnappyStream(Window& in);
std::unique_ptr<ByteStream> NewHadoopSnappyStream(Window& in);

// The stream for `compression`. Null for kNone and for archives.
std::unique_ptr<ByteStream> NewDecompressor(Compression compression, Window& in,
                                            const Limits& limits);

bool IsHadoopSnappy(std::string_view head);
// Whether it is a zip whose first file is one of Microsoft Office's parts.
bool IsOfficeZip(std::string_view head);

}  // namespace partingest
