#include "store_io.h"

#include <filesystem>
#include <random>
#include <utility>

#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "fmt/format.h"
#include "partingest/registry.h"

namespace partingest::lake {

absl::Status Vanished(std::string_view message) {
  return absl::OutOfRangeError(internal::ToAbsl(message));
}

bool IsVanished(const absl::Status& status) { return absl::IsOutOfRange(status); }

absl::StatusOr<std::optional<ObjectInfo>> StatIfThere(ObjectStore& store, std::string_view key) {
  absl::StatusOr<ObjectInfo> object = store.Stat(key);
  if (absl::IsNotFound(object.status())) return std::nullopt;
  PARTINGEST_RETURN_IF_ERROR(object.status());
  return *std::move(object);
}

absl::StatusOr<ObjectInfo> StatNamed(ObjectStore& store, const std::string& key) {
  if (key.starts_with('/') || key.find(":/") != std::string::npos) {
    return absl::FailedPreconditionError(
        "the table names a file by an absolute path, as a shallow clone does, and partingest "
        "reads only the table's own folder");
  }
  PARTINGEST_ASSIGN_OR_RETURN(auto object, StatIfThere(store, key));
  if (!object) return Vanished(fmt::format("its file {} is missing", key));
  return *std::move(object);
}

absl::Status ReadRange(ObjectStore& store, const ObjectInfo& object, uint64_t offset,
                       std::span<char> out) {
  if (out.empty()) return absl::OkStatus();
  const absl::Status status = store.Read(object, offset, out).status();
  const bool gone = absl::IsNotFound(status) || absl::IsAborted(status);
  return gone ? Vanished(internal::Message(status)) : status;
}

absl::StatusOr<std::string> ReadWhole(ObjectStore& store, const ObjectInfo& object) {
  std::string bytes(object.size, '\0');
  PARTINGEST_RETURN_IF_ERROR(ReadRange(store, object, 0, bytes));
  return bytes;
}

absl::Status PutNew(ObjectStore& store, std::string_view key, std::string_view bytes) {
  const absl::Status put = store.PutIfAbsent(key, bytes);
  return absl::IsAlreadyExists(put) ? absl::OkStatus() : put;
}

absl::StatusOr<std::shared_ptr<ObjectStore>> OpenSinkStore(const Registry& registry,
                                                           std::string url,
                                                           AdapterOptions options) {
  auto store = registry.OpenStore({.url = std::move(url), .options = std::move(options)});
  if (store.ok()) return store;
  // Stores take themselves for the source.
  return absl::Status(
      store.status().code(),
      absl::StrReplaceAll(store.status().message(),
                          {{"source.url", "sink.url"}, {"source.options", "sink.options"}}));
}

absl::Status ListPages(ObjectStore& store, ListRequest request,
                       absl::FunctionRef<absl::Status(ListPage&)> visit) {
  do {
    absl::StatusOr<ListPage> page = store.List(request);
    if (absl::IsNotFound(page.status()) && request.page.empty()) break;
    PARTINGEST_RETURN_IF_ERROR(page.status());
    request.page = page->next_page;
    PARTINGEST_RETURN_IF_ERROR(visit(*page));
  } while (!request.page.empty());
  return absl::OkStatus();
}

std::string RandomUuid() {
  std::random_device random;
  const uint32_t middle = random();
  const uint32_t late = random();
  return fmt::format("{:08x}-{:04x}-4{:03x}-{:04x}-{:04x}{:08x}", random(), middle >> 16,
                     middle & 0xfff, 0x8000 | (late >> 18), late & 0xffff, random());
}

absl::StatusOr<std::unique_ptr<TempFile>> NewSpillFile(const std::string& temp_dir) {
  return TempFile::Create(temp_dir.empty() ? std::filesystem::temp_directory_path().string()
                                           : temp_dir);
}

}  // namespace partingest::lake
