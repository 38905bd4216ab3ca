#include "queue_client.h"

#include <azure/storage/common/internal/constants.hpp>
#include <azure/storage/common/internal/shared_key_policy.hpp>
#include <azure/storage/common/internal/storage_per_retry_policy.hpp>
#include <azure/storage/common/internal/storage_service_version_policy.hpp>
#include <azure/storage/common/internal/xml_wrapper.hpp>
#include <azure/storage/common/storage_exception.hpp>
#include <stdexcept>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/time/clock.h"
#include "client.h"

namespace partingest::azure {
namespace {

namespace storage = ::Azure::Storage::_internal;

using QueuePolicies = std::vector<std::unique_ptr<core::Http::Policies::HttpPolicy>>;

constexpr const char* kQueueApiVersion = "2019-12-12";

std::string SecondsParameter(absl::Duration duration) {
  return std::to_string(absl::ToInt64Seconds(absl::Ceil(duration, absl::Seconds(1))));
}

bool Succeeded(const core::Http::RawResponse& response) {
  return static_cast<int>(response.GetStatusCode()) / 100 == 2;
}

// The SDK asks for "100 Continue" before each PUT. With no body to wait for, a server's answer can
// arrive together with that, and the SDK then reads the answer's body from the wrong place. So a
// refused PUT keeps only its status and the name of its error.
class WithoutBodiesOfRefusedPuts final : public core::Http::HttpTransport {
 public:
  explicit WithoutBodiesOfRefusedPuts(std::shared_ptr<HttpTransport> inner)
      : inner_(std::move(inner)) {}

  std::unique_ptr<core::Http::RawResponse> Send(core::Http::Request& request,
                                                const core::Context& context) override {
    auto response = inner_->Send(request, context);
    if (request.GetMethod() != core::Http::HttpMethod::Put || Succeeded(*response)) return response;
    auto bare = std::make_unique<core::Http::RawResponse>(1, 1, response->GetStatusCode(),
                                                          response->GetReasonPhrase());
    for (const auto& [name, value] : response->GetHeaders()) {
      if (name == "x-ms-error-code") bare->SetHeader(name, value);
    }
    bare->SetBodyStream(std::make_unique<core::IO::MemoryBodyStream>(nullptr, 0));
    return bare;
  }

