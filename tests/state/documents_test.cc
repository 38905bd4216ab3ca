#include "state/documents.h"

#include "conformance/test_macros.h"

namespace partingest {
namespace {

TEST(Documents, ReadBackAsTheyWereWritten) {
  const PartitionSummary written{
      .objects = 3, .listed_at = absl::FromUnixMicros(7), .scope = ~0ULL};
  PartitionSummary read;
  ASSERT_OK(Decode(Encode(written), read));
  EXPECT_EQ(read.objects, 3);
  EXPECT_EQ(read.listed_at, written.listed_at);
  EXPECT_EQ(read.scope, written.scope);
}

TEST(Documents, ANewerOrDamagedOneIsRefused) {
  BindingNote note;
  EXPECT_ERROR(Decode(R"({"format":99})", note), kFailedPrecondition, "newer");
  EXPECT_ERROR(Decode("{", note), kDataLoss);
}

}  // namespace
}  // namespace partingest
