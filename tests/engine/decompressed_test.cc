// A store that sends some objects only decompressed.

#include "engine/site.h"
#include "source/wrappers/store_wrapper.h"

namespace partingest {
namespace {

class DecompressingStore final : public StoreWrapper {
 public:
  explicit DecompressingStore(std::shared_ptr<ObjectStore> store)
      : StoreWrapper(std::move(store)) {}

  absl::StatusOr<ListPage> List(const ListRequest& request) override {
    return inner().List(request);
  }
  absl::StatusOr<ObjectInfo> Stat(std::string_view key) override { return inner().Stat(key); }
  absl::StatusOr<size_t> Read(const ObjectInfo& object, uint64_t offset,
                              std::span<char> out) override {
    if (contents.contains(object.key)) return absl::UnimplementedError("it is decompressed");
    return inner().Read(object, offset, out);
  }

  absl::Status ReadDecompressed(const ObjectInfo& object,
                                absl::FunctionRef<absl::Status(std::string_view)> take) override {
    if (!sends_them) return ObjectStore::ReadDecompressed(object, take);
    const std::string_view content = contents.at(object.key);
    // Each transfer is cut up differently.
    const size_t piece = 5000 + (77 * ++transfers);
    for (size_t at = 0; at < content.size(); at += piece) {
      if (transfers <= broken_transfers && at > content.size() / (1 + transfers)) {
        return absl::UnavailableError("the transfer broke off");
      }
      if (absl::Status taken = take(content.substr(at, piece)); !taken.ok()) return taken;
    }
    return absl::OkStatus();
  }

  std::map<std::string, std::string> contents;
  bool sends_them = true;
  size_t broken_transfers = 0;
  std::atomic<size_t> transfers = 0;
};

class DecompressedTest : public Site {
 protected:
  void Put(const std::string& key, std::string content) {
    store->Put(key, "the bytes that are stored");
    service->contents[key] = std::move(content);
  }

  Report RunOnService() {
    return Pipeline::Create(options, service, ledger, sink, {.clock = clock})->Run().value();
  }

  std::shared_ptr<DecompressingStore> service = std::make_shared<DecompressingStore>(store);
};

TEST_F(DecompressedTest, EveryRecordLoadsOnceThoughTransfersBreak) {
  options.sink.mode = Mode::kAppend;
  Put(Key(3, "a"), ManyEvents(9000, "a"));
  service->broken_transfers = 2;
  const Report report = RunOnService();
  EXPECT_EQ(report.records_rejected, 0);
  EXPECT_EQ(Rows().size(), 9000U);
  EXPECT_EQ(service->transfers, 3U);
  EXPECT_EQ(RunOnService().bytes_read, 0);
}

TEST_F(DecompressedTest, TheContentMayBeShorterThanWhatIsStored) {
  Put(Key(3, "empty"), "");
  Put(Key(3, "short"), Events({"a"}, "x"));
  EXPECT_EQ(RunOnService().objects_ingested, 2);
  EXPECT_THAT(Rows(), ElementsAre("a=x"));
}

TEST_F(DecompressedTest, AManifestIsReadTheSameWay) {
  options.source.manifest = "manifest.json";
  Put(Key(3, "a"), Events({"a"}));
  Put(Key(3, "manifest.json"), R"({"entries": [{"url": "a", "meta": {"record_count": 1}}]})");
  EXPECT_THAT(RunOnService().failures, IsEmpty());
  EXPECT_EQ(State(3), "complete");
}

TEST_F(DecompressedTest, ABombFailsAlone) {
  Put(Key(3, "bomb"), std::string(size_t{65} << 20, '\n'));
  store->Put(Key(3, "good"), Events({"a"}));
  EXPECT_THAT(RunOnService().failures.at(0).reason, HasSubstr("limits.expansion"));
  EXPECT_THAT(Rows(), ElementsAre("a=sent"));
}

TEST_F(DecompressedTest, AStoreThatCannotSendItGivesItsOwnReason) {
  Put(Key(3, "a"), Events({"a"}));
  service->sends_them = false;
  EXPECT_THAT(RunOnService().failures.at(0).reason, HasSubstr("it is decompressed"));
}

}  // namespace
}  // namespace partingest