 private:
  const std::shared_ptr<HttpTransport> inner_;
};

core::_internal::ClientOptions QueueTransport(const AzureOptions& access) {
  core::_internal::ClientOptions options;
  options.Transport.Transport = std::make_shared<WithoutBodiesOfRefusedPuts>(NewTransport(access));
  options.Retry.MaxRetries = 0;
  return options;
}

// Adds a SAS to `url`, or a policy that signs to `policies`.
void AuthorizeQueue(const AzureOptions& access, core::Url& url, QueuePolicies& policies) {
  std::shared_ptr<Azure::Storage::StorageSharedKeyCredential> key;
  core::Url with_sas;
  if (!access.connection_string.empty()) {
    const auto parts = storage::ParseConnectionString(access.connection_string);
    key = parts.KeyCredential;
    with_sas = parts.BlobServiceUrl;
  } else if (!access.sas_token.empty()) {
    with_sas = core::Url(access.endpoint + '?' + access.sas_token);
  } else if (!access.account_key.empty()) {
    key = std::make_shared<Azure::Storage::StorageSharedKeyCredential>(access.account,
                                                                       access.account_key);
  } else {
    core::Credentials::TokenRequestContext request;
    request.Scopes = {storage::StorageScope};
    policies.push_back(
        std::make_unique<core::Http::Policies::_internal::BearerTokenAuthenticationPolicy>(
            NewDefaultCredential(access), request));
  }
  url.SetQueryParameters(with_sas.GetQueryParameters());
  if (key) policies.push_back(std::make_unique<storage::SharedKeyPolicy>(key));
}

void SetMessageField(const std::string& name, std::string text, QueueMessage& message) {
  if (name == "MessageId") {
    message.id = std::move(text);
  } else if (name == "PopReceipt") {
    message.receipt = std::move(text);
  } else if (name == "MessageText") {
    message.body = std::move(text);
  } else if (name == "DequeueCount" && !absl::SimpleAtoi(text, &message.receive_count)) {
    message.receive_count = 0;
  }
}

std::vector<QueueMessage> ParseMessageList(const std::vector<uint8_t>& xml) {
  using Type = storage::XmlNodeType;
  storage::XmlReader reader(reinterpret_cast<const char*>(xml.data()), xml.size());
  if (reader.Read().Name != "QueueMessagesList") throw std::runtime_error("it lists no messages");
  std::vector<QueueMessage> messages;
  std::string element;
  for (storage::XmlNode node = reader.Read(); node.Type != Type::End; node = reader.Read()) {
    if (node.Type == Type::StartTag) {
      element = node.Name;
      if (element == "QueueMessage") messages.emplace_back();
    } else if (node.Type == Type::Text && !messages.empty()) {
      SetMessageField(element, std::move(node.Value), messages.back());
    }
  }
  for (const QueueMessage& message : messages) {
    if (message.id.empty() || message.receipt.empty()) {
      throw std::runtime_error("a message has no id or no receipt");
    }
  }
  return messages;
}

}  // namespace

QueueClient::QueueClient(const std::string& url, const AzureOptions& access)
    : messages_url_(url + "/messages"), timeout_(access.stall_timeout) {
  QueuePolicies policies;
  policies.push_back(std::make_unique<storage::StorageServiceVersionPolicy>(kQueueApiVersion));
  // It adds the date, which a signature covers.
  policies.push_back(std::make_unique<storage::StoragePerRetryPolicy>());
  AuthorizeQueue(access, messages_url_, policies);
  pipeline_ = std::make_unique<core::Http::_internal::HttpPipeline>(
      QueueTransport(access), "partingest", "1", std::move(policies), QueuePolicies());
}

std::vector<QueueMessage> QueueClient::GetMessages(int count, absl::Duration visibility) const {
  core::Url url = messages_url_;
  url.AppendQueryParameter("numofmessages", std::to_string(count));
  url.AppendQueryParameter("visibilitytimeout", SecondsParameter(visibility));
  return ParseMessageList(Send(core::Http::HttpMethod::Get, url)->GetBody());
}

void QueueClient::DeleteMessage(const std::string& id, const std::string& pop_receipt) const {
  Send(core::Http::HttpMethod::Delete, MessageUrl(id, pop_receipt));
}

std::string QueueClient::UpdateVisibility(const std::string& id, const std::string& pop_receipt,
                                          absl::Duration visibility) const {
  core::Url url = MessageUrl(id, pop_receipt);
  url.AppendQueryParameter("visibilitytimeout", SecondsParameter(visibility));
  return Send(core::Http::HttpMethod::Put, url)->GetHeaders().at("x-ms-popreceipt");
}

core::Url QueueClient::MessageUrl(const std::string& id, const std::string& pop_receipt) const {
  core::Url url = messages_url_;
  url.AppendPath(core::Url::Encode(id));
  url.AppendQueryParameter("popreceipt", core::Url::Encode(pop_receipt));
  return url;
}

std::unique_ptr<core::Http::RawResponse> QueueClient::Send(const core::Http::HttpMethod& method,
                                                           const core::Url& url) const {
  core::Http::Request request(method, url);
  const core::Context context =
      core::Context().WithDeadline(absl::ToChronoTime(absl::Now() + timeout_));
  std::unique_ptr<core::Http::RawResponse> response = pipeline_->Send(request, context);
  if (Succeeded(*response)) return response;
  throw Azure::Storage::StorageException::CreateFromResponse(std::move(response));
}

}  // namespace partingest::azure
