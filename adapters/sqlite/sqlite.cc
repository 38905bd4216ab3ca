#include "partingest/sqlite.h"

#include <filesystem>
#include <map>
#include <mutex>
#include <string_view>
#include <utility>

#include "adapters.h"
#include "base/status.h"

namespace partingest {
namespace {

absl::StatusOr<std::string> PathOfUrl(std::string_view url) {
  std::string_view path = url.substr(url.find(':') + 1);
  if (path.starts_with("///")) path.remove_prefix(2);
  // The URL stays out of the message: one with a host may hold a password too.
  if (path.empty() || path.starts_with("//") || path == ":memory:" ||
      path.find('\0') != std::string_view::npos) {
    return absl::InvalidArgumentError(
        "a SQLite URL names a file: write sqlite:PATH or sqlite:///ABSOLUTE/PATH");
  }
  return std::string(path);
}

// The files that one registry's adapters are using.
class OpenDatabases {
 public:
  absl::StatusOr<std::shared_ptr<sqlite::Database>> Get(std::string_view url) {
    PARTINGEST_ASSIGN_OR_RETURN(std::string path, PathOfUrl(url));
    auto database = std::make_shared<sqlite::Database>(std::move(path));
    const std::scoped_lock lock(mutex_);
    std::erase_if(by_path_, [](const auto& entry) { return entry.second.expired(); });
    auto& known = by_path_[std::filesystem::path(database->path()).lexically_normal()];
    if (auto shared = known.lock()) return shared;
    known = database;
    return database;
  }

 private:
  std::mutex mutex_;
  std::map<std::filesystem::path, std::weak_ptr<sqlite::Database>> by_path_;
};

}  // namespace

std::shared_ptr<Ledger> NewSqliteLedger(std::string path) {
  return sqlite::NewLedger(std::make_shared<sqlite::Database>(std::move(path)));
}

std::shared_ptr<Sink> NewSqliteSink(std::string path) {
  return sqlite::NewSink(std::make_shared<sqlite::Database>(std::move(path)));
}

SqliteLedgerAndSink NewSqliteLedgerAndSink(std::string path) {
  const auto database = std::make_shared<sqlite::Database>(std::move(path));
  return {sqlite::NewLedger(database), sqlite::NewSink(database)};
}

void RegisterSqlite(Registry& registry) {
  const auto databases = std::make_shared<OpenDatabases>();
  registry.SetSchemeRules("sqlite", {.target = SchemeRules::kPath, .holds_ledger = true});
  registry.AddLedger(
      "sqlite",
      [databases](const LedgerOptions& ledger) -> absl::StatusOr<std::shared_ptr<Ledger>> {
        PARTINGEST_ASSIGN_OR_RETURN(auto database, databases->Get(ledger.url));
        return sqlite::NewLedger(std::move(database));
      });
  registry.AddSink(
      "sqlite",
      [databases](const SinkOptions& sink,
                  const Registry& /*registry*/) -> absl::StatusOr<std::shared_ptr<Sink>> {
        if (!sink.options.empty()) {
          return absl::InvalidArgumentError("sink.options: SQLite takes none");
        }
        PARTINGEST_ASSIGN_OR_RETURN(auto database, databases->Get(sink.url));
        return sqlite::NewSink(std::move(database));
      });
}

}  // namespace partingest
