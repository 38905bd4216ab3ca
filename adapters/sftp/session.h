#pragma once

#include <libssh2.h>

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "settings.h"

namespace partingest::sftp {

// An SSH session and its socket. Calls on it block. For one thread at a time.
class Session {
 public:
  // Connects and exchanges keys, taking only a host key of these `algorithms`. kFailedPrecondition
  // if the two sides have no algorithms in common.
  static absl::StatusOr<std::unique_ptr<Session>> Start(const Settings& settings,
                                                        const std::string& algorithms);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  // Only after the host key has been checked, since this sends the password.
  absl::Status LogIn(const Settings& settings);

  // Makes every later call fail at once.
  void Cut() const;

  LIBSSH2_SESSION* get() const { return session_; }
  // libssh2's words for the last failure.
  std::string LastError() const;

 private:
  explicit Session(int socket) : socket_(socket) {}

  absl::Status OfferKey(const Settings& settings);
  void OfferPassword(const Settings& settings, std::string_view methods);

  int socket_;
  LIBSSH2_SESSION* session_ = nullptr;
};

}  // namespace partingest::sftp
