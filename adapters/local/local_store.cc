#include <utility>

#include "base/urls.h"
#include "common/folder_lister.h"
#include "files.h"
#include "fmt/format.h"
#include "local_tree.h"
#include "partingest/local.h"

namespace partingest {
namespace local {
namespace {

using internal::IsPlainPath;

class LocalStore final : public ObjectStore {
 public:
  explicit LocalStore(std::string root) : root_(root.empty() ? "./" : AsFolder(std::move(root))) {}

  absl::StatusOr<ListPage> List(const ListRequest& request) override {
    return lister_.List(request);
  }

  absl::StatusOr<ObjectInfo> Stat(std::string_view key) override {
    if (!IsPlainPath(key)) return BadKey(absl::StatusCode::kNotFound, "stat", key);
    return StatFile(root_, std::string(key));
  }

  absl::StatusOr<size_t> Read(const ObjectInfo& object, uint64_t offset,
                              std::span<char> out) override {
    if (!IsPlainPath(object.key)) return BadKey(absl::StatusCode::kNotFound, "read", object.key);
    return ReadFile(root_ + object.key, object.version, offset, out);
  }

  absl::Status PutIfAbsent(std::string_view key, std::string_view data) override {
    if (!IsPlainPath(key)) return BadKey(absl::StatusCode::kInvalidArgument, "write", key);
    return CreateFile(root_ + std::string(key), data);
  }

  absl::Status Delete(std::string_view key) override {
    if (!IsPlainPath(key)) return BadKey(absl::StatusCode::kInvalidArgument, "delete", key);
    return DeleteFile(root_ + std::string(key));
  }

 private:
  absl::Status BadKey(absl::StatusCode code, std::string_view operation,
                      std::string_view key) const {
    return {code, fmt::format("{} \"{}\": not the path of a file below {}", operation, key, root_)};
  }

  std::string root_;
  LocalTree tree_{root_};
  internal::FolderLister lister_{tree_};
};

}  // namespace
}  // namespace local

std::shared_ptr<ObjectStore> NewLocalStore(std::string root) {
  return std::make_shared<local::LocalStore>(std::move(root));
}

}  // namespace partingest
