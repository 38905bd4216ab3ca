#pragma once

// The rows of one stored file that a query selects, as Sink::Read gives them.

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "workspace.h"

namespace partingest::lake {

absl::Status ReadRows(const Workspace& space, const RowQuery& query, const StoredFile& file,
                      absl::FunctionRef<absl::Status(const Row&)> visit);

// Those of them that `selects` is true of. Empty if there is none.
absl::StatusOr<std::vector<bool>> SelectRows(const Workspace& space, const RowQuery& query,
                                             const StoredFile& file,
                                             absl::FunctionRef<bool(const Row&)> selects);

}  // namespace partingest::lake
