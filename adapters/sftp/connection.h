#pragma once

#include <libssh2_sftp.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "session.h"
#include "settings.h"

namespace partingest::sftp {

struct Attributes {
  // kUnsure is a link, or an entry that came without all its attributes.
  enum Type { kFile, kFolder, kOther, kUnsure };

  Type type = kUnsure;
  uint64_t size = 0;
  // In seconds since 1970.
  int64_t modified = 0;
};

// The SFTP requests that the store makes, on one login. For one thread at a time. Errors have the
// codes of errors.h and give only the reason, not the path.
class Connection {
 public:
  // See StartTrustedSession for `host_key_kind`.
  static absl::StatusOr<std::unique_ptr<Connection>> Open(const Settings& settings,
                                                          std::string& host_key_kind);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  // Follows links, so the type is never kUnsure.
  absl::StatusOr<Attributes> Stat(const std::string& path);

  // Absolute, and without links.
  absl::StatusOr<std::string> RealPath(const std::string& path);

  // `visit` may make requests of its own.
  absl::Status ReadFolder(
      const std::string& path,
      absl::FunctionRef<absl::Status(const std::string& name, const Attributes&)> visit);

  // Reads until `out` is full or the file ends, and returns the file's attributes from after that.
  // `done` counts the bytes, even on an error.
  absl::StatusOr<Attributes> ReadFile(const std::string& path, uint64_t offset, std::span<char> out,
                                      size_t& done);

  // After a failure that was not the server's answer, it takes no more requests.
  bool broken() const { return broken_; }

 private:
  Connection(std::unique_ptr<Session> session, LIBSSH2_SFTP* sftp)
      : session_(std::move(session)), sftp_(sftp) {}

  absl::StatusOr<LIBSSH2_SFTP_HANDLE*> OpenHandle(const std::string& path, int type);
  void Close(LIBSSH2_SFTP_HANDLE* handle);
  absl::Status Failure(int64_t error);

  std::unique_ptr<Session> session_;
  LIBSSH2_SFTP* sftp_;
  bool broken_ = false;
};

}  // namespace partingest::sftp
