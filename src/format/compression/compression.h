#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "format/compression/byte_stream.h"
#include "partingest/options.h"

namespace partingest {

enum class Compression { kNone, kGzip, kZstd, kSnappy, kHadoopSnappy, kZip };

// How many of a stream's first bytes DetectCompression needs, if it has so many.
inline constexpr size_t kCompressionHeadSize = 16;

// kDataLoss names a compression that is known and not supported, such as bzip2.
absl::StatusOr<Compression> DetectCompression(std::string_view head);

// Each gives the content of `in`, which outlives it, and ends only if every checksum held. Damage,
// truncation and trailing garbage are kDataLoss.
std::unique_ptr<ByteStream> NewGzipStream(Window& in);
std::unique_ptr<ByteStream> NewZstdStream(Window& in, const Limits& limits);
std::unique_ptr<ByteStream> NewSnappyStream(Window& in);
std::unique_ptr<ByteStream> NewHadoopSnappyStream(Window& in);

// The one of those for `compression`. Null for kNone, and for kZip, which needs a ZipReader.
std::unique_ptr<ByteStream> NewDecompressor(Compression compression, Window& in,
                                            const Limits& limits);

bool IsHadoopSnappy(std::string_view head);

}  // namespace partingest
