#include <utility>

#include "base/status.h"
#include "common/folder_lister.h"
#include "partingest/sftp.h"
#include "remote_tree.h"
#include "settings.h"

namespace partingest {
namespace sftp {
namespace {

// It does not write: servers differ on whether a rename replaces a file, so PutIfAbsent could not
// keep its promise.
class SftpStore final : public ObjectStore {
 public:
  explicit SftpStore(Settings settings) : tree_(std::move(settings)) {}

  absl::StatusOr<ListPage> List(const ListRequest& request) override {
    return lister_.List(request);
  }

  absl::StatusOr<ObjectInfo> Stat(std::string_view key) override {
    return tree_.Stat(std::string(key));
  }

  absl::StatusOr<size_t> Read(const ObjectInfo& object, uint64_t offset,
                              std::span<char> out) override {
    return tree_.Read(object, offset, out);
  }

 private:
  RemoteTree tree_;
  internal::FolderLister lister_{tree_};
};

}  // namespace
}  // namespace sftp

absl::StatusOr<std::shared_ptr<ObjectStore>> NewSftpStore(std::string_view url,
                                                          const AdapterOptions& options) {
  PARTINGEST_ASSIGN_OR_RETURN(sftp::Settings settings, sftp::ParseSettings(url, options));
  return std::make_shared<sftp::SftpStore>(std::move(settings));
}

}  // namespace partingest
