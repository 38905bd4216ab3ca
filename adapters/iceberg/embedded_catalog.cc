#include <filesystem>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "base/file_url.h"
#include "base/stable_hash.h"
#include "base/status.h"
#include "base/urls.h"
#include "catalog.h"
#include "fmt/format.h"
#include "lake/definition.h"
#include "lake/store_io.h"
#include "location.h"
#include "partingest/retries.h"
#include "sqlite/connection.h"
#include "table_store.h"

namespace partingest::iceberg {

namespace {

namespace fs = std::filesystem;

// As Iceberg's JDBC catalog has them.
constexpr const char* kCatalogTables = R"sql(
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS iceberg_tables (
  catalog_name VARCHAR(255) NOT NULL, table_namespace VARCHAR(255) NOT NULL,
  table_name VARCHAR(255) NOT NULL, metadata_location VARCHAR(1000),
  previous_metadata_location VARCHAR(1000),
  PRIMARY KEY (catalog_name, table_namespace, table_name));
CREATE TABLE IF NOT EXISTS iceberg_namespace_properties (
  catalog_name VARCHAR(255) NOT NULL, namespace VARCHAR(255) NOT NULL,
  property_key VARCHAR(255), property_value VARCHAR(1000),
  PRIMARY KEY (catalog_name, namespace, property_key));
INSERT OR IGNORE INTO iceberg_namespace_properties VALUES ('partingest', 'default', 'exists', 'true');
COMMIT;)sql";
constexpr const char* kIsTheTable =
    "catalog_name = 'partingest' AND table_namespace = 'default' AND table_name = ?1";

// The table's name where that is safe in any path.
std::string FolderName(const std::string& table) {
  std::string name = table.substr(0, 100);
  for (char& c : name) {
    if (!absl::ascii_isalnum(c) && c != '-') c = '_';
  }
  return name == table ? name : name + '-' + internal::StableHashText(table);
}

// Of a file "NUMBER-UUID.metadata.json", else 0.
int64_t NumberOfFile(const std::string& path) {
  const std::string name = path.substr(path.rfind('/') + 1);
  int64_t number = 0;
  return name.ends_with(".metadata.json") &&
                 absl::SimpleAtoi(name.substr(0, name.find('-')), &number)
             ? number
             : 0;
}

// A SQLite file that points at each table's metadata file. To commit is to write the next such file
// and swap the pointer.
class EmbeddedCatalog final : public Catalog {
 public:
  EmbeddedCatalog(fs::path folder, std::string warehouse, CatalogOptions options)
      : folder_(std::move(folder)),
        warehouse_(std::move(warehouse)),
        table_(std::move(options.table)),
        clock_(std::move(options.clock)),
        place_(std::make_shared<TableStore>(options.registry, std::move(options.options), nullptr)),
        store_(WithRetries(place_, {}, clock_)) {}

  ObjectStore& store() override { return *store_; }

  absl::StatusOr<MetadataPtr> Load() override {
    PARTINGEST_ASSIGN_OR_RETURN(const std::string file, ReadPointer());
    if (file.empty()) return nullptr;
    if (newest_ && newest_->file() == file) return newest_;
    const std::string location = file.substr(0, file.rfind("/metadata/"));
    // A copy of the folder would write to the original's files, and vacuum them.
    if (KeyOf(location, Warehouse()) == location) {
      return lake::Refusal(
          fmt::format("the Iceberg table lies in {}, outside the warehouse {}. Iceberg's paths are "
                      "absolute, so move "
                      "the folder back, or set sink.options.warehouse to where the tables are",
                      location, Warehouse()));
    }
    PARTINGEST_RETURN_IF_ERROR(place_->MoveTo(location, nullptr));
    PARTINGEST_ASSIGN_OR_RETURN(const ObjectInfo object,
                                lake::StatNamed(*store_, KeyOf(file, location)));
    PARTINGEST_ASSIGN_OR_RETURN(const std::string text, lake::ReadWhole(*store_, object));
    Json json = Json::parse(text, nullptr, /*allow_exceptions=*/false);
    if (!json.is_object())
      return absl::DataLossError(fmt::format("{} of the Iceberg table is not plain JSON", file));
    if (KeyOf(file, TextIn(json, "location")) != object.key) {
      return lake::Refusal(
          "the Iceberg table keeps its metadata outside its location, which partingest does not "
          "support");
    }
    return newest_ = std::make_shared<const Metadata>(file, std::move(json));
  }

