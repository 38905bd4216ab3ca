#include "local_disk.h"

#include <sys/vfs.h>

#include <cstdint>
#include <filesystem>
#include <utility>

#include "common/store_options.h"
#include "fmt/format.h"

namespace partingest::sqlite {
namespace {

// By statfs's numbers. FUSE and 9P are left out, since they also serve containers' local disks.
constexpr std::pair<uint32_t, const char*> kNetworkFileSystems[] = {
    {0x6969, "NFS"},      {0x517B, "SMB"},        {0xFF534D42, "SMB"}, {0xFE534D42, "SMB"},
    {0x00C36400, "Ceph"}, {0x0BD00BD0, "Lustre"}, {0x47504653, "GPFS"}};

}  // namespace

absl::Status CheckLocalDisk(const std::string& path) {
  struct statfs found = {};
  const bool known = statfs(path.c_str(), &found) == 0 ||
                     statfs(std::filesystem::path(path).parent_path().c_str(), &found) == 0;
  if (!known || internal::Variable("PARTINGEST_SQLITE_ONE_MACHINE") == "true")
    return absl::OkStatus();
  for (const auto& [number, name] : kNetworkFileSystems) {
    if (static_cast<uint32_t>(found.f_type) != number) continue;
    return absl::FailedPreconditionError(fmt::format(
        "SQLite file {} is on {}, where a second machine would damage it; put it on a local disk, "
        "use PostgreSQL or, if no other machine ever opens it, set "
        "PARTINGEST_SQLITE_ONE_MACHINE=true",
        path, name));
  }
  return absl::OkStatus();
}

}  // namespace partingest::sqlite
