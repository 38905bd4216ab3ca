#include "common/store_options.h"

#include <algorithm>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "base/status.h"
#include "fmt/format.h"
#include "partingest/pipeline_file.h"

namespace partingest::internal {

std::string Variable(const char* name) {
  const char* const value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): we set none.
  return value == nullptr ? "" : value;
}

bool IsName(std::string_view text, std::string_view others) {
  return std::ranges::all_of(
      text, [&](char c) { return absl::ascii_isalnum(c) || others.find(c) != others.npos; });
}

bool IsPlainHttpUrl(std::string_view url) {
  return (url.starts_with("http://") || url.starts_with("https://")) &&
         url.find_first_of("@?# \t\r\n") == url.npos;
}

bool IsSignedUrl(std::string_view url) {
  const std::string query =
      absl::AsciiStrToLower(ToAbsl(url.substr(std::min(url.size(), url.find('?')))));
  return absl::StrContains(query, "sig=") || absl::StrContains(query, "signature=");
}

absl::Status StoreSettings::Parse(const AdapterOptions& given,
                                  std::initializer_list<Setting> known) const {
  for (const auto& [name, text] : given) {
    const Setting* const setting = std::ranges::find(known, name, &Setting::name);
    if (setting == known.end()) {
      std::string names;
      for (const Setting& other : known) names.append(names.empty() ? "" : ", ") += other.name;
      return Bad(name, fmt::format("unknown. The options are {}{}", names, advice_));
    }
    if (std::string* const* const value = std::get_if<std::string*>(&setting->value)) {
      **value = text;
    } else if (bool* const* const flag = std::get_if<bool*>(&setting->value)) {
      if (!absl::SimpleAtob(text, *flag)) return Bad(name, "want true or false");
    } else {
      const absl::StatusOr<absl::Duration> duration = partingest::ParseDuration(text);
      if (!duration.ok()) return Bad(name, R"(want a duration such as "30s")");
      *std::get<absl::Duration*>(setting->value) = *duration;
    }
  }
  return absl::OkStatus();
}

absl::Status StoreSettings::ResolveEndpoint(std::string_view name, std::string& url) const {
  if (url.empty()) return absl::OkStatus();
  while (url.ends_with('/')) url.pop_back();
  if (IsPlainHttpUrl(url)) return absl::OkStatus();
  return Bad(name, "want an http:// or https:// URL without credentials, query or spaces");
}

absl::Status StoreSettings::CheckTimeout(std::string_view name, absl::Duration timeout) const {
  if (timeout >= absl::Seconds(1) && timeout <= absl::Hours(24)) return absl::OkStatus();
  return Bad(name, "want between 1s and 24h");
}

absl::Status StoreSettings::Bad(std::string_view name, std::string_view reason) const {
  return absl::InvalidArgumentError(fmt::format(R"({} option "{}": {})", service_, name, reason));
}

absl::StatusCode CodeOfHttpStatus(int status) {
  using Code = absl::StatusCode;
  switch (status) {
    case 401:
      return Code::kUnauthenticated;
    case 403:
      return Code::kPermissionDenied;
    case 404:
      return Code::kNotFound;
    case 408:
      return Code::kUnavailable;
    case 412:
    case 416:  // A listed range is missing only when a shorter version has come.
      return Code::kAborted;
    case 429:
      return Code::kResourceExhausted;
    case 501:
      return Code::kUnimplemented;
    default:
      // A failure with a good status had a broken body.
      return status < 300 || status >= 500 ? Code::kUnavailable : Code::kUnknown;
  }
}

}  // namespace partingest::internal
