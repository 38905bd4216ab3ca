#include "http.h"

#include <curl/curl.h>

#include "fmt/format.h"

namespace partingest::iceberg {

namespace {

constexpr size_t kLongestAnswer = size_t{256} << 20;

size_t Receive(const char* bytes, size_t /*one*/, size_t size, void* target) {
  std::string& body = *static_cast<std::string*>(target);
  if (body.size() + size > kLongestAnswer) return 0;
  body.append(bytes, size);
  return size;
}

}  // namespace

HttpClient::HttpClient() : handle_(nullptr, curl_easy_cleanup) {}

absl::StatusOr<HttpResponse> HttpClient::Send(const HttpRequest& request) {
  [[maybe_unused]] static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (!handle_) handle_.reset(curl_easy_init());
  CURL* const curl = handle_.get();
  if (curl == nullptr) return absl::ResourceExhaustedError("libcurl did not start");
  curl_easy_reset(curl);
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(curl_slist_append(nullptr, "Expect:"),
                                                             curl_slist_free_all);
  for (const auto& [name, value] : request.headers) {
    curl_slist_append(headers.get(), fmt::format("{}: {}", name, value).c_str());
  }
  HttpResponse response;
  curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "partingest");
  curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 10L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, 60L);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, Receive);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &response.body);
  if (!request.body.empty()) curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.c_str());
  if (!trusted_.file.empty()) curl_easy_setopt(curl, CURLOPT_CAINFO, trusted_.file.c_str());
  if (!trusted_.folder.empty()) curl_easy_setopt(curl, CURLOPT_CAPATH, trusted_.folder.c_str());
  if (const CURLcode code = curl_easy_perform(curl); code != CURLE_OK) {
    const char* const reason = curl_easy_strerror(code);
    return internal::CertificateFailure(reason, trusted_).value_or(absl::UnavailableError(reason));
  }
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  response.status = static_cast<int>(status);
  if (curl_header* etag = nullptr;
      curl_easy_header(curl, "ETag", 0, CURLH_HEADER, -1, &etag) == CURLHE_OK)
    response.etag = etag->value;
  return response;
}

std::string PercentEncode(std::string_view text) {
  const std::unique_ptr<char, void (*)(void*)> encoded(
      curl_easy_escape(nullptr, std::string(text).c_str(), static_cast<int>(text.size())),
      curl_free);
  return encoded ? encoded.get() : "";
}

}  // namespace partingest::iceberg
