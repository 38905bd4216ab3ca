#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <string_view>

#include "conformance/test_macros.h"
#include "partingest/sqlite.h"
#include "support/temp_folder.h"

// A test cannot mount NFS. In this program, it is every folder with this name.
extern "C" int statfs(const char* file, struct statfs* buf) noexcept {
  const auto result = static_cast<int>(syscall(SYS_statfs, file, buf));
  if (std::string_view(file).find("/on-nfs") != std::string_view::npos) buf->f_type = 0x6969;
  return result;
}

namespace partingest::testing {
namespace {

TEST(SqliteDisk, ANetworkFileSystemIsRefusedUnlessOneMachineUsesIt) {
  const TempFolder folder;
  std::filesystem::create_directory(folder.path("on-nfs"));
  const std::string path = folder.path("on-nfs/db");
  EXPECT_ERROR(NewSqliteLedger(path)->Forget("p"), kFailedPrecondition, "is on NFS");
  EXPECT_FALSE(std::filesystem::exists(path));
  // NOLINTBEGIN(concurrency-mt-unsafe): there is no other thread.
  setenv("PARTINGEST_SQLITE_ONE_MACHINE", "true", 1);
  EXPECT_OK(NewSqliteLedger(path)->Forget("p"));
  unsetenv("PARTINGEST_SQLITE_ONE_MACHINE");
  // NOLINTEND(concurrency-mt-unsafe)
}

}  // namespace
}  // namespace partingest::testing
