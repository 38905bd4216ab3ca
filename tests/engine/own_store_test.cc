#include <stdexcept>

#include "engine/site.h"
#include "source/wrappers/store_wrapper.h"

namespace partingest {
namespace {

class CarelessStore final : public StoreWrapper {
 public:
  explicit CarelessStore(std::shared_ptr<ObjectStore> store) : StoreWrapper(std::move(store)) {}

  absl::StatusOr<ListPage> List(const ListRequest& request) override {
    ListRequest sent = request;
    sent.delimited = request.delimited && !ignores_delimited;
    ListPage page = inner().List(sent).value();
    for (ObjectInfo& object : page.objects) {
      if (forgets_versions) object.version.clear();
    }
    return page;
  }
  absl::StatusOr<ObjectInfo> Stat(std::string_view key) override { return inner().Stat(key); }
  absl::StatusOr<size_t> Read(const ObjectInfo& object, uint64_t offset,
                              std::span<char> out) override {
    return inner().Read(object, offset, out);
  }

  bool ignores_delimited = false;
  bool forgets_versions = false;
};

class OwnStoreTest : public Site {
 protected:
  OwnStoreTest() { store->Put(Key(3, "a"), Events({"a"})); }

  absl::StatusOr<Report> RunCarelessly() {
    return Pipeline::Create(options, careless, ledger, sink, {.clock = clock})->Run();
  }

  std::shared_ptr<CarelessStore> careless = std::make_shared<CarelessStore>(store);
};

TEST_F(OwnStoreTest, AnObjectWithoutAVersionIsRefused) {
  careless->forgets_versions = true;
  EXPECT_ERROR(RunCarelessly(), kInternal, "no version");
}

TEST_F(OwnStoreTest, AListingThatIsNotDelimitedIsRefused) {
  options.source.layout = "{*}/{YYYY}/{MM}/";
  careless->ignores_delimited = true;
  EXPECT_ERROR(RunCarelessly(), kInternal, "ListRequest::delimited");
}

TEST_F(OwnStoreTest, AnExceptionIsReportedAndLosesNothing) {
  hook = [](const testing::Call& call) {
    if (call.operation == "ObjectStore::Read") throw std::runtime_error("boom");
    return absl::OkStatus();
  };
  const absl::StatusOr<Report> report = Worker().Run();
  EXPECT_THAT(report.ok() ? ToJson(*report) : report.status().ToString(),
              HasSubstr("the store threw: boom"));
  hook = nullptr;
  Load();
  EXPECT_THAT(Rows(), ElementsAre("a=sent"));
}

}  // namespace
}  // namespace partingest
