#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "partingest/options.h"

namespace partingest::sftp {

// A store's URL and options. docs/stores.md describes them.
struct Settings {
  std::string user;
  std::string host;
  int port = 22;
  // Ends in '/'. It starts with "./" if it lies in the user's home folder.
  std::string root;
  // For messages: ends in '/', and holds no secret.
  std::string url;

  std::string password;
  std::string private_key;
  std::string private_key_file;
  std::string private_key_password;

  // Each as "SHA256:...". With none, `known_hosts_file` decides.
  std::vector<std::string> fingerprints;
  std::string known_hosts_file;
  bool any_host = false;

  int connections = 4;
  absl::Duration connect_timeout = absl::Seconds(10);
  absl::Duration stall_timeout = absl::Seconds(30);
  absl::Duration settle_time = absl::Seconds(1);
};

// No error repeats a value, because a misplaced one may be a secret.
absl::StatusOr<Settings> ParseSettings(std::string_view url, const AdapterOptions& options);

// The content of the file that an option names, or kInvalidArgument.
absl::StatusOr<std::string> ReadFileOfOption(std::string_view option, const std::string& path);

}  // namespace partingest::sftp
