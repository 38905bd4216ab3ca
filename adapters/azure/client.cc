#include "client.h"

#include <azure/core/http/curl_transport.hpp>
#include <azure/identity/default_azure_credential.hpp>
#include <exception>
#include <optional>
#include <utility>

#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "common/certificates.h"
#include "common/store_options.h"
#include "fmt/format.h"

namespace partingest::azure {
namespace {

namespace http = core::Http;

const core::Context::Key kNoReopening;

class RefuseReopening final : public http::Policies::HttpPolicy {
 public:
  std::unique_ptr<http::RawResponse> Send(http::Request& request,
                                          http::Policies::NextHttpPolicy next,
                                          const core::Context& context) const override {
    if (bool refuse = false; context.TryGetValue(kNoReopening, refuse)) {
      throw http::TransportException("the transfer broke off");
    }
    return next.Send(request, context);
  }

  std::unique_ptr<HttpPolicy> Clone() const override { return std::make_unique<RefuseReopening>(); }
};

// Not a std::exception, which the SDK's credentials would catch. They would hide its cause, and go
// on to the next identity.
struct RefusedCertificate {
  absl::Status status;
};

class StopAtRefusedCertificate final : public http::Policies::HttpPolicy {
 public:
  std::unique_ptr<http::RawResponse> Send(http::Request& request,
                                          http::Policies::NextHttpPolicy next,
                                          const core::Context& context) const override {
    try {
      return next.Send(request, context);
    } catch (const http::TransportException& failure) {
      const std::optional<absl::Status> refused = internal::CertificateFailure(failure.what());
      if (!refused) throw;
      // NOLINTNEXTLINE(hicpp-exception-baseclass): see the type.
      throw RefusedCertificate{internal::Annotate(*refused, "get a token")};
    }
  }

  std::unique_ptr<HttpPolicy> Clone() const override {
    return std::make_unique<StopAtRefusedCertificate>();
  }
};

// Unlike that of Azure's other SDKs, this DefaultAzureCredential asks only for the system's managed
// identity. Adding the id to its request keeps the rest of its chain as it is.
class AskForAssignedIdentity final : public http::Policies::HttpPolicy {
 public:
  explicit AskForAssignedIdentity(std::string client_id) : client_id_(std::move(client_id)) {}

  std::unique_ptr<http::RawResponse> Send(http::Request& request,
                                          http::Policies::NextHttpPolicy next,
                                          const core::Context& context) const override {
    // A virtual machine's requests have the first, and App Service's the second.
    const auto headers = request.GetHeaders();
    if (headers.contains("Metadata") || headers.contains("X-IDENTITY-HEADER")) {
      request.GetUrl().AppendQueryParameter("client_id", core::Url::Encode(client_id_));
    }
    return next.Send(request, context);
  }

  std::unique_ptr<HttpPolicy> Clone() const override {
    return std::make_unique<AskForAssignedIdentity>(client_id_);
  }

