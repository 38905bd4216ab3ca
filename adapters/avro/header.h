#pragma once

// The start of a container file.

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "byte_reader.h"

namespace partingest::avro {

inline constexpr std::string_view kMagic = "Obj\x01";
inline constexpr size_t kSyncSize = 16;

struct Header {
  std::string schema;
  std::string codec = "null";
  std::string sync;
};

absl::StatusOr<Header> ReadHeader(ByteReader& file);

}  // namespace partingest::avro
