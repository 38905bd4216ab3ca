#pragma once

#include <string>

#include "absl/status/status.h"

namespace partingest::sqlite {

// kFailedPrecondition if the file is, or would be, on a network file system. SQLite accepts a
// write-ahead log there, though a second machine would then damage the file.
absl::Status CheckLocalDisk(const std::string& path);

}  // namespace partingest::sqlite
