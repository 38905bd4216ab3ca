#include "gcs_options.h"

#include <string>
#include <utility>

#include "base/status.h"
#include "common/store_options.h"

namespace partingest::gcs {
namespace {

constexpr internal::StoreSettings kSettings("GCS");

absl::Status BadUrl() {
  return absl::InvalidArgumentError(
      "a GCS URL has the form gs://bucket/folder/, with no credentials or port; a bucket's name "
      "holds letters, digits, '.', '-' and '_'");
}

}  // namespace

absl::StatusOr<Access> ParseOptions(std::string_view url, const AdapterOptions& settings) {
  const std::optional<BucketUrl> place = SplitBucketUrl(url, "gs");
  if (!place || internal::IsSignedUrl(url)) return BadUrl();
  Access options{{.bucket = place->bucket, .root = place->root}};
  PARTINGEST_RETURN_IF_ERROR(
      kSettings.Parse(settings, {
                                    {"anonymous", &options.anonymous},
                                    {"billing_project", &options.billing_project},
                                    {"credentials_file", &options.credentials_file},
                                    {"endpoint", &options.endpoint},
                                    {"stall_timeout", &options.stall_timeout},
                                    {"vended_token", &options.vended_token},
                                }));
  return options;
}

absl::StatusOr<Access> Resolve(Access options) {
  if (options.bucket.empty() || !internal::IsName(options.bucket)) return BadUrl();
  options.root = AsFolder(std::move(options.root));
  PARTINGEST_RETURN_IF_ERROR(kSettings.ResolveEndpoint("endpoint", options.endpoint));
  PARTINGEST_RETURN_IF_ERROR(kSettings.CheckTimeout("stall_timeout", options.stall_timeout));
  if (options.anonymous && !(options.credentials_file.empty() && options.billing_project.empty())) {
    return kSettings.Bad("anonymous", "cannot go with credentials_file or billing_project");
  }
  return options;
}

}  // namespace partingest::gcs
