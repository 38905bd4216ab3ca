#include "settings/urls.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "fmt/format.h"
#include "partingest/internal/percent_decode.h"
#include "partingest/internal/status.h"

namespace partingest {

std::string SchemeOf(std::string_view url) {
  const std::string_view scheme = url.substr(0, url.find(':'));
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '+' || c == '-' || c == '.';
  };
  if (scheme.size() == url.size() || !absl::ascii_isalpha(url.front()) ||
      !std::ranges::all_of(scheme, allowed)) {
    return "";
  }
  return absl::AsciiStrToLower(internal::ToAbsl(scheme));
}

std::string AnchorPath(std::string_view path, std::string_view folder) {
  if (path.empty() || folder.empty() || path.starts_with('/')) return std::string(path);
  while (path.starts_with("./")) path.remove_prefix(2);
  return fmt::format("{}{}{}", folder, folder.ends_with('/') ? "" : "/", path);
}

std::string AnchorUrl(std::string_view url, std::string_view folder) {
  const std::string scheme = SchemeOf(url);
  if (scheme.empty()) return AnchorPath(url, folder);
  std::string_view path = url.substr(scheme.size() + 1);
  if (scheme == "delta" && !SchemeOf(path).empty()) return "delta:" + AnchorUrl(path, folder);
  if (path.starts_with("//")) path.remove_prefix(2);
  if (path.empty() || path.starts_with('/')) return std::string(url);
  if (scheme == "file" && !url.substr(scheme.size()).starts_with("://localhost/")) {
    // A plain path, since the folder's name may hold a '%'.
    return AnchorPath(internal::PercentDecode(path), folder.empty() ? "." : folder);
  }
  if (scheme == "delta" || (scheme == "sqlite" && path != ":memory:")) {
    return fmt::format("{}:{}", scheme, AnchorPath(path, folder));
  }
  return std::string(url);
}

bool HoldsLedger(std::string_view sink_url) {
  const std::string scheme = SchemeOf(sink_url);
  return scheme == "sqlite" || scheme == "postgresql" || scheme == "postgres";
}

std::string DefaultLedgerUrl(std::string_view name) {
  // Two names that end up alike merely share the file: entries are scoped by the real name.
  std::string file(name);
  std::ranges::replace(file, '/', '_');
  return fmt::format("sqlite:{}.ledger.db", file);
}

std::string WithoutCredentials(std::string_view url) {
  const size_t slashes = url.find("://");
  if (slashes == std::string_view::npos) return std::string(url);
  std::string_view rest = url.substr(slashes + 3);
  rest = rest.substr(0, rest.find('?'));
  // A password may hold a '/' that nobody encoded, as secret keys often do.
  const std::string_view host = rest.substr(0, rest.find('/'));
  const bool open_password = host.find(':') != host.npos && host.find('@') == host.npos;
  rest.remove_prefix((open_password ? rest.find('@') : host.rfind('@')) + 1);
  return std::string(url.substr(0, slashes + 3)).append(rest);
}

}  // namespace partingest
