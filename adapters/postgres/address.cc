#include "address.h"

#include <algorithm>
#include <array>
#include <memory>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"

namespace partingest::postgres {
namespace {

using ConnectionOptions = std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)>;

// So that a host that has vanished is an error within about a minute.
constexpr std::pair<const char*, const char*> kClientDefaults[] = {
    {"connect_timeout", "10"},     {"keepalives_idle", "30"},
    {"keepalives_interval", "10"}, {"keepalives_count", "3"},
    {"tcp_user_timeout", "60000"}, {"fallback_application_name", "partingest"}};

std::string_view OptionValue(const ConnectionOptions& options, std::string_view keyword) {
  for (const PQconninfoOption* option = options.get();
       option != nullptr && option->keyword != nullptr; ++option) {
    if (option->keyword == keyword && option->val != nullptr) return option->val;
  }
  return {};
}

// With a bare '@' or '/' in a password, libpq takes part of it for the host, port or database, and
// its messages would show that.
bool SplitsItsPassword(std::string_view after_scheme) {
  const size_t end_of_login = after_scheme.find_first_of("@/");
  if (end_of_login == std::string_view::npos) return false;
  const std::string_view rest = after_scheme.substr(end_of_login + 1);
  return rest.substr(0, rest.find('?')).find('@') != std::string_view::npos;
}

// Only the text tells of a certificate, and of a password that PgBouncer refuses.
bool IsRefusedOutright(const PGconn* handle, std::string_view message) {
  return PQconnectionNeedsPassword(handle) != 0 ||
         std::ranges::any_of(
             std::array{"authentication failed", "certificate verify failed",
                        "does not match host name"},
             [&](const char* phrase) { return message.find(phrase) != message.npos; });
}

// libpq gives the SQLSTATE of a failed login only in its message, and only if it is told to
// beforehand. It may try with TLS and without, so every answer must be a refusal: of the role, of
// its right to connect, or of the database's name.
bool IsRefusedAgain(PGconn* handle) {
  PQsetErrorVerbosity(handle, PQERRORS_SQLSTATE);
  PQreset(handle);
  bool refused = false;
  for (const absl::string_view line : absl::StrSplit(PQerrorMessage(handle), '\n')) {
    constexpr size_t kStateSize = 5;
    const size_t mark = line.rfind(":  ");
    if (mark == line.npos || line.size() != mark + 3 + kStateSize) continue;
    const absl::string_view state = line.substr(mark + 3);
    refused = state.substr(0, 2) == "28" || state == "42501" || state == "3D000";
    if (!refused) break;
  }
  return refused;
}

}  // namespace

absl::StatusOr<Address> Address::Parse(std::string url) {
  bool sound = url.find('\0') == std::string::npos;
  const size_t scheme_end = url.find("://");
  if (scheme_end != std::string::npos && scheme_end < url.find('=')) {
    for (size_t i = 0; i < scheme_end; ++i) url[i] = absl::ascii_tolower(url[i]);
    sound = sound && !SplitsItsPassword(std::string_view(url).substr(scheme_end + 3));
  }
  // libpq's account of what is wrong quotes the URL.
  const ConnectionOptions parsed(PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  // After a '&' in place of the '?', it would be part of a name that messages show.
  for (const char* part : {"user", "host", "dbname"}) {
    sound = sound && OptionValue(parsed, part).find("password=") == std::string_view::npos;
  }
  if (!sound || parsed == nullptr ||
      OptionValue(parsed, "port").find_first_not_of("0123456789,") != std::string_view::npos) {
    return absl::InvalidArgumentError(
        "the PostgreSQL URL is malformed, or has a setting that libpq does not know: write "
        "postgresql://USER:PASSWORD@HOST:PORT/DATABASE?NAME=VALUE, with each of @ / ? = & % and "
        "space inside a part percent-encoded");
  }
  Address address;
  address.settings_ = {{"dbname", std::move(url)}, {"client_encoding", "UTF8"}};
  return address;
}

Address Address::Pinned(const Connection& connection) const {
  Address pinned = *this;
  pinned.settings_.emplace_back("host", PQhost(connection.handle()));
  pinned.settings_.emplace_back("hostaddr", PQhostaddr(connection.handle()));
  pinned.settings_.emplace_back("port", PQport(connection.handle()));
  return pinned;
}

Address Address::OfWriter() const {
  Address writer = *this;
  writer.settings_.emplace_back("target_session_attrs", "read-write");
  return writer;
}

absl::StatusOr<Connection::Handle> Address::Connect() const {
  std::vector<const char*> keywords;
  std::vector<const char*> values;
  const auto add = [&](const char* keyword, const char* value) {
    keywords.push_back(keyword);
    values.push_back(value);
  };
  const ConnectionOptions environment(PQconndefaults(), PQconninfoFree);
  for (const auto& [keyword, value] : kClientDefaults) {
    if (OptionValue(environment, keyword).empty()) add(keyword, value);
  }
  for (const auto& [keyword, value] : settings_) add(keyword.c_str(), value.c_str());
  add(nullptr, nullptr);

  const absl::Time start = absl::Now();
  Connection::Handle handle(PQconnectdbParams(keywords.data(), values.data(), /*expand_dbname=*/1),
                            PQfinish);
  if (PQstatus(handle.get()) == CONNECTION_OK) return handle;
  const std::string message = "PostgreSQL: " + OneLine(PQerrorMessage(handle.get()));
  const absl::Duration took = absl::Now() - start;
  // Asking again would double a wait for a server that is absent.
  if (IsRefusedOutright(handle.get(), message) ||
      (took < absl::Seconds(2) && IsRefusedAgain(handle.get()))) {
    return absl::UnauthenticatedError(message);
  }
  // Only a ping tells a bad setting from an absent server, and a bad setting fails at once.
  const bool bad_setting = took < absl::Seconds(1) &&
                           PQpingParams(keywords.data(), values.data(), 1) == PQPING_NO_ATTEMPT;
  return bad_setting ? absl::InvalidArgumentError(message) : absl::UnavailableError(message);
}

}  // namespace partingest::postgres
