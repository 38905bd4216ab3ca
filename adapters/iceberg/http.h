#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "common/certificates.h"

namespace partingest::iceberg {

using Headers = std::map<std::string, std::string>;

struct HttpRequest {
  std::string url;
  Headers headers;
  // With one it is a POST, and otherwise a GET.
  std::string body;
};

struct HttpResponse {
  int status = 0;
  std::string etag;
  std::string body;
};

// Keeps its connections, and follows no redirect. For one thread at a time.
class HttpClient {
 public:
  HttpClient();

  // kUnavailable if no whole answer came.
  absl::StatusOr<HttpResponse> Send(const HttpRequest& request);

 private:
  internal::Certificates trusted_ = internal::HostCertificates();
  std::unique_ptr<void, void (*)(void*)> handle_;
};

// For a segment of a path, or a value in a query or a form.
std::string PercentEncode(std::string_view text);

}  // namespace partingest::iceberg
