#include "s3_options.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "base/status.h"
#include "common/store_options.h"

namespace partingest::s3 {
namespace {

constexpr internal::StoreSettings kSettings(
    "S3",
    ". Keys come from the environment (AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY) or a profile");

absl::Status BadUrl() {
  return absl::InvalidArgumentError(
      "an S3 URL has the form s3://bucket/folder/, with no credentials or port; a bucket's name "
      "holds letters, digits, '.', '-' and '_'");
}

absl::Status CheckIdentity(const Access& options) {
  if (options.anonymous &&
      (options.requester_pays || !options.profile.empty() || !options.role_arn.empty())) {
    return kSettings.Bad("anonymous", "cannot go with requester_pays, profile or role_arn");
  }
  if (options.role_arn.empty() &&
      !(options.external_id.empty() && options.role_session_name.empty())) {
    return kSettings.Bad("role_arn", "needed with external_id and role_session_name");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Access> ParseOptions(std::string_view url, const AdapterOptions& settings) {
  const std::optional<BucketUrl> place = SplitBucketUrl(url, "s3");
  if (!place || internal::IsSignedUrl(url)) return BadUrl();
  Access options{{.bucket = place->bucket, .root = place->root}};
  PARTINGEST_RETURN_IF_ERROR(
      kSettings.Parse(settings, {
                                    {"anonymous", &options.anonymous},
                                    {"connect_timeout", &options.connect_timeout},
                                    {"endpoint", &options.endpoint},
                                    {"external_id", &options.external_id},
                                    {"profile", &options.profile},
                                    {"region", &options.region},
                                    {"requester_pays", &options.requester_pays},
                                    {"role_arn", &options.role_arn},
                                    {"role_session_name", &options.role_session_name},
                                    {"stall_timeout", &options.stall_timeout},
                                    {"sts_endpoint", &options.sts_endpoint},
                                    {"vended_key_id", &options.vended_key_id},
                                    {"vended_secret", &options.vended_secret},
                                    {"vended_token", &options.vended_token},
                                    {"virtual_hosted", &options.virtual_hosted},
                                }));
  return options;
}

absl::StatusOr<Access> Resolve(Access options) {
  if (options.bucket.empty() || !internal::IsName(options.bucket)) return BadUrl();
  options.root = AsFolder(std::move(options.root));
  return ResolveAccess(std::move(options));
}

absl::StatusOr<Access> ResolveAccess(Access options) {
  if (!internal::IsName(options.region))
    return kSettings.Bad("region", "want a name such as \"eu-west-1\"");
  PARTINGEST_RETURN_IF_ERROR(kSettings.ResolveEndpoint("endpoint", options.endpoint));
  PARTINGEST_RETURN_IF_ERROR(kSettings.ResolveEndpoint("sts_endpoint", options.sts_endpoint));
  PARTINGEST_RETURN_IF_ERROR(kSettings.CheckTimeout("connect_timeout", options.connect_timeout));
  PARTINGEST_RETURN_IF_ERROR(kSettings.CheckTimeout("stall_timeout", options.stall_timeout));
  PARTINGEST_RETURN_IF_ERROR(CheckIdentity(options));
  return options;
}

std::string RegionInUrl(std::string_view url) {
  const size_t scheme = url.find("://");
  if (scheme == url.npos) return "";
  url.remove_prefix(scheme + 3);
  const std::vector<std::string> labels = absl::StrSplit(
      internal::ToAbsl(url.substr(0, url.find_first_of(":/"))), absl::MaxSplits('.', 2));
  const bool aws =
      labels.size() == 3 && (labels[2] == "amazonaws.com" || labels[2] == "amazonaws.com.cn");
  // Some older hosts have a service's name in that place.
  return aws && labels[1].find('-') != std::string::npos ? labels[1] : "";
}

internal::Certificates TrustedCertificates() {
  const std::string bundle = internal::Variable("AWS_CA_BUNDLE");
  return bundle.empty() ? internal::HostCertificates() : internal::Certificates{.file = bundle};
}

}  // namespace partingest::s3
