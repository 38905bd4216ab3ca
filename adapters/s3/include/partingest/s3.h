#pragma once

// Amazon S3, and servers that speak its protocol, as an ObjectStore. A version is an ETag.
//
// A store starts the AWS SDK at its first request, and shuts it down when it is destroyed. The SDK
// counts those calls and keeps the first caller's SDKOptions. So if your program uses the SDK too,
// call Aws::InitAPI before that request. Set httpOptions.preservePathSeparators there if keys can
// hold "//".

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "partingest/object_store.h"
#include "partingest/options.h"

namespace Aws::S3 {
class S3Client;
}  // namespace Aws::S3

namespace partingest {

class Registry;

// After `bucket` and `root`, these are the names in a pipeline file's `source.options`.
struct S3Options {
  std::string bucket;
  // The folder that keys are relative to, with or without its last '/'. Empty: the whole bucket.
  std::string root;
  // Accepts the charges of a Requester Pays bucket.
  bool requester_pays = false;

  // Default: as the SDK finds it, in the environment, the profile or the instance's metadata.
  std::string region;
  // Another server, such as "http://127.0.0.1:9000". See also `virtual_hosted`.
  std::string endpoint;

  // Credentials come from this profile alone. Default: from the environment, its profile, or the
  // container's or instance's role.
  std::string profile;
  // Sends no credentials, for a public bucket.
  bool anonymous = false;
  // A role to assume with those credentials, and again before each session ends.
  std::string role_arn;
  std::string external_id;
  // Default: "partingest".
  std::string role_session_name;
  // Where to assume any role. Default: `endpoint`, for `role_arn` only; else AWS_ENDPOINT_URL_STS;
  // else the region's STS.
  std::string sts_endpoint;

  absl::Duration connect_timeout = absl::Seconds(10);
  // A request is given up when no byte has moved for this long.
  absl::Duration stall_timeout = absl::Seconds(30);

  // Addresses a bucket at `endpoint` as BUCKET.HOST, for a server that refuses paths.
  bool virtual_hosted = false;
};

// These do no I/O. kInvalidArgument names the setting.
absl::StatusOr<std::shared_ptr<ObjectStore>> NewS3Store(S3Options options);

// From "s3://bucket/root", where the root is not percent-encoded, and options as text.
absl::StatusOr<std::shared_ptr<ObjectStore>> NewS3Store(std::string_view url,
                                                        const AdapterOptions& options = {});

// Uses your own client. Only `bucket`, `root` and `requester_pays` then apply. Keep the SDK running
// for as long as the store lives. Turn the client's retries off, since the pipeline has its own,
// and give it as many connections as `limits.requests`.
absl::StatusOr<std::shared_ptr<ObjectStore>> NewS3Store(S3Options options,
                                                        std::shared_ptr<Aws::S3::S3Client> client);

// Adds the scheme "s3".
void RegisterS3(Registry& registry);

}  // namespace partingest
