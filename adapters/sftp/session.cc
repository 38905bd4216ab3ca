#include "session.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "base/status.h"
#include "fmt/format.h"

namespace partingest::sftp {
namespace {

// Returns 0, or an errno value.
int ConnectWithin(int socket, const addrinfo& address, absl::Duration timeout) {
  if (connect(socket, address.ai_addr, address.ai_addrlen) == 0) return 0;
  if (errno != EINPROGRESS) return errno;
  pollfd wait{.fd = socket, .events = POLLOUT};
  const int ready = poll(&wait, 1, static_cast<int>(absl::ToInt64Milliseconds(timeout)));
  if (ready <= 0) return ready == 0 ? ETIMEDOUT : errno;
  int error = 0;
  socklen_t size = sizeof error;
  return getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &size) == 0 ? error : errno;
}

absl::StatusOr<int> OpenSocket(const Settings& settings) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* addresses = nullptr;
  const std::string port = std::to_string(settings.port);
  if (const int error = getaddrinfo(settings.host.c_str(), port.c_str(), &hints, &addresses)) {
    return absl::UnavailableError(fmt::format("cannot find the host: {}", gai_strerror(error)));
  }
  const absl::Cleanup freer = [addresses] { freeaddrinfo(addresses); };
  int error = 0;
  for (const addrinfo* address = addresses; address != nullptr; address = address->ai_next) {
    const int opened = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    error = opened < 0 ? errno : ConnectWithin(opened, *address, settings.connect_timeout);
    if (error == 0) {
      const int on = 1;
      setsockopt(opened, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
      return opened;
    }
    if (opened >= 0) close(opened);
  }
  return absl::UnavailableError("cannot connect: " + std::generic_category().message(error));
}

// Answers the hidden prompts of a keyboard-interactive login. libssh2 frees the answers.
void AnswerWithPassword(const char* /*name*/, int /*name_size*/, const char* /*instruction*/,
                        int /*instruction_size*/, int count,
                        const LIBSSH2_USERAUTH_KBDINT_PROMPT* prompts,
                        LIBSSH2_USERAUTH_KBDINT_RESPONSE* answers, void** context) {
  const auto& password = *static_cast<const std::string*>(*context);
  for (int i = 0; i < count; ++i) {
    answers[i].text = strdup(prompts[i].echo != 0 ? "" : password.c_str());
    answers[i].length = answers[i].text == nullptr ? 0 : std::strlen(answers[i].text);
  }
}

// Whether a login failed on the way, and not by the server's verdict.
bool IsBrokenLink(int error) {
  return error == LIBSSH2_ERROR_TIMEOUT || error == LIBSSH2_ERROR_SOCKET_TIMEOUT ||
         error == LIBSSH2_ERROR_SOCKET_SEND || error == LIBSSH2_ERROR_SOCKET_RECV ||
         error == LIBSSH2_ERROR_SOCKET_DISCONNECT;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Session>> Session::Start(const Settings& settings,
                                                        const std::string& algorithms) {
  // It is not thread-safe, and is never undone: the host may use libssh2 too.
  static const int init_error = libssh2_init(0);
  PARTINGEST_ASSIGN_OR_RETURN(const int socket, OpenSocket(settings));
  std::unique_ptr<Session> session(new Session(socket));
  if (init_error == 0) session->session_ = libssh2_session_init();
  if (session->get() == nullptr) return absl::InternalError("libssh2 cannot start");
  libssh2_session_set_timeout(session->get(), absl::ToInt64Milliseconds(settings.connect_timeout));
  int error =
      libssh2_session_method_pref(session->get(), LIBSSH2_METHOD_HOSTKEY, algorithms.c_str());
  if (error == 0) error = libssh2_session_handshake(session->get(), socket);
  if (error == 0) return session;
  if (error == LIBSSH2_ERROR_KEX_FAILURE || error == LIBSSH2_ERROR_METHOD_NOT_SUPPORTED) {
    return absl::FailedPreconditionError("the server and libssh2 have no algorithms in common");
  }
  return absl::UnavailableError("no SSH session: " + session->LastError());
}

Session::~Session() {
  if (session_ != nullptr) {
    Cut();
    libssh2_session_free(session_);
  }
  close(socket_);
}

void Session::Cut() const { shutdown(socket_, SHUT_RDWR); }

std::string Session::LastError() const {
  char* text = nullptr;
  libssh2_session_last_error(session_, &text, nullptr, 0);
  return text;
}

absl::Status Session::LogIn(const Settings& settings) {
  const auto logged_in = [this] { return libssh2_userauth_authenticated(session_) != 0; };
  const char* const offered =
      libssh2_userauth_list(session_, settings.user.data(), settings.user.size());
  if (logged_in()) return absl::OkStatus();
  if (offered == nullptr) return absl::UnavailableError("the login broke off: " + LastError());
  const std::string methods = offered;

  // A server that wants both takes the key first.
  const bool has_key = !settings.private_key.empty() || !settings.private_key_file.empty();
  if (has_key) PARTINGEST_RETURN_IF_ERROR(OfferKey(settings));
  if (!logged_in() && !settings.password.empty()) OfferPassword(settings, methods);
  if (logged_in()) return absl::OkStatus();
  if (IsBrokenLink(libssh2_session_last_errno(session_))) {
    return absl::UnavailableError("the login broke off: " + LastError());
  }
  return absl::UnauthenticatedError(
      fmt::format("the server refused the login; check the user and the {}. It accepts: {:.100}",
                  !has_key                    ? "password"
                  : settings.password.empty() ? "private key"
                                              : "private key and password",
                  methods));
}

absl::Status Session::OfferKey(const Settings& settings) {
  std::string key = settings.private_key;
  if (key.empty()) {
    PARTINGEST_ASSIGN_OR_RETURN(key,
                                ReadFileOfOption("private_key_file", settings.private_key_file));
  }
  const int error = libssh2_userauth_publickey_frommemory(
      session_, settings.user.data(), settings.user.size(), nullptr, 0, key.data(), key.size(),
      settings.private_key_password.c_str());
  if (error == 0 || error == LIBSSH2_ERROR_AUTHENTICATION_FAILED ||
      error == LIBSSH2_ERROR_PUBLICKEY_UNVERIFIED || IsBrokenLink(error)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      fmt::format(R"(SFTP option "{}": want a private key in OpenSSH's or PEM format, and its )"
                  "private_key_password if it has one ({})",
                  settings.private_key.empty() ? "private_key_file" : "private_key", LastError()));
}

// Only one way is tried, since servers lock an account after a few failures.
void Session::OfferPassword(const Settings& settings, std::string_view methods) {
  const std::string& user = settings.user;
  std::string password = settings.password;
  if (methods.find("password") == methods.npos &&
      methods.find("keyboard-interactive") != methods.npos) {
    *libssh2_session_abstract(session_) = &password;
    libssh2_userauth_keyboard_interactive_ex(session_, user.data(), user.size(),
                                             AnswerWithPassword);
    *libssh2_session_abstract(session_) = nullptr;
  } else {
    libssh2_userauth_password_ex(session_, user.data(), user.size(), password.data(),
                                 password.size(), nullptr);
  }
}

}  // namespace partingest::sftp
