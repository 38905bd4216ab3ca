#include "source/wrappers/checked_store.h"

#include <utility>

#include "base/guarded.h"
#include "base/status.h"
#include "fmt/format.h"
#include "source/wrappers/store_wrapper.h"

namespace partingest {
namespace {

template <typename Call>
auto WithoutExceptions(std::string_view operation, std::string_view key, const Call& call)
    -> decltype(call()) {
  return Guarded(fmt::format("{} \"{}\": the store", operation, key), call);
}

absl::Status CheckVersion(const ObjectInfo& object) {
  if (!object.version.empty()) return absl::OkStatus();
  return absl::InternalError(fmt::format(
      "the store gave \"{}\" no version, so a change to it would be missed", object.key));
}

class CheckedStore final : public StoreWrapper {
 public:
  explicit CheckedStore(std::shared_ptr<ObjectStore> store) : StoreWrapper(std::move(store)) {}

  absl::StatusOr<ListPage> List(const ListRequest& request) override {
    PARTINGEST_ASSIGN_OR_RETURN(ListPage page, WithoutExceptions("list", request.prefix, [&] {
                                  return inner().List(request);
                                }));
    for (const ObjectInfo& object : page.objects) {
      // A directory placeholder holds nothing.
      if (object.key.ends_with('/')) continue;
      PARTINGEST_RETURN_IF_ERROR(CheckVersion(object));
      if (request.delimited && object.key.find('/', request.prefix.size()) != std::string::npos) {
        return absl::InternalError(
            fmt::format(R"(the store ignored ListRequest::delimited: it listed "{}" under "{}")",
                        object.key, request.prefix));
      }
    }
    return page;
  }

  absl::StatusOr<ObjectInfo> Stat(std::string_view key) override {
    PARTINGEST_ASSIGN_OR_RETURN(ObjectInfo object,
                                WithoutExceptions("stat", key, [&] { return inner().Stat(key); }));
    PARTINGEST_RETURN_IF_ERROR(CheckVersion(object));
    return object;
  }

  absl::StatusOr<size_t> Read(const ObjectInfo& object, uint64_t offset,
                              std::span<char> out) override {
    return WithoutExceptions("read", object.key, [&] { return inner().Read(object, offset, out); });
  }

  absl::Status ReadDecompressed(const ObjectInfo& object,
                                absl::FunctionRef<absl::Status(std::string_view)> take) override {
    return WithoutExceptions("read", object.key,
                             [&] { return inner().ReadDecompressed(object, take); });
  }
};

}  // namespace

std::shared_ptr<ObjectStore> WithChecks(std::shared_ptr<ObjectStore> store) {
  return std::make_shared<CheckedStore>(std::move(store));
}

}  // namespace partingest
