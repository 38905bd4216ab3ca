#include "host_key.h"

#include <algorithm>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "fmt/format.h"

namespace partingest::sftp {
namespace {

// From the best. Each is the algorithms that sign with one kind of key.
std::vector<std::string> KindsOfHostKey() {
  return {"ssh-ed25519", "ecdsa-sha2-nistp256", "ecdsa-sha2-nistp384", "ecdsa-sha2-nistp521",
          "rsa-sha2-512,rsa-sha2-256,ssh-rsa"};
}

std::string FingerprintOf(const Session& session) {
  const char* const hash = libssh2_hostkey_hash(session.get(), LIBSSH2_HOSTKEY_HASH_SHA256);
  if (hash == nullptr) return "a key without a fingerprint";
  return "SHA256:" + absl::Base64Escape(absl::string_view(hash, 32)).substr(0, 43);
}

absl::StatusOr<std::string> ReadKnownHosts(const Settings& settings) {
  if (!settings.known_hosts_file.empty()) {
    return ReadFileOfOption("known_hosts_file", settings.known_hosts_file);
  }
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the library never changes the environment.
  const char* const home = std::getenv("HOME");
  if (home == nullptr) return "";
  return ReadFileOfOption("known_hosts_file", fmt::format("{}/.ssh/known_hosts", home))
      .value_or("");
}

enum class Verdict { kTrusted, kUnknown, kDiffers, kRevoked };

absl::StatusOr<Verdict> Judge(const Session& session, const Settings& settings) {
  if (settings.any_host) return Verdict::kTrusted;
  if (!settings.fingerprints.empty()) {
    const bool given = std::ranges::count(settings.fingerprints, FingerprintOf(session)) > 0;
    return given ? Verdict::kTrusted : Verdict::kDiffers;
  }
  PARTINGEST_ASSIGN_OR_RETURN(const std::string text, ReadKnownHosts(settings));
  size_t size = 0;
  const char* const key = libssh2_session_hostkey(session.get(), &size, nullptr);
  if (key == nullptr) return Verdict::kUnknown;
  LIBSSH2_KNOWNHOSTS* const hosts = libssh2_knownhost_init(session.get());
  if (hosts == nullptr) return absl::ResourceExhaustedError(session.LastError());
  const absl::Cleanup freer = [hosts] { libssh2_knownhost_free(hosts); };

  // By lines, because libssh2 gives up on a file at the first that it does not know.
  const std::string encoded = absl::Base64Escape(absl::string_view(key, size));
  const std::vector<std::string> lines = absl::StrSplit(text, absl::ByAnyChar("\r\n"));
  for (const std::string& line : lines) {
    if (absl::StrContains(line, "@revoked") && absl::StrContains(line, encoded)) {
      return Verdict::kRevoked;
    }
    if (line.starts_with('@')) continue;
    libssh2_knownhost_readline(hosts, line.c_str(), line.size(), LIBSSH2_KNOWNHOST_FILE_OPENSSH);
  }
  const int found = libssh2_knownhost_checkp(
      hosts, settings.host.c_str(), settings.port, key, size,
      LIBSSH2_KNOWNHOST_TYPE_PLAIN | LIBSSH2_KNOWNHOST_KEYENC_RAW, nullptr);
  if (found == LIBSSH2_KNOWNHOST_CHECK_MATCH) return Verdict::kTrusted;
  return found == LIBSSH2_KNOWNHOST_CHECK_MISMATCH ? Verdict::kDiffers : Verdict::kUnknown;
}

absl::Status Distrust(Verdict verdict, const Settings& settings,
                      const std::vector<std::string>& shown) {
  const std::string_view where = !settings.fingerprints.empty()      ? "host_fingerprint"
                                 : settings.known_hosts_file.empty() ? "~/.ssh/known_hosts"
                                                                     : "known_hosts_file";
  const std::string_view problem = verdict == Verdict::kUnknown   ? "is not in"
                                   : verdict == Verdict::kRevoked ? "is revoked in"
                                                                  : "differs from the one in";
  return absl::UnauthenticatedError(
      fmt::format("the server's host key {} {}. It showed {}. Have its owner confirm that, then "
                  R"(give it in the option "host_fingerprint")",
                  problem, where, absl::StrJoin(shown, ", ")));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Session>> StartTrustedSession(const Settings& settings,
                                                             std::string& kind) {
  std::vector<std::string> kinds = KindsOfHostKey();
  std::ranges::stable_partition(kinds, [&](const std::string& one) { return one == kind; });
  std::vector<std::string> shown;
  Verdict verdict = Verdict::kDiffers;
  while (verdict == Verdict::kDiffers && !kinds.empty()) {
    absl::StatusOr<std::unique_ptr<Session>> session =
        Session::Start(settings, absl::StrJoin(kinds, ","));
    if (absl::IsFailedPrecondition(session.status()) && !shown.empty()) break;
    PARTINGEST_RETURN_IF_ERROR(session.status());
    const char* const algorithm =
        libssh2_session_methods((*session)->get(), LIBSSH2_METHOD_HOSTKEY);
    const auto used = std::ranges::find_if(kinds, [&](const std::string& one) {
      return algorithm != nullptr && absl::StrContains(one, algorithm);
    });
    if (used == kinds.end()) return absl::UnknownError("the server showed no host key");
    PARTINGEST_ASSIGN_OR_RETURN(verdict, Judge(**session, settings));
    if (verdict == Verdict::kTrusted) {
      kind = *used;
      return session;
    }
    shown.push_back(fmt::format("{} ({})", FingerprintOf(**session), algorithm));
    kinds.erase(used);
    libssh2_session_disconnect((*session)->get(), "");
  }
  return Distrust(verdict, settings, shown);
}

}  // namespace partingest::sftp