  absl::StatusOr<bool> TryCreate(Json request) override {
    std::error_code error;
    fs::create_directories(folder_, error);
    if (error)
      return lake::Refusal(
          fmt::format("sink.url: make the folder {}: {}", folder_.string(), error.message()));
    const std::string location = fmt::format("{}/default/{}", Warehouse(), FolderName(table_));
    PARTINGEST_RETURN_IF_ERROR(place_->MoveTo(location, nullptr));
    // Vacuum would take that table's files for the new one's leftovers.
    bool is_taken = false;
    PARTINGEST_RETURN_IF_ERROR(
        lake::ListPages(*store_, {.prefix = "metadata/"}, [&](const ListPage& page) {
          for (const ObjectInfo& object : page.objects) is_taken |= NumberOfFile(object.key) > 0;
          return absl::OkStatus();
        }));
    if (is_taken) {
      PARTINGEST_ASSIGN_OR_RETURN(const std::string rival, ReadPointer());
      if (!rival.empty()) return false;
      return lake::Refusal(
          fmt::format("{} holds an Iceberg table that catalog.db lacks; register it there, empty "
                      "the folder, or name "
                      "another sink.table",
                      location));
    }
    PARTINGEST_RETURN_IF_ERROR(Connect(SQLITE_OPEN_CREATE));
    if (const absl::Status made = connection_->Execute(kCatalogTables); !made.ok()) {
      connection_.reset();
      return made;
    }
    return Swap(
        Created(request, location, clock_->Now()), 0, "",
        "INSERT OR IGNORE INTO iceberg_tables (catalog_name, table_namespace, table_name, "
        "metadata_location, "
        "previous_metadata_location) VALUES ('partingest', 'default', ?1, ?2, nullif(?3, ''))");
  }

  absl::StatusOr<bool> TryCommit(const Metadata& base, const Json& updates) override {
    PARTINGEST_ASSIGN_OR_RETURN(
        const bool landed,
        Swap(
            Updated(base, updates, clock_->Now()), NumberOfFile(base.file()) + 1, base.file(),
            fmt::format(
                "UPDATE iceberg_tables SET metadata_location = ?2, previous_metadata_location = ?3 "
                "WHERE {} AND metadata_location = ?3",
                kIsTheTable)));
    if (landed &&
        TextIn(base.properties(), "write.metadata.delete-after-commit.enabled") == "true") {
      // The oldest in the log has left it, unless the log could still grow.
      const Json& log = Member(base.json(), "metadata-log");
      if (!log.empty() && log.size() >= Member(newest_->json(), "metadata-log").size()) {
        const std::string oldest = TextIn(log.front(), "metadata-file");
        const std::string key = KeyOf(oldest, TextIn(base.json(), "location"));
        if (key != oldest) store_->Delete(key).IgnoreError();
      }
    }
    return landed;
  }

 private:
  std::string Warehouse() const {
    if (!SchemeOf(warehouse_).empty()) return warehouse_;
    std::error_code error;
    std::string path =
        fs::weakly_canonical(fs::absolute(folder_ / warehouse_, error), error).string();
    if (path.ends_with('/')) path.pop_back();
    return "file://" + path;
  }

