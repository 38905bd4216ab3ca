#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "catalog.h"
#include "common/store_options.h"
#include "fmt/format.h"
#include "partingest/retries.h"
#include "rest_client.h"
#include "table_store.h"

namespace partingest::iceberg {

namespace {

using Answer = RestClient::Answer;

class RestCatalog final : public Catalog {
 public:
  struct Names {
    std::vector<std::string> levels;
    std::string table;
    std::string warehouse;
    // Of a new table, if the catalog is not to choose.
    std::string location;
  };

  RestCatalog(Names names, std::unique_ptr<RestClient> client, CatalogOptions options)
      : names_(std::move(names)),
        url_(std::move(options.url)),
        client_(std::move(client)),
        place_(std::make_shared<TableStore>(options.registry, std::move(options.options),
                                            [this] { return Renew(); })),
        store_(WithRetries(place_, {}, std::move(options.clock))) {}

  ObjectStore& store() override { return *store_; }

  absl::StatusOr<MetadataPtr> Load() override {
    PARTINGEST_RETURN_IF_ERROR(Configure());
    PARTINGEST_ASSIGN_OR_RETURN(Answer answer, Fetch(etag_));
    if (answer.status == 304 && !etag_.empty()) return newest_;
    etag_.clear();
    if (answer.status == 404) return nullptr;
    PARTINGEST_RETURN_IF_ERROR(answer.error);
    const std::string location = TextIn(Member(answer.body, "metadata"), "location");
    if (location.empty())
      return absl::UnavailableError("the Iceberg catalog's answer holds no table");
    const Json config = StorageConfig(answer.body);
    if (TextIn(config, "s3.remote-signing-enabled") == "true" &&
        !config.contains("s3.access-key-id")) {
      return absl::UnimplementedError(
          "the Iceberg catalog asks for remote signing, which partingest does not support; have it "
          "vend credentials");
    }
    PARTINGEST_RETURN_IF_ERROR(place_->MoveTo(location, config));
    table_token_ = TextIn(Member(answer.body, "config"), "token");
    etag_ = answer.etag;
    const std::string file = TextIn(answer.body, "metadata-location");
    if (!newest_ || file.empty() || file != newest_->file()) {
      newest_ = std::make_shared<const Metadata>(file, std::move(answer.body["metadata"]));
    }
    return newest_;
  }

  absl::StatusOr<bool> TryCreate(Json request) override {
    request["name"] = names_.table;
    request["stage-create"] = false;
    request["properties"]["format-version"] = "2";
    if (!names_.location.empty()) request["location"] = names_.location;
    const RestClient::Request create{"create the table", TablesUrl(), std::move(request)};
    PARTINGEST_ASSIGN_OR_RETURN(Answer answer, client_->Send(create));
    if (answer.status == 404) {
      const Json space = {{"namespace", names_.levels}, {"properties", Json::object()}};
      PARTINGEST_ASSIGN_OR_RETURN(answer,
                                  client_->Send({"create the namespace", namespaces_url_, space}));
      if (answer.status != 409) PARTINGEST_RETURN_IF_ERROR(answer.error);
      PARTINGEST_ASSIGN_OR_RETURN(answer, client_->Send(create));
    }
    if (answer.status == 409) {
      // A view of that name gives the same answer.
      PARTINGEST_ASSIGN_OR_RETURN(const MetadataPtr rival, Load());
      if (rival) return false;
    }
    PARTINGEST_RETURN_IF_ERROR(answer.error);
    return true;
  }

  absl::StatusOr<bool> TryCommit(const Metadata& base, const Json& updates) override {
    RestClient::Request commit{
        .purpose = "commit",
        .url = TableUrl(),
        .body = {{"identifier", {{"namespace", names_.levels}, {"name", names_.table}}},
                 {"requirements", Requirements(base)},
                 {"updates", updates}},
        .token = table_token_};
    PARTINGEST_ASSIGN_OR_RETURN(Answer answer, client_->Send(commit));
    if (absl::IsUnauthenticated(answer.error) && !commit.token.empty() && !answer.was_repeated) {
      etag_.clear();
      PARTINGEST_RETURN_IF_ERROR(Load().status());
      commit.token = table_token_;
      PARTINGEST_ASSIGN_OR_RETURN(answer, client_->Send(commit));
    }
    if (answer.ok()) return true;
    // The conflict may be with the first attempt.
    if (answer.was_repeated) return absl::UnavailableError(answer.error.message());
    if (answer.status == 409 || answer.status == 404) return false;
    if (answer.status == 400) {
      // So Iceberg refuses a sequence number that a commit to another branch has taken.
      const int64_t sequence = IntegerIn(base.json(), "last-sequence-number");
      PARTINGEST_ASSIGN_OR_RETURN(const MetadataPtr now, Load());
      if (now && IntegerIn(now->json(), "last-sequence-number") > sequence) return false;
    }
    return answer.error;
  }

