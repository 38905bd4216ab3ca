#include "settings.h"

#include <cerrno>
#include <fstream>
#include <optional>
#include <sstream>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/percent_decode.h"
#include "base/status.h"
#include "base/urls.h"
#include "common/store_options.h"
#include "fmt/format.h"

namespace partingest::sftp {
namespace {

constexpr internal::StoreSettings kOptions("SFTP");

absl::Status ParseUrl(std::string_view url, Settings& settings) {
  const absl::Status bad = absl::InvalidArgumentError(
      "an SFTP URL has the form sftp://user@host/folder/ or sftp://user@host:port/~/folder/; a "
      R"(password goes in the option "password")");
  const std::optional<BucketUrl> place = SplitBucketUrl(url, "sftp");
  if (!place || url.find('\0') != url.npos) return bad;
  const size_t at = place->bucket.rfind('@');
  if (at == 0 || at == std::string::npos || place->bucket.find(':') < at) return bad;
  settings.user = internal::PercentDecode(place->bucket.substr(0, at));

  std::string host = absl::AsciiStrToLower(place->bucket.substr(at + 1));
  if (const size_t colon = host.rfind(':'); colon != host.npos && !host.ends_with(']')) {
    if (!absl::SimpleAtoi(host.substr(colon + 1), &settings.port)) return bad;
    host.resize(colon);
  }
  const bool ipv6 = host.starts_with('[') && host.ends_with(']');
  settings.host = ipv6 ? host.substr(1, host.size() - 2) : host;
  if (settings.host.empty() || !internal::IsName(settings.host, ipv6 ? ":." : "-._") ||
      settings.port < 1 || settings.port > 65535) {
    return bad;
  }
  settings.root = place->root.starts_with("~/") ? "." + place->root.substr(1) : "/" + place->root;
  settings.url = fmt::format("sftp://{}/{}", place->bucket, place->root);
  return absl::OkStatus();
}

absl::Status ParseFingerprints(const std::string& text, Settings& settings) {
  if (!text.empty() && !settings.known_hosts_file.empty()) {
    return kOptions.Bad("host_fingerprint", "cannot go with known_hosts_file");
  }
  settings.any_host = text == "any";
  if (settings.any_host) return absl::OkStatus();
  settings.fingerprints = absl::StrSplit(text, absl::ByAnyChar(", "), absl::SkipEmpty());
  for (std::string& fingerprint : settings.fingerprints) {
    if (fingerprint.ends_with('=')) fingerprint.pop_back();
    if (!fingerprint.starts_with("SHA256:") || fingerprint.size() != 50) {
      return kOptions.Bad("host_fingerprint",
                          R"(want "SHA256:" and 43 characters, as ssh-keygen -l prints it)");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Settings> ParseSettings(std::string_view url, const AdapterOptions& options) {
  Settings settings;
  PARTINGEST_RETURN_IF_ERROR(ParseUrl(url, settings));
  std::string connections = std::to_string(settings.connections);
  std::string fingerprints;
  PARTINGEST_RETURN_IF_ERROR(
      kOptions.Parse(options, {
                                  {"connect_timeout", &settings.connect_timeout},
                                  {"connections", &connections},
                                  {"host_fingerprint", &fingerprints},
                                  {"known_hosts_file", &settings.known_hosts_file},
                                  {"password", &settings.password},
                                  {"private_key", &settings.private_key},
                                  {"private_key_file", &settings.private_key_file},
                                  {"private_key_password", &settings.private_key_password},
                                  {"settle_time", &settings.settle_time},
                                  {"stall_timeout", &settings.stall_timeout},
                              }));
  PARTINGEST_RETURN_IF_ERROR(ParseFingerprints(fingerprints, settings));
  PARTINGEST_RETURN_IF_ERROR(kOptions.CheckTimeout("connect_timeout", settings.connect_timeout));
  PARTINGEST_RETURN_IF_ERROR(kOptions.CheckTimeout("stall_timeout", settings.stall_timeout));
  if (settings.settle_time < absl::Seconds(1) || settings.settle_time > absl::Minutes(1)) {
    return kOptions.Bad("settle_time", "want between 1s and 1m");
  }
  if (!absl::SimpleAtoi(connections, &settings.connections) || settings.connections < 1 ||
      settings.connections > 64) {
    return kOptions.Bad("connections", "want a number from 1 to 64");
  }
  if (!settings.private_key.empty() && !settings.private_key_file.empty()) {
    return kOptions.Bad("private_key", "cannot go with private_key_file");
  }
  if (settings.password.empty() && settings.private_key.empty() &&
      settings.private_key_file.empty()) {
    return kOptions.Bad("password", "give this, private_key_file or private_key");
  }
  return settings;
}

absl::StatusOr<std::string> ReadFileOfOption(std::string_view option, const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) {
    return kOptions.Bad(option, "cannot read the file: " + std::generic_category().message(errno));
  }
  std::ostringstream text;
  text << file.rdbuf();
  return std::move(text).str();
}

}  // namespace partingest::sftp