 private:
  std::string client_id_;
};

sdk::BlobClientOptions ClientOptionsOf(const AzureOptions& options) {
  sdk::BlobClientOptions settings;
  settings.Transport.Transport = NewTransport(options);
  settings.Retry.MaxRetries = 0;
  settings.PerOperationPolicies.push_back(std::make_unique<RefuseReopening>());
  return settings;
}

absl::Status Diagnose(const core::RequestFailedException& failure) {
  const int http_status = static_cast<int>(failure.StatusCode);
  if (http_status == 0) {
    return internal::CertificateFailure(failure.what())
        .value_or(absl::UnavailableError(failure.what()));
  }
  const std::string& name = failure.ErrorCode;
  // The lines after the first hold the request's id and time.
  std::string text = failure.Message.substr(0, failure.Message.find('\n'));
  if (text.empty()) text = failure.ReasonPhrase;
  text = fmt::format("{}{}{} (HTTP {})", name, name.empty() ? "" : ": ", text, http_status);
  if (name == "ServerBusy") return absl::ResourceExhaustedError(text);
  if (name == "BlobAlreadyExists") return absl::AlreadyExistsError(text);
  if (name == "BlobArchived" || name == "BlobBeingRehydrated") {
    return absl::FailedPreconditionError(text +
                                         "; the blob is archived: rehydrate it, then run again");
  }
  if (name == "AuthenticationFailed") {
    return absl::UnauthenticatedError(text + "; check the credentials and this machine's clock");
  }
  if (http_status == 400) return absl::InvalidArgumentError(text);
  return {internal::CodeOfHttpStatus(http_status), text};
}

absl::Status DiagnoseCaught() {
  try {
    throw;
  } catch (const core::RequestFailedException& failure) {
    return Diagnose(failure);
  } catch (const RefusedCertificate& failure) {
    return failure.status;
  } catch (const core::OperationCancelledException&) {
    return absl::UnavailableError("no answer within stall_timeout");
  } catch (const core::Credentials::AuthenticationException& failure) {
    return absl::UnauthenticatedError(failure.what());
  } catch (const std::exception& failure) {
    // The SDK's parsers throw standard exceptions at broken XML and missing headers.
    return absl::UnavailableError(fmt::format("the answer is malformed: {}", failure.what()));
  } catch (...) {
    return absl::InternalError("the SDK threw an unknown exception");
  }
}

}  // namespace

std::shared_ptr<http::HttpTransport> NewTransport(const AzureOptions& options) {
  const internal::Certificates trusted = internal::HostCertificates();
  http::CurlTransportOptions transport;
  transport.ConnectionTimeout = absl::ToChronoMilliseconds(options.connect_timeout);
  transport.NoSignal = true;
  transport.CAInfo = trusted.file;
  transport.CAPath = trusted.folder;
  return std::make_shared<http::CurlTransport>(transport);
}

std::shared_ptr<core::Credentials::TokenCredential> NewDefaultCredential(
    const AzureOptions& options) {
  core::Credentials::TokenCredentialOptions settings;
  settings.Transport.Transport = NewTransport(options);
  settings.PerRetryPolicies.push_back(std::make_unique<StopAtRefusedCertificate>());
  if (std::string id = internal::Variable("AZURE_CLIENT_ID"); !id.empty()) {
    settings.PerOperationPolicies.push_back(
        std::make_unique<AskForAssignedIdentity>(std::move(id)));
  }
  return std::make_shared<Azure::Identity::DefaultAzureCredential>(settings);
}

std::shared_ptr<sdk::BlobContainerClient> OpenClient(const AzureOptions& options) {
  using Client = sdk::BlobContainerClient;
  const sdk::BlobClientOptions settings = ClientOptionsOf(options);
  if (!options.connection_string.empty()) {
    return std::make_shared<Client>(
        Client::CreateFromConnectionString(options.connection_string, options.container, settings));
  }
  const std::string url = options.endpoint + '/' + options.container;
  if (options.anonymous) return std::make_shared<Client>(url, settings);
  if (!options.sas_token.empty()) {
    return std::make_shared<Client>(url + '?' + options.sas_token, settings);
  }
  if (!options.account_key.empty()) {
    return std::make_shared<Client>(url,
                                    std::make_shared<Azure::Storage::StorageSharedKeyCredential>(
                                        options.account, options.account_key),
                                    settings);
  }
  return std::make_shared<Client>(url, NewDefaultCredential(options), settings);
}

core::Context WithoutReopening(const core::Context& context) {
  return context.WithValue(kNoReopening, true);
}

absl::Status CaughtStatus(std::span<const std::string> secrets) {
  const absl::Status status = DiagnoseCaught();
  std::string text(internal::Message(status));
  for (const std::string& secret : secrets) absl::StrReplaceAll({{secret, "***"}}, &text);
  return {status.code(), text};
}

}  // namespace partingest::azure
