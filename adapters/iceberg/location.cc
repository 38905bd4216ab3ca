#include "location.h"

#include <utility>

#include "absl/strings/str_split.h"
#include "base/urls.h"
#include "fmt/format.h"

namespace partingest::iceberg {

namespace {

// A local one becomes a plain path. Nothing in these is percent-encoded.
std::string Plain(const std::string& uri) {
  const std::string scheme = SchemeOf(uri);
  if (scheme == "s3a" || scheme == "s3n") return "s3" + uri.substr(3);
  if (scheme != "file") return uri;
  return uri.substr(uri.substr(5).starts_with("///") ? 7 : 5);
}

}  // namespace

std::string KeyOf(const std::string& path, const std::string& location) {
  const std::string folder = AsFolder(Plain(location));
  const std::string plain = Plain(path);
  return plain.starts_with(folder) ? plain.substr(folder.size()) : path;
}

absl::StatusOr<SourceOptions> StoreAt(const std::string& location, AdapterOptions options,
                                      const Json& config) {
  SourceOptions store{.url = Plain(location), .options = std::move(options)};
  const auto take = [&](const std::string& theirs, const char* ours) {
    const std::string value = TextIn(config, theirs);
    if (!value.empty()) store.options.emplace(ours, value);
    return !value.empty();
  };
  const auto forget = [&](std::initializer_list<const char*> names) {
    for (const char* name : names) store.options.erase(name);
  };
  const std::string scheme = SchemeOf(store.url);
  if (scheme == "s3") {
    take("s3.endpoint", "endpoint");
    if (!take("client.region", "region")) take("s3.region", "region");
    if (take("s3.access-key-id", "vended_key_id")) {
      take("s3.secret-access-key", "vended_secret");
      take("s3.session-token", "vended_token");
      forget({"profile", "role_arn", "external_id", "role_session_name", "sts_endpoint"});
    }
  } else if (scheme == "gs") {
    take("gcs.service.host", "endpoint");
    if (take("gcs.oauth2.token", "vended_token")) forget({"credentials_file"});
  } else if (scheme == "abfss" || scheme == "abfs" || scheme == "wasbs") {
    // SCHEME://CONTAINER@ACCOUNT.dfs.core.windows.net/FOLDER
    const BucketUrl place = SplitBucketUrl(store.url, scheme).value_or(BucketUrl());
    const std::pair<std::string, std::string> names = absl::StrSplit(place.bucket, '@');
    const std::string account = names.second.substr(0, names.second.find('.'));
    store.url = fmt::format("az://{}/{}", names.first, place.root);
    for (const std::string& name :
         {"adls.sas-token." + names.second, "adls.sas-token." + account}) {
      if (!config.contains(name)) continue;
      forget({"account_key", "connection_string", "sas_token"});
      take(name, "sas_token");
    }
    if (!store.options.contains("connection_string")) store.options.emplace("account", account);
  } else if (scheme.empty() && !store.url.starts_with('/')) {
    return absl::FailedPreconditionError(
        fmt::format(R"(the Iceberg table's location "{}" is no URL or absolute path)", location));
  }
  return store;
}

}  // namespace partingest::iceberg
