#pragma once

// What the cloud stores' URLs, options and answers have in common. No message here
// repeats a value, because a misplaced one may be a secret.

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "base/urls.h"
#include "partingest/options.h"

namespace partingest::internal {

// From the environment. Empty if it is not set.
std::string Variable(const char* name);

// Whether it holds only letters, digits and `others`.
bool IsName(std::string_view text, std::string_view others = "-._");

// Whether it is http:// or https://, with no credentials, query or white space.
bool IsPlainHttpUrl(std::string_view url);

// Whether it has the query of a presigned URL or a SAS, which must not become a root and show in
// messages.
bool IsSignedUrl(std::string_view url);

// Parses and checks one service's options. Errors are kInvalidArgument, and name the option.
class StoreSettings {
 public:
  struct Setting {
    std::string_view name;
    std::variant<std::string*, bool*, absl::Duration*> value;
  };

  // `advice` ends the message on an unknown option.
  constexpr explicit StoreSettings(std::string_view service, std::string_view advice = "")
      : service_(service), advice_(advice) {}

  absl::Status Parse(const AdapterOptions& given, std::initializer_list<Setting> known) const;

  // Drops its last slashes. Empty is allowed.
  absl::Status ResolveEndpoint(std::string_view name, std::string& url) const;
  absl::Status CheckTimeout(std::string_view name, absl::Duration timeout) const;

  absl::Status Bad(std::string_view name, std::string_view reason) const;

 private:
  std::string_view service_;
  std::string_view advice_;
};

// For an object whose stored bytes cannot be had, whatever Accept-Encoding says.
inline constexpr std::string_view kRecodedByServer =
    "the server sends the object decompressed or compressed anew, not as it is stored. GCS does so "
    "if both its Content-Type and its Content-Encoding are gzip: remove its Content-Encoding, or "
    "set its Cache-Control to no-transform, then run again";

// For a failed request, when the service's own name for the error says no more.
absl::StatusCode CodeOfHttpStatus(int status);

}  // namespace partingest::internal
