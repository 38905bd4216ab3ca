#include "common/certificates.h"

#include <array>
#include <filesystem>
#include <system_error>

#include "absl/strings/str_split.h"
#include "common/store_options.h"
#include "fmt/format.h"

namespace partingest::internal {
namespace {

// Debian, Ubuntu and Arch; Fedora, Red Hat and Amazon Linux; SUSE; Alpine and the BSDs.
constexpr std::array kSystemBundles = {
    "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};

std::string AnyCertificateIn(const std::string& folders) {
  for (const auto folder : absl::StrSplit(folders, ':')) {
    std::error_code error;
    for (std::filesystem::directory_iterator entry(std::string(folder), error), end;
         !error && entry != end; entry.increment(error)) {
      if (entry->path().extension() == ".0" && entry->is_regular_file(error)) return entry->path();
    }
  }
  return "";
}

}  // namespace

Certificates HostCertificates(const std::string& root) {
  Certificates found{.file = Variable("SSL_CERT_FILE"), .folder = Variable("SSL_CERT_DIR")};
  for (const char* bundle : kSystemBundles) {
    std::error_code error;
    if (found.file.empty() && std::filesystem::is_regular_file(root + bundle, error)) {
      found.file = root + bundle;
    }
  }
  if (!found.file.empty()) return found;
  // Given only a folder, libcurl still opens its own file, and fails where that is missing.
  const std::string folder = found.folder.empty() ? root + "/etc/ssl/certs" : found.folder;
  found.file = AnyCertificateIn(folder);
  if (!found.file.empty()) found.folder = folder;
  return found;
}

std::optional<absl::Status> CertificateFailure(std::string_view message,
                                               const Certificates& trusted) {
  const auto says = [&](std::string_view text) { return message.find(text) != message.npos; };
  const std::string places =
      trusted.file.empty()
          ? "libcurl's own file, as this system has none"
          : trusted.file + (trusted.folder.empty() ? "" : " and ") + trusted.folder;
  if (says("Problem with the SSL CA cert")) {
    return absl::UnauthenticatedError(
        fmt::format("cannot read the certificate authorities in {}; set SSL_CERT_FILE to a file of "
                    "PEM certificates ({})",
                    places, message));
  }
  if (says("SSL peer certificate or SSH remote key was not OK") ||
      says("CERTIFICATE_VERIFY_FAILED") || says("certificate verify failed")) {
    return absl::UnauthenticatedError(fmt::format(
        "the server's certificate is not trusted: it has expired, is for another host, or has no "
        "authority in {}; name a private one in SSL_CERT_FILE or SSL_CERT_DIR ({})",
        places, message));
  }
  return std::nullopt;
}

}  // namespace partingest::internal
