#include "connection.h"

#include <algorithm>
#include <array>

#include "absl/cleanup/cleanup.h"
#include "base/status.h"
#include "fmt/format.h"
#include "host_key.h"

namespace partingest::sftp {
namespace {

constexpr size_t kLongestPath = 4096;
// libssh2 keeps requests for four times the caller's buffer under way.
constexpr size_t kReadAhead = 4;
constexpr size_t kMostBytesUnderWay = size_t{2} << 20;

Attributes AttributesOf(const LIBSSH2_SFTP_ATTRIBUTES& given) {
  if ((given.flags & LIBSSH2_SFTP_ATTR_PERMISSIONS) == 0) return {};
  const auto type = given.permissions & LIBSSH2_SFTP_S_IFMT;
  if (type == 0 || type == LIBSSH2_SFTP_S_IFLNK) return {};
  if (type == LIBSSH2_SFTP_S_IFDIR) return {.type = Attributes::kFolder};
  if (type != LIBSSH2_SFTP_S_IFREG) return {.type = Attributes::kOther};
  constexpr unsigned kNeeded = LIBSSH2_SFTP_ATTR_SIZE | LIBSSH2_SFTP_ATTR_ACMODTIME;
  if ((given.flags & kNeeded) != kNeeded) return {};
  return {Attributes::kFile, given.filesize, static_cast<int64_t>(given.mtime)};
}

}  // namespace

absl::StatusOr<std::unique_ptr<Connection>> Connection::Open(const Settings& settings,
                                                             std::string& host_key_kind) {
  PARTINGEST_ASSIGN_OR_RETURN(std::unique_ptr<Session> session,
                              StartTrustedSession(settings, host_key_kind));
  PARTINGEST_RETURN_IF_ERROR(session->LogIn(settings));
  LIBSSH2_SFTP* const sftp = libssh2_sftp_init(session->get());
  if (sftp == nullptr) {
    return absl::UnavailableError("the server did not start SFTP: " + session->LastError());
  }
  libssh2_session_set_timeout(session->get(), absl::ToInt64Milliseconds(settings.stall_timeout));
  return std::unique_ptr<Connection>(new Connection(std::move(session), sftp));
}

// It says goodbye, and waits for no answer.
Connection::~Connection() {
  libssh2_session_set_timeout(session_->get(), 1000);
  if (!broken_) libssh2_session_disconnect(session_->get(), "");
  session_->Cut();
  libssh2_sftp_shutdown(sftp_);
}

absl::StatusOr<Attributes> Connection::Stat(const std::string& path) {
  LIBSSH2_SFTP_ATTRIBUTES given{};
  const int error =
      libssh2_sftp_stat_ex(sftp_, path.data(), path.size(), LIBSSH2_SFTP_STAT, &given);
  if (error != 0) return Failure(error);
  const Attributes attributes = AttributesOf(given);
  if (attributes.type != Attributes::kUnsure) return attributes;
  return absl::UnknownError("the server does not give its type, size and modified time");
}

absl::StatusOr<std::string> Connection::RealPath(const std::string& path) {
  std::array<char, kLongestPath> real{};
  const int size = libssh2_sftp_symlink_ex(sftp_, path.data(), path.size(), real.data(),
                                           real.size(), LIBSSH2_SFTP_REALPATH);
  if (size < 0) return Failure(size);
  return std::string(real.data(), size);
}

absl::Status Connection::ReadFolder(
    const std::string& path,
    absl::FunctionRef<absl::Status(const std::string& name, const Attributes&)> visit) {
  const absl::StatusOr<LIBSSH2_SFTP_HANDLE*> opened = OpenHandle(path, LIBSSH2_SFTP_OPENDIR);
  if (absl::IsUnavailable(opened.status()) && !broken_) {
    // Some servers give no reason when the path is that of a file.
    PARTINGEST_ASSIGN_OR_RETURN(const Attributes found, Stat(path));
    if (found.type != Attributes::kFolder) return absl::NotFoundError("not a folder");
  }
  PARTINGEST_ASSIGN_OR_RETURN(LIBSSH2_SFTP_HANDLE* const folder, opened);
  const absl::Cleanup closer = [&] { Close(folder); };
  std::array<char, kLongestPath> name{};
  while (true) {
    LIBSSH2_SFTP_ATTRIBUTES given{};
    const int size = libssh2_sftp_readdir_ex(folder, name.data(), name.size(), nullptr, 0, &given);
    if (size < 0) return Failure(size);
    if (size == 0) return absl::OkStatus();
    PARTINGEST_RETURN_IF_ERROR(visit(std::string(name.data(), size), AttributesOf(given)));
  }
}

absl::StatusOr<Attributes> Connection::ReadFile(const std::string& path, uint64_t offset,
                                                std::span<char> out, size_t& done) {
  PARTINGEST_ASSIGN_OR_RETURN(LIBSSH2_SFTP_HANDLE* const file,
                              OpenHandle(path, LIBSSH2_SFTP_OPENFILE));
  const absl::Cleanup closer = [&] { Close(file); };
  libssh2_sftp_seek64(file, offset);
  while (done < out.size()) {
    // So that next to nothing beyond `out` is fetched.
    const size_t wanted = std::min(out.size() - done, kMostBytesUnderWay);
    const ssize_t size =
        libssh2_sftp_read(file, &out[done], (wanted + kReadAhead - 1) / kReadAhead);
    if (size < 0) return Failure(size);
    if (size == 0) break;
    done += size;
  }
  LIBSSH2_SFTP_ATTRIBUTES given{};
  if (const int error = libssh2_sftp_fstat_ex(file, &given, 0)) return Failure(error);
  const Attributes attributes = AttributesOf(given);
  if (attributes.type != Attributes::kUnsure) return attributes;
  return absl::UnknownError("the server does not give an open file's size and modified time");
}

absl::StatusOr<LIBSSH2_SFTP_HANDLE*> Connection::OpenHandle(const std::string& path, int type) {
  LIBSSH2_SFTP_HANDLE* const handle =
      libssh2_sftp_open_ex(sftp_, path.data(), path.size(), LIBSSH2_FXF_READ, 0, type);
  if (handle == nullptr) return Failure(libssh2_session_last_errno(session_->get()));
  return handle;
}

void Connection::Close(LIBSSH2_SFTP_HANDLE* handle) {
  if (const int error = libssh2_sftp_close_handle(handle)) Failure(error).IgnoreError();
}

absl::Status Connection::Failure(int64_t error) {
  const auto answer =
      error == LIBSSH2_ERROR_SFTP_PROTOCOL ? libssh2_sftp_last_error(sftp_) : LIBSSH2_FX_OK;
  switch (answer) {
    case LIBSSH2_FX_OK:
    case LIBSSH2_FX_NO_CONNECTION:
    case LIBSSH2_FX_CONNECTION_LOST:
      broken_ = true;
      session_->Cut();
      return absl::UnavailableError(error == LIBSSH2_ERROR_TIMEOUT
                                        ? "the server did not answer within stall_timeout"
                                        : "the connection broke: " + session_->LastError());
    case LIBSSH2_FX_NO_SUCH_FILE:
    case LIBSSH2_FX_NO_SUCH_PATH:
    case LIBSSH2_FX_NOT_A_DIRECTORY:
    case LIBSSH2_FX_LINK_LOOP:
      return absl::NotFoundError("no such file or folder");
    case LIBSSH2_FX_PERMISSION_DENIED:
      return absl::PermissionDeniedError("permission denied");
    case LIBSSH2_FX_FAILURE:  // What version 3 of the protocol says of any other trouble.
    case LIBSSH2_FX_LOCK_CONFLICT:
      return absl::UnavailableError("the server failed, and gave no reason");
    default:
      return absl::UnknownError(fmt::format("the server answered with SFTP status {}", answer));
  }
}

}  // namespace partingest::sftp
