#include "rest_client.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "base/urls.h"
#include "common/store_options.h"
#include "fmt/format.h"
#include "partingest/errors.h"
#include "partingest/retries.h"

#ifdef PARTINGEST_HAS_S3
#include "s3/signer.h"
#endif

namespace partingest::iceberg {

namespace {

absl::Status BadOption(std::string_view name, std::string_view reason) {
  return absl::InvalidArgumentError(fmt::format("sink.options.{}: {}", name, reason));
}

// A line break would let it add headers.
bool FitsHeader(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

bool IsRefused(int status) { return status == 401 || status == 419; }

// In the words of the catalog's own errors, of OAuth2's or of AWS's.
std::string ReasonIn(const Json& body) {
  const Json& error = Member(body, "error");
  if (error.is_string())
    return fmt::format("{} {}", error.get<std::string>(), TextIn(body, "error_description"));
  return TextIn(error, "message") + TextIn(body, "message") + TextIn(body, "Message");
}

absl::StatusOr<std::function<absl::Status(HttpRequest&)>> NewSigner(
    [[maybe_unused]] const std::string& service, [[maybe_unused]] const CatalogOptions& options) {
#ifdef PARTINGEST_HAS_S3
  PARTINGEST_ASSIGN_OR_RETURN(const std::shared_ptr<s3::Signer> signer,
                              s3::Signer::Create(service, options.url, options.options));
  return [signer](HttpRequest& request) {
    return signer->Sign(request.url, request.body, request.headers);
  };
#else
  return BadOption("sigv4", "this build lacks the s3 adapter");
#endif
}

}  // namespace

absl::StatusOr<std::unique_ptr<RestClient>> RestClient::Create(CatalogOptions& options) {
  auto client = std::make_unique<RestClient>();
  client->clock_ = options.clock;
  const auto take = [&](const char* name) { return TakeOption(options.options, name); };
  constexpr std::string_view kHeader = "header.";
  for (const auto& [name, value] : AdapterOptions(options.options)) {
    if (!name.starts_with(kHeader)) continue;
    if (!internal::IsName(name) || name == kHeader || !FitsHeader(value))
      return BadOption(name, "is no header of printable ASCII");
    client->headers_[name.substr(kHeader.size())] = value;
    client->secrets_.insert(take(name.c_str()));
  }
  client->token_ = take("token");
  if (!FitsHeader(client->token_))
    return BadOption("token", "holds a line break or another character that no token has");
  const std::string id = take("client_id");
  const std::string secret = take("client_secret");
  const std::string scope = take("scope");
  const std::string server = take("oauth2_server_uri");
  const std::string service = take("sigv4");
  if (int{!client->token_.empty()} + int{!secret.empty()} + int{!service.empty()} > 1) {
    return absl::InvalidArgumentError(
        "sink.options: give only one of token, client_secret and sigv4");
  }
  if (secret.empty() && !(id.empty() && scope.empty() && server.empty())) {
    return BadOption("client_secret", "is needed with client_id, scope and oauth2_server_uri");
  }
  if (!server.empty() && !internal::IsPlainHttpUrl(server)) {
    return BadOption("oauth2_server_uri",
                     "want an http:// or https:// URL without credentials, query or spaces");
  }
  client->secrets_.insert({client->token_, secret, PercentEncode(secret)});
  if (!secret.empty()) {
    client->token_url_ = server.empty() ? options.url + "/v1/oauth/tokens" : server;
    client->token_form_ =
        fmt::format("grant_type=client_credentials&scope={}&client_secret={}",
                    PercentEncode(scope.empty() ? "catalog" : scope), PercentEncode(secret));
    if (!id.empty()) client->token_form_ += "&client_id=" + PercentEncode(id);
    client->token_ends_ = absl::InfinitePast();
  }
  if (!service.empty()) {
    PARTINGEST_ASSIGN_OR_RETURN(client->sign_, NewSigner(service, options));
  }
  return client;
}

absl::StatusOr<RestClient::Answer> RestClient::Send(const Request& request) {
  const std::scoped_lock lock(mutex_);
  const RetryPolicy policy;
  absl::Duration delay = policy.first_delay;
  bool was_repeated = false;
  bool renewed = false;
  for (int attempt = 1;; ++attempt) {
    absl::StatusOr<Answer> answer = SendOnce(request);
    if (answer.ok() && IsRefused(answer->status) && request.token.empty() && !token_form_.empty() &&
        !std::exchange(renewed, true)) {
      token_ends_ = absl::InfinitePast();
      continue;
    }
    if (answer.ok()) answer->was_repeated = was_repeated;
    const absl::Status status = answer.ok() ? answer->error : answer.status();
    if (!IsTransient(status)) return answer;
    if (attempt >= policy.attempts) return status;
    was_repeated |= absl::IsUnavailable(status);
    clock_->SleepFor(delay, {});
    delay = std::min(2 * delay, policy.max_delay);
  }
}

absl::StatusOr<RestClient::Answer> RestClient::SendOnce(const Request& request) {
  if (clock_->Now() >= token_ends_) PARTINGEST_RETURN_IF_ERROR(FetchToken());
  HttpRequest http{.url = request.url,
                   .headers = headers_,
                   .body = request.body.is_null() ? "" : Dump(request.body)};
  http.headers.insert(request.headers.begin(), request.headers.end());
  if (!http.body.empty()) http.headers["Content-Type"] = "application/json";
  if (sign_) {
    PARTINGEST_RETURN_IF_ERROR(sign_(http));
  } else if (const std::string& token = request.token.empty() ? token_ : request.token;
             !token.empty()) {
    http.headers["Authorization"] = "Bearer " + token;
  }
  return Exchange(request.purpose, http);
}

absl::Status RestClient::FetchToken() {
  const absl::Time asked = clock_->Now();
  PARTINGEST_ASSIGN_OR_RETURN(
      const Answer answer,
      Exchange("get an OAuth2 token",
               {.url = token_url_,
                .headers = {{"Content-Type", "application/x-www-form-urlencoded"}},
                .body = token_form_}));
  if (IsTransient(answer.error)) return answer.error;
  if (!answer.ok()) return absl::UnauthenticatedError(answer.error.message());
  token_ = TextIn(answer.body, "access_token");
  if (token_.empty())
    return absl::UnauthenticatedError("the OAuth2 server's answer has no access_token");
  const int64_t seconds = IntegerIn(answer.body, "expires_in", -1);
  token_ends_ = seconds < 0 ? absl::InfiniteFuture() : asked + absl::Seconds(seconds) * 0.9;
  return absl::OkStatus();
}

absl::StatusOr<RestClient::Answer> RestClient::Exchange(const char* purpose,
                                                        const HttpRequest& request) {
  const std::string doing = fmt::format("{} at {}", purpose, WithoutCredentials(request.url));
  // Some of these come from the server.
  if (!std::ranges::all_of(request.headers,
                           [](const auto& header) { return FitsHeader(header.second); })) {
    return absl::UnauthenticatedError(doing +
                                      ": a token or a tag holds a character that no header may");
  }
  const absl::StatusOr<HttpResponse> response = http_.Send(request);
  if (!response.ok()) return internal::Annotate(response.status(), doing);
  Answer answer{.status = response->status,
                .etag = response->etag,
                .body = Json::parse(response->body, nullptr, /*allow_exceptions=*/false)};
  if (answer.ok()) return answer;
  // A server may quote what it was sent.
  std::string reason = ReasonIn(answer.body);
  std::set<std::string> secrets = secrets_;
  for (const auto& [name, value] : request.headers) {
    if (absl::EqualsIgnoreCase(name, "Authorization") || name == "x-amz-security-token")
      secrets.insert(value.substr(value.rfind(' ') + 1));
  }
  // In one pass, or a short one could break up a longer.
  std::map<std::string, std::string> hidden;
  for (const std::string& secret : secrets) hidden[secret] = "***";
  reason = absl::StrReplaceAll(reason, hidden);
  answer.error = {IsRefused(answer.status) ? absl::StatusCode::kUnauthenticated
                                           : internal::CodeOfHttpStatus(answer.status),
                  fmt::format("{}: HTTP {}: {}", doing, answer.status, reason)};
  return answer;
}

}  // namespace partingest::iceberg
