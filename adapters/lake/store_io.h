#pragma once

// Reading the table's store, which retries and so fills every range that it is asked for.

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "base/temp_file.h"
#include "partingest/object_store.h"

namespace partingest::lake {

// A file that the log named is gone or replaced, so our view of the log may be out of date. It has
// a code of its own, which never leaves the sink: there kNotFound and kAborted mean other things.
absl::Status Vanished(std::string_view message);
bool IsVanished(const absl::Status& status);

absl::StatusOr<std::optional<ObjectInfo>> StatIfThere(ObjectStore& store, std::string_view key);
absl::Status ReadRange(ObjectStore& store, const ObjectInfo& object, uint64_t offset,
                       std::span<char> out);
absl::StatusOr<std::string> ReadWhole(ObjectStore& store, const ObjectInfo& object);

// Every page. A missing root has none.
absl::Status ListPages(ObjectStore& store, ListRequest request,
                       absl::FunctionRef<absl::Status(ListPage&)> visit);

std::string RandomUuid();

// In TableSpec::temp_dir, or without one in the system's.
absl::StatusOr<std::unique_ptr<TempFile>> NewSpillFile(const std::string& temp_dir);

}  // namespace partingest::lake
