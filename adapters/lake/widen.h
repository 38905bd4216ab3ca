#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "staged_files.h"

namespace partingest::lake {

// Copies a file of `space`, and gives each declared column that has another type there its declared
// one, which the schema of `out` has. Returns how many rows the file has.
absl::StatusOr<int64_t> CopyWidened(const Workspace& space, const Widening& how,
                                    const StoredFile& file, DayWriter& out);

}  // namespace partingest::lake
