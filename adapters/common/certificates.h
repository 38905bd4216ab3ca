#pragma once

// Which certificate authorities every adapter trusts. The ones compiled into libcurl are of the
// machine that built it, so each client is told the host's.

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace partingest::internal {

// Give a client each that is not empty.
struct Certificates {
  // Of PEM certificates: CURLOPT_CAINFO.
  std::string file;
  // Of certificates named by their hashes, or several with ':' between them: CURLOPT_CAPATH.
  std::string folder;
};

// SSL_CERT_FILE, else the system's bundle; and SSL_CERT_DIR. The system's files are looked for
// below `root`.
Certificates HostCertificates(const std::string& root = "");

// The permanent error, with its way out, if `message` is libcurl's or gRPC's for a certificate that
// is refused or for authorities that cannot be read. The SDKs keep no more than that text.
std::optional<absl::Status> CertificateFailure(std::string_view message,
                                               const Certificates& trusted = HostCertificates());

}  // namespace partingest::internal
