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
#include "partingest/options.h"

namespace partingest {
class Registry;
}  // namespace partingest

namespace partingest::lake {

// A file that the log named is gone or replaced, so our view of the log may be out of date. It has
// a code of its own, which never leaves the sink: there kNotFound and kAborted mean other things.
absl::Status Vanished(std::string_view message);
bool IsVanished(const absl::Status& status);

absl::StatusOr<std::optional<ObjectInfo>> StatIfThere(ObjectStore& store, std::string_view key);
// A file that the table names. It has Vanished if it is missing.
absl::StatusOr<ObjectInfo> StatNamed(ObjectStore& store, const std::string& key);
absl::Status ReadRange(ObjectStore& store, const ObjectInfo& object, uint64_t offset,
                       std::span<char> out);
absl::StatusOr<std::string> ReadWhole(ObjectStore& store, const ObjectInfo& object);

// For a key that nobody else has, so that a repeated request can only meet its own first attempt.
absl::Status PutNew(ObjectStore& store, std::string_view key, std::string_view bytes);

// Opens the store at a URL that `sink.url` leads to. Its errors name the sink's settings.
absl::StatusOr<std::shared_ptr<ObjectStore>> OpenSinkStore(const Registry& registry,
                                                           std::string url, AdapterOptions options);

// Every page. A missing root has none.
absl::Status ListPages(ObjectStore& store, ListRequest request,
                       absl::FunctionRef<absl::Status(ListPage&)> visit);

std::string RandomUuid();

// In TableSpec::temp_dir, or without one in the system's.
absl::StatusOr<std::unique_ptr<TempFile>> NewSpillFile(const std::string& temp_dir);

}  // namespace partingest::lake
