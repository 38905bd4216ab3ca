// What manifests and inventories cost, and how they meet faults. tests/cli has their formats.

#include <atomic>
#include <string>

#include "base/digest.h"
#include "engine/site.h"
#include "fmt/format.h"
#include "partingest/inventory.h"

namespace partingest {
namespace {

std::string Md5Of(std::string_view bytes) {
  Digest digest(Digest::kMd5);
  digest.Add(bytes);
  return digest.Finish().value();
}

class Manifests : public Site {
 protected:
  Manifests() {
    options.source.url = "s3://vendor/exports";
    options.source.manifest = "manifest";
  }
};

TEST_F(Manifests, UrlsAreResolvedAgainstTheSource) {
  store->Put(Key(2, "a"), Events({"a"}));
  store->Put(Key(2, "manifest"),
             fmt::format("s3a://vendor/exports/{0}\ns3://vendor/exports2/{0}\n", Key(2, "a")));
  const Report report = Load();
  ASSERT_EQ(report.failures.size(), 1);
  EXPECT_THAT(report.failures[0].reason, HasSubstr("exports2"));
  EXPECT_THAT(report.warnings, IsEmpty());
}

TEST_F(Manifests, AnAwaitedEntryFailsWithTheClockAndEachChecksumIsVerifiedOnce) {
  const std::string a = ManyEvents(100, "a");
  const std::string b = Events({"b"});
  const std::string manifest = fmt::format("{}  a\n{}  b\n", Md5Of(a), Md5Of(b));
  store->Put(Key(4, "a"), a);
  store->Put(Key(4, "manifest"), manifest);
  EXPECT_THAT(Load().failures, IsEmpty());

  clock->Advance(absl::Hours(48));
  EXPECT_EQ(Load().bytes_read, std::ssize(manifest));
  EXPECT_EQ(State(4), "failed");

  store->Put(Key(4, "b"), b);
  EXPECT_EQ(Load().bytes_read, std::ssize(manifest) + (2 * std::ssize(b)));
  EXPECT_EQ(State(4), "complete");
}

TEST_F(Manifests, AnObjectThatCannotBeVerifiedIsTriedAgain) {
  store->Put(Key(2, "a"), Events({"a"}));
  Load();
  store->Archive(Key(2, "a"));
  store->Put(Key(2, "manifest"), "a " + Md5Of(Events({"a"})));
  EXPECT_THAT(Load().failures.at(0).reason, HasSubstr("archived"));
  store->Restore(Key(2, "a"));
  Load();
  EXPECT_EQ(State(2), "complete");
}

TEST_F(Manifests, AnOverwriteBetweenTheListingAndTheManifestIsLoadedBeforeCompletion) {
  options.limits.requests = 1;
  store->Put(Key(2, "a"), Events({"draft"}));
  store->Put(Key(2, "_temporary"), "");
  hook = [&](const testing::Call& call) {
    if (call.operation == "ObjectStore::Stat" && call.subject == Key(2, "manifest")) {
      store->Put(Key(2, "a"), Events({"final"}));
      store->Put(Key(2, "manifest"), "a");
    }
    return absl::OkStatus();
  };
  Load();
  EXPECT_EQ(State(2), "complete");
  EXPECT_THAT(Rows(), ::testing::Contains("final=sent"));
}

TEST_F(Manifests, AnOutageIsNoMismatch) {
  store->Put(Key(2, "a"), Events({"a"}));
  store->Put(Key(2, "manifest"), "a");
  hook = [](const testing::Call& call) {
    const bool down = call.operation == "ObjectStore::Read" && call.subject.ends_with("manifest");
    return down ? absl::UnavailableError("down") : absl::OkStatus();
  };
  EXPECT_TRUE(absl::IsUnavailable(Worker().Run().status()));
  EXPECT_EQ(State(2), "open");
  hook = nullptr;
  Load();
  EXPECT_EQ(State(2), "complete");
}

TEST_F(Manifests, OneLargerThanItsShareOfMemoryIsComparedWhole) {
  options.limits.memory = size_t{16} << 20;
  std::string manifest = R"({"entries":[)";
  for (int i = 0; i < 10'000; ++i) {
    manifest += fmt::format(R"({{"url":"optional-{}","mandatory":false}},)", i);
  }
  store->Put(Key(2, "a"), Events({"a"}));
  store->Put(Key(2, "manifest"), manifest + R"({"url":"a","meta":{"record_count":2}}]})");
  const Report report = Load();
  ASSERT_EQ(report.failures.size(), 1);
  EXPECT_EQ(report.failures[0].key, Key(2, "a"));
}

class Inventories : public Site {
 protected:
  Inventories() { options.source.url = "s3://vendor/exports/"; }

  static std::string RowOf(const ObjectInfo& object) {
    return fmt::format("\"exports/{}\",\"{}\"\n", object.key, object.version);
  }

  absl::StatusOr<InventoryReconciliation> Reconcile(const std::string& rows) {
    const std::string manifest = fmt::format(
        R"({{"sourceBucket":"vendor","creationTimestamp":"0","fileFormat":"CSV",)"
        R"("fileSchema":"Key, ETag","files":[{{"key":"rows","size":{},"MD5checksum":"{}"}}]}})",
        rows.size(), Md5Of(rows));
    const auto reports = std::make_shared<testing::MemoryStore>();
    reports->Put("rows", rows);
    reports->Put("day/manifest.json", manifest);
    reports->Put("day/manifest.checksum", Md5Of(manifest));
    return ReconcileInventory(Worker(), {.store = reports, .manifest_key = "day/manifest.json"});
  }
};

TEST_F(Inventories, NothingNewCostsNoLeaseAndAStaleVersionOneStat) {
  const ObjectInfo same = store->Put(Key(2, "same"), Events({"a"}));
  const ObjectInfo stale = store->Put(Key(2, "stale"), Events({"b"}));
  store->Put(Key(2, "stale"), Events({"b"}, "bounced"));
  Load();
  std::atomic<int> leases = 0;
  hook = [&](const testing::Call& call) {
    if (call.operation == "Ledger::Acquire") ++leases;
    return absl::OkStatus();
  };
  const auto result = Reconcile(RowOf(same) + RowOf(stale) + "\"other/key\",\"1\"\n").value();
  EXPECT_EQ(leases, 0);
  EXPECT_EQ(result.keys, 2);
  EXPECT_EQ(result.found.objects_stray, 0);
  EXPECT_EQ(result.found.report.objects_skipped, 2);
  EXPECT_EQ(result.found.report.read_requests, 1);
  EXPECT_EQ(result.found.report.list_requests, 0);
}

TEST_F(Inventories, TheCurrentVersionIsLoadedAndNoPartitionCompletes) {
  options.sink.mode = Mode::kAppend;
  const ObjectInfo stale = store->Put(Key(1, "a"), Events({"a"}));
  store->Put(Key(1, "a"), Events({"a"}, "bounced"));
  EXPECT_EQ(Reconcile(RowOf(stale) + RowOf(stale)).value().found.report.list_requests, 0);
  EXPECT_THAT(Rows(), ElementsAre("a=bounced"));
  EXPECT_EQ(State(1), "open");
}

TEST_F(Inventories, AnotherBucketIsRefused) {
  options.source.url = "s3://other/exports/";
  const absl::Status status = Reconcile("").status();
  EXPECT_TRUE(absl::IsInvalidArgument(status));
  EXPECT_THAT(status.ToString(), HasSubstr("sourceBucket"));
}

}  // namespace
}  // namespace partingest
