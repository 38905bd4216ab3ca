#pragma once

#include <functional>
#include <mutex>
#include <set>
#include <string>

#include "catalog.h"
#include "http.h"

namespace partingest::iceberg {

// Requests to a REST catalog, with authentication and retries. Thread-safe.
class RestClient {
 public:
  struct Request {
    // For messages, such as "load the table".
    const char* purpose;
    std::string url;
    Json body;
    Headers headers;
    // In place of the client's own.
    std::string token;
  };

  struct Answer {
    bool ok() const { return status / 100 == 2; }

    int status = 0;
    std::string etag;
    Json body;
    // Whether an earlier attempt at the request may have taken effect, or may yet.
    bool was_repeated = false;
    // Unless it is ok(). It holds no secret.
    absl::Status error;
  };

  // Takes its own options out of `options.options`.
  static absl::StatusOr<std::unique_ptr<RestClient>> Create(CatalogOptions& options);

  // Any answer but one to a transient fault, which it tries again after.
  absl::StatusOr<Answer> Send(const Request& request);

 private:
  absl::StatusOr<Answer> SendOnce(const Request& request);
  absl::Status FetchToken();
  absl::StatusOr<Answer> Exchange(const char* purpose, const HttpRequest& request);

  std::shared_ptr<Clock> clock_;
  Headers headers_;
  // For OAuth2, if there is a form.
  std::string token_url_;
  std::string token_form_;
  // For SigV4.
  std::function<absl::Status(HttpRequest&)> sign_;

  std::mutex mutex_;
  HttpClient http_;
  std::string token_;
  absl::Time token_ends_ = absl::InfiniteFuture();
  std::set<std::string> secrets_;
};

}  // namespace partingest::iceberg
