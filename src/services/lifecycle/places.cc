#include "services/lifecycle/places.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/urls.h"

namespace partingest::lifecycle {
namespace {

std::string OptionOrEmpty(const AdapterOptions& options, const std::string& name) {
  const auto found = options.find(name);
  return found == options.end() ? "" : found->second;
}

std::string_view AfterScheme(std::string_view url) { return url.substr(url.find(':') + 1); }

std::optional<Place> PlaceOfUrl(std::string_view url, const AdapterOptions& options) {
  constexpr std::array<std::pair<std::string_view, const char*>, 10> kProviders = {{
      {"s3", "s3"},
      {"s3a", "s3"},
      {"s3n", "s3"},
      {"gs", "gcs"},
      {"gcs", "gcs"},
      {"az", "azure"},
      {"abfs", "azure"},
      {"abfss", "azure"},
      {"wasb", "azure"},
      {"wasbs", "azure"},
  }};
  for (const auto& [scheme, provider] : kProviders) {
    std::optional<BucketUrl> split = SplitBucketUrl(url, scheme);
    if (!split) continue;
    Place place{provider, std::move(split->bucket), std::move(split->root),
                OptionOrEmpty(options, "account")};
    // CONTAINER@ACCOUNT.dfs.core.windows.net
    if (const size_t at = place.bucket.find('@'); at != std::string::npos) {
      place.account = place.bucket.substr(at + 1, place.bucket.find('.', at) - at - 1);
      place.bucket.resize(at);
    }
    return place;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Place> PlaceOfSource(const SourceOptions& source) {
  return PlaceOfUrl(source.url, source.options);
}

bool HasRemoteCatalog(const SinkOptions& sink) {
  return SchemeOf(sink.url) == "iceberg" && SchemeOf(AfterScheme(sink.url)).starts_with("http");
}

std::optional<Place> PlaceOfTable(const SinkOptions& sink) {
  const std::string format = SchemeOf(sink.url);
  if (format == "delta") return PlaceOfUrl(AfterScheme(sink.url), sink.options);
  if (format != "iceberg") return std::nullopt;
  const std::string location = OptionOrEmpty(sink.options, "location");
  if (!location.empty() || HasRemoteCatalog(sink)) return PlaceOfUrl(location, sink.options);
  std::optional<Place> place = PlaceOfUrl(OptionOrEmpty(sink.options, "warehouse"), sink.options);
  // The catalog changes a long or odd name, so take all folders that start like it.
  const auto odd = std::ranges::find_if(
      sink.table, [](unsigned char c) { return !absl::ascii_isalnum(c) && c != '_' && c != '-'; });
  const std::string folder = std::string(sink.table.begin(), odd).substr(0, 100);
  if (place) place->root += "default/" + folder + (folder == sink.table ? "/" : "");
  return place;
}

bool ShareRules(const Place& a, const Place& b) {
  if (a.provider != b.provider) return false;
  if (a.provider != "azure") return a.bucket == b.bucket;
  return a.account.empty() || b.account.empty() || a.account == b.account;
}

}  // namespace partingest::lifecycle
