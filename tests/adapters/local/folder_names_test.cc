#include "common/folder_names.h"

#include <chrono>
#include <thread>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "local/local_tree.h"
#include "support/temp_folder.h"

namespace partingest::local {
namespace {

using ::testing::ElementsAre;

TEST(FolderNamesTest, ReadsAFolderOnceForAsLongAsItStaysTheSame) {
  const TempFolder folder;
  folder.Write("2026-08-01.json", "");
  // A folder that has only just changed is not trusted. Some file systems count in whole seconds.
  std::this_thread::sleep_for(std::chrono::milliseconds(2100));
  LocalTree tree(folder.path() + "/");
  internal::FolderNames names(tree);
  for (int listing = 0; listing < 5; ++listing) {
    EXPECT_THAT(*names.Of("").value(), ElementsAre("2026-08-01.json"));
  }
  EXPECT_EQ(names.reads(), 1);
  folder.Write("2026-08-02.json", "");
  EXPECT_THAT(*names.Of("").value(), ElementsAre("2026-08-01.json", "2026-08-02.json"));
}

}  // namespace
}  // namespace partingest::local
