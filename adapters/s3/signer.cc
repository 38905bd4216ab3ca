#include "signer.h"

#include <aws/core/auth/signer/AWSAuthV4Signer.h>
#include <aws/core/http/standard/StandardHttpRequest.h>

#include <sstream>
#include <utility>

#include "base/status.h"
#include "s3_options.h"
#include "session.h"

namespace partingest::s3 {
namespace {

class SdkSigner final : public Signer {
 public:
  SdkSigner(std::string service, Access options)
      : service_(std::move(service)), options_(std::move(options)) {}

  absl::Status Sign(const std::string& url, const std::string& body,
                    std::map<std::string, std::string>& headers) override {
    using Aws::Http::HttpMethod;
    if (!sdk_) sdk_.reset(new Sdk(service_, options_));
    PARTINGEST_RETURN_IF_ERROR(sdk_->session.Authenticate());
    Aws::Http::Standard::StandardHttpRequest request(
        Aws::Http::URI(url), body.empty() ? HttpMethod::HTTP_GET : HttpMethod::HTTP_POST);
    for (const auto& [name, value] : headers) request.SetHeaderValue(name, value);
    if (!body.empty()) request.AddContentBody(std::make_shared<std::stringstream>(body));
    if (!sdk_->signer.SignRequest(request))
      return absl::InternalError("the AWS SDK could not sign the request");
    headers.clear();
    for (const auto& [name, value] : request.GetHeaders()) headers[name] = value;
    return absl::OkStatus();
  }

 private:
  struct Sdk {
    // These services sign a path that is encoded twice. Ours is encoded already, so the SDK is to
    // do that once, as it does for S3.
    Sdk(const std::string& service, const Access& options)
        : session(options),
          signer(session.credentials(), service.c_str(), session.config().region,
                 Aws::Client::AWSAuthV4Signer::PayloadSigningPolicy::Always,
                 /*urlEscapePath=*/false) {}

    Session session;
    Aws::Client::AWSAuthV4Signer signer;
  };

  const std::string service_;
  const Access options_;
  std::unique_ptr<Sdk, DeleteUnlessExiting> sdk_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<Signer>> Signer::Create(std::string service, const std::string& url,
                                                       const AdapterOptions& options) {
  PARTINGEST_ASSIGN_OR_RETURN(Access access, ParseOptions("s3://any/", options));
  if (std::string region = RegionInUrl(url); !region.empty()) access.region = std::move(region);
  PARTINGEST_ASSIGN_OR_RETURN(access, ResolveAccess(std::move(access)));
  return std::make_shared<SdkSigner>(std::move(service), std::move(access));
}

}  // namespace partingest::s3
