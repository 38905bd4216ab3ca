#pragma once

#include <cstddef>
#include <string>

#include "fmt/format.h"

namespace partingest {

// Why a record of more than `limit` bytes is rejected, in every format.
inline std::string RecordSizeReason(size_t limit) {
  return fmt::format("the record is larger than limits.record_size ({} bytes)", limit);
}

}  // namespace partingest
