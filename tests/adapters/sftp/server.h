#pragma once

#include <sys/types.h>

#include <string>

#include "partingest/options.h"
#include "support/temp_folder.h"

namespace partingest::testing {

// `rclone serve sftp` on loopback, over a temporary folder. One serves all tests of a program.
class SftpServer {
 public:
  // Null if it cannot start, which fails the test. Without rclone it fails only in CI.
  static const SftpServer* Get();

  SftpServer();
  ~SftpServer();

  const TempFolder& files() const { return files_; }
  std::string url(const std::string& folder) const;
  // The password, and a file of known hosts.
  AdapterOptions options() const;

 private:
  TempFolder files_;
  TempFolder own_;
  pid_t pid_ = 0;
  std::string port_;
  std::string log_;
};

}  // namespace partingest::testing
