// Checks a custom store and sink with the conformance suites, then runs a pipeline through both.

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <memory>
#include <numeric>
#include <random>
#include <sstream>
#include <string>

#include "bundle_store.h"
#include "gtest/gtest.h"
#include "partingest/audit.h"
#include "partingest/pipeline_file.h"
#include "partingest/registry.h"
#include "partingest/sqlite.h"
#include "partingest/testing/sink_conformance.h"
#include "partingest/testing/store_conformance.h"
#include "text_file_sink.h"

namespace example {
namespace {

namespace fs = std::filesystem;

using partingest::testing::SinkCommitConformance;
using partingest::testing::SinkConformance;
using partingest::testing::StoreConformance;

struct ScratchFolder {
  ScratchFolder() { fs::create_directory(path); }
  ~ScratchFolder() { fs::remove_all(path); }

  const fs::path path =
      fs::path(testing::TempDir()) / ("adapters-" + std::to_string(std::random_device()()));
};

// Plays the vendor, who delivers a whole new archive for every change.
class BundleHarness final : public partingest::testing::StoreHarness {
 public:
  BundleHarness() { EXPECT_TRUE(Deliver().ok()); }

  fs::path archive() const { return folder_.path / "export.tar"; }

  std::shared_ptr<partingest::ObjectStore> store() override { return store_; }
  bool CanHold(const std::string& key) const override { return key.size() <= 100; }
  bool IsReadOnly() const override { return true; }

  absl::Status Put(const std::string& key, const std::string& data) override {
    files_[key] = data;
    return Deliver();
  }

  absl::Status Remove(const std::string& key) override {
    files_.erase(key);
    return Deliver();
  }

 private:
  static std::string TarHeader(const std::string& key, size_t size) {
    std::string header(512, '\0');
    const auto octal = [](size_t number) {
      return (std::ostringstream() << std::oct << number).str();
    };
    const auto set = [&](size_t at, const std::string& text) {
      header.replace(at, text.size(), text);
    };
    set(0, key);
    set(124, octal(size));
    set(136, "0");          // The time of modification.
    set(148, "        0");  // Room for the checksum, and the type: a file.
    set(257, "ustar");
    set(148, octal(std::accumulate(header.begin(), header.end(), size_t{0},
                                   [](size_t sum, unsigned char byte) { return sum + byte; })));
    return header;
  }

  absl::Status Deliver() const {
    const fs::path draft = folder_.path / "draft";
    std::ofstream out(draft, std::ios::binary);
    for (const auto& [key, data] : files_) {
      out << TarHeader(key, data.size()) << data
          << std::string((512 - data.size() % 512) % 512, '\0');
    }
    out << std::string(1024, '\0');
    out.close();
    if (!out) return absl::UnavailableError("cannot write the archive");
    fs::rename(draft, archive());
    return absl::OkStatus();
  }

  ScratchFolder folder_;
  std::map<std::string, std::string> files_;
  std::shared_ptr<BundleStore> store_ = std::make_shared<BundleStore>(archive());
};

INSTANTIATE_TEST_SUITE_P(Bundle, StoreConformance,
                         testing::Values([] { return std::make_unique<BundleHarness>(); }));

const partingest::testing::SinkUnderTest kTextFiles([] {
  const auto folder = std::make_shared<ScratchFolder>();
  partingest::testing::SinkStorage storage;
  storage.connect = [folder] { return std::make_shared<TextFileSink>(folder->path); };
  storage.drop_table = [folder](const std::string& table) {
    fs::remove(folder->path / (table + ".txt"));
  };
  return storage;
});

INSTANTIATE_TEST_SUITE_P(TextFile, SinkCommitConformance, testing::Values(kTextFiles));
INSTANTIATE_TEST_SUITE_P(TextFile, SinkConformance, testing::Values(kTextFiles));

TEST(CustomAdapters, ABundleThatIsCutShortIsAnErrorAndNotAShorterListing) {
  BundleHarness vendor;
  ASSERT_TRUE(vendor.Put("a", "first").ok());
  ASSERT_TRUE(vendor.Put("b", "second").ok());
  fs::resize_file(vendor.archive(), 1024);
  EXPECT_TRUE(absl::IsDataLoss(vendor.store()->List({}).status()));
}

// Lets a pipeline file say "bundle:ARCHIVE" and "text:FOLDER".
void RegisterCustomAdapters(partingest::Registry& registry) {
  registry.AddStore("bundle", [](const std::string& url, const partingest::AdapterOptions&) {
    return std::make_shared<BundleStore>(url.substr(url.find(':') + 1));
  });
  registry.AddSink("text", [](const partingest::SinkOptions& sink, const partingest::Registry&) {
    return std::make_shared<TextFileSink>(sink.url.substr(sink.url.find(':') + 1));
  });
}

TEST(CustomAdapters, APipelineLoadsABundleIntoATextFile) {
  BundleHarness vendor;
  const ScratchFolder warehouse;
  partingest::Registry registry;
  partingest::RegisterSqlite(registry);  // For the ledger.
  RegisterCustomAdapters(registry);

  const std::string settings = R"({
    "name": "deliveries",
    "source": {"layout": "{YYYY}-{MM}-{DD}/", "url": "bundle:)" +
                               vendor.archive().string() + R"("},
    "records": {"id": "id", "columns": [{"name": "status"}]},
    "sink": {"url": "text:)" + warehouse.path.string() +
                               R"("}
  })";
  const auto options = partingest::ParsePipelineFile(settings, warehouse.path);
  ASSERT_TRUE(options.ok()) << options.status();
  const auto pipeline = registry.OpenPipeline(*options);
  ASSERT_TRUE(pipeline.ok()) << pipeline.status();
  const partingest::DateRange days = {"2025-08-01", "2025-08-02"};

  ASSERT_TRUE(vendor.Put("2025-08-01/a.json", R"({"id": "e1", "status": "sent"})").ok());
  ASSERT_TRUE(vendor.Put("2025-08-02/a.json", R"({"id": "e2", "status": "sent"})").ok());
  EXPECT_EQ(pipeline->Backfill(days).value().objects_ingested, 2);

  // The next bundle corrects one file, and only that one is loaded.
  ASSERT_TRUE(vendor.Put("2025-08-02/a.json", R"({"id": "e2", "status": "bounced"})").ok());
  EXPECT_EQ(pipeline->Backfill(days).value().objects_ingested, 1);
  EXPECT_TRUE(Verify(*pipeline, days).value().ok());

  const text_file::Table table = text_file::Load(warehouse.path / "deliveries.txt").value();
  std::string rows;
  for (const text_file::Cells& row : table.rows)
    rows += row.at("_id") + "=" + row.at("status") + " ";
  EXPECT_EQ(rows, "e1=sent e2=bounced ");
}

}  // namespace
}  // namespace example