  absl::Status Connect(int flags) {
    if (connection_) return absl::OkStatus();
    PARTINGEST_ASSIGN_OR_RETURN(
        auto connection,
        sqlite::Connection::Open((folder_ / "catalog.db").string(), SQLITE_OPEN_READWRITE | flags));
    // It keeps the journal mode that other clients expect, in which only this makes a commit
    // durable.
    PARTINGEST_RETURN_IF_ERROR(connection->Execute("PRAGMA synchronous = EXTRA"));
    connection_ = std::move(connection);
    return absl::OkStatus();
  }

  // Empty if there is no such table.
  absl::StatusOr<std::string> ReadPointer() {
    std::error_code error;
    if (!fs::exists(folder_ / "catalog.db", error) && !error) {
      connection_.reset();
      return "";
    }
    PARTINGEST_RETURN_IF_ERROR(Connect(0));
    bool is_catalog = false;
    PARTINGEST_RETURN_IF_ERROR(
        sqlite::Statement(*connection_, "SELECT 1 FROM sqlite_master WHERE name = 'iceberg_tables'")
            .ForEach([&] { is_catalog = true; }));
    std::string file;
    if (!is_catalog) return file;
    sqlite::Statement pointer(
        *connection_,
        fmt::format("SELECT metadata_location FROM iceberg_tables WHERE {}", kIsTheTable), table_);
    PARTINGEST_RETURN_IF_ERROR(pointer.ForEach([&] { file = pointer.String(0); }));
    return file;
  }

  // `sql` takes the table's name, the new file and `before`.
  absl::StatusOr<bool> Swap(Json json, int64_t number, const std::string& before,
                            const std::string& sql) {
    const std::string key =
        fmt::format("metadata/{:05}-{}.metadata.json", number, lake::RandomUuid());
    const std::string file = AsFolder(TextIn(json, "location")) + key;
    PARTINGEST_RETURN_IF_ERROR(lake::PutNew(*store_, key, Dump(json)));
    PARTINGEST_RETURN_IF_ERROR(Connect(0));
    PARTINGEST_RETURN_IF_ERROR(connection_->Run(sql, table_, file, before));
    if (sqlite3_changes(connection_->handle()) == 0) {
      store_->Delete(key).IgnoreError();
      return false;
    }
    newest_ = std::make_shared<const Metadata>(file, std::move(json));
    return true;
  }

  const fs::path folder_;
  // A URL, or a path from `folder_`.
  const std::string warehouse_;
  const std::string table_;
  const std::shared_ptr<Clock> clock_;
  const std::shared_ptr<TableStore> place_;
  const std::shared_ptr<ObjectStore> store_;
  std::unique_ptr<sqlite::Connection> connection_;
  MetadataPtr newest_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Catalog>> NewEmbeddedCatalog(CatalogOptions options) {
  if (options.url.starts_with("///")) options.url.erase(0, 2);
  PARTINGEST_ASSIGN_OR_RETURN(const std::string folder,
                              internal::PathOfUrl(options.url, "sink.url"));
  if (folder.empty() || folder.starts_with("//") || folder.find("://") != folder.npos) {
    return absl::InvalidArgumentError(
        "sink.url: want iceberg:PATH, a local folder for the catalog, or iceberg:https://... for a "
        "REST catalog. "
        "To keep the tables in a bucket, give its URL in sink.options.warehouse");
  }
  std::string warehouse = TakeOption(options.options, "warehouse");
  while (warehouse.size() > 1 && warehouse.ends_with('/')) warehouse.pop_back();
  if (SchemeOf(warehouse) == "az") {
    return absl::InvalidArgumentError(
        "sink.options.warehouse: other engines need the form "
        "abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/FOLDER");
  }
  // This finds a wrong option before the first run.
  PARTINGEST_RETURN_IF_ERROR(TableStore(options.registry, options.options, nullptr)
                                 .MoveTo(SchemeOf(warehouse).empty() ? "/" : warehouse, nullptr));
  return std::make_unique<EmbeddedCatalog>(folder, std::move(warehouse), std::move(options));
}

}  // namespace partingest::iceberg