 private:
  absl::Status Configure() {
    if (!namespaces_url_.empty()) return absl::OkStatus();
    const std::string query =
        names_.warehouse.empty() ? "" : "?warehouse=" + PercentEncode(names_.warehouse);
    PARTINGEST_ASSIGN_OR_RETURN(
        const Answer answer,
        client_->Send({"read the Iceberg catalog's settings", url_ + "/v1/config" + query}));
    if (answer.status == 404 || answer.status == 400 || (answer.ok() && !answer.body.is_object())) {
      return absl::InvalidArgumentError(
          fmt::format("{}; check sink.url, which ends before /v1, and sink.options.warehouse",
                      answer.ok() ? "the Iceberg catalog's answer is not JSON"
                                  : internal::Message(answer.error)));
    }
    PARTINGEST_RETURN_IF_ERROR(answer.error);
    for (const char* part : {"defaults", "overrides"})
      Overlay(Member(answer.body, part), settings_);
    const std::string prefix = TextIn(settings_, "prefix");
    namespaces_url_ = fmt::format("{}/v1/{}namespaces", url_, prefix.empty() ? "" : prefix + '/');
    return absl::OkStatus();
  }

  static void Overlay(const Json& settings, Json& all) {
    if (settings.is_object()) all.update(settings);
  }

  std::string TablesUrl() const {
    return fmt::format("{}/{}/tables", namespaces_url_,
                       PercentEncode(absl::StrJoin(names_.levels, "\x1f")));
  }
  std::string TableUrl() const { return TablesUrl() + '/' + PercentEncode(names_.table); }

  absl::StatusOr<Answer> Fetch(const std::string& etag) const {
    Headers headers = {{"X-Iceberg-Access-Delegation", "vended-credentials"}};
    if (!etag.empty()) headers["If-None-Match"] = etag;
    return client_->Send({"load the table", TableUrl(), nullptr, std::move(headers)});
  }

  // From the least to the most specific: the catalog's, the table's, and those of the longest
  // prefix of its location.
  Json StorageConfig(const Json& table) const {
    Json config = settings_;
    Overlay(Member(table, "config"), config);
    const std::string folder = TextIn(Member(table, "metadata"), "location") + '/';
    std::map<std::string, const Json*> by_prefix;
    for (const Json& given : Member(table, "storage-credentials")) {
      if (folder.starts_with(TextIn(given, "prefix"))) by_prefix[TextIn(given, "prefix")] = &given;
    }
    if (!by_prefix.empty()) Overlay(Member(*by_prefix.rbegin()->second, "config"), config);
    return config;
  }

  // From any thread.
  absl::StatusOr<Json> Renew() const {
    PARTINGEST_ASSIGN_OR_RETURN(const Answer answer, Fetch(""));
    // The store's callers would take kNotFound for news of a file.
    if (!answer.ok()) return absl::UnauthenticatedError(answer.error.message());
    return StorageConfig(answer.body);
  }

  const Names names_;
  const std::string url_;
  const std::unique_ptr<RestClient> client_;
  const std::shared_ptr<TableStore> place_;
  const std::shared_ptr<ObjectStore> store_;

  // Set once, by Configure.
  Json settings_ = Json::object();
  std::string namespaces_url_;

  MetadataPtr newest_;
  std::string etag_;
  std::string table_token_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Catalog>> NewRestCatalog(CatalogOptions options) {
  while (options.url.ends_with('/')) options.url.pop_back();
  if (!internal::IsPlainHttpUrl(options.url)) {
    return absl::InvalidArgumentError(
        "sink.url: a catalog's URL has no credentials, query or spaces");
  }
  RestCatalog::Names names{.levels = absl::StrSplit(options.table, '.'),
                           .warehouse = TakeOption(options.options, "warehouse"),
                           .location = TakeOption(options.options, "location")};
  if (names.levels.size() < 2 || std::ranges::count(names.levels, "") > 0) {
    return absl::InvalidArgumentError(fmt::format(
        R"(sink.table: a REST catalog needs NAMESPACE.TABLE, and not "{}")", options.table));
  }
  names.table = names.levels.back();
  names.levels.pop_back();
  PARTINGEST_ASSIGN_OR_RETURN(auto client, RestClient::Create(options));
  return std::make_unique<RestCatalog>(std::move(names), std::move(client), std::move(options));
}

}  // namespace partingest::iceberg
