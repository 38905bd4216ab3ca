#pragma once

// Amazon SQS as a Queue. It starts and stops the AWS SDK as a store does: see s3.h.

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "partingest/options.h"
#include "partingest/queue.h"
#include "partingest/s3.h"

namespace partingest {

struct SqsOptions {
  // Such as "https://sqs.eu-west-1.amazonaws.com/123456789012/events".
  std::string url;
  // Where requests go. Default: AWS_ENDPOINT_URL_SQS, AWS_ENDPOINT_URL, then the server in `url`.
  std::string endpoint;
  // The longest that one request waits for messages, from 1s to 20s. The SDK cannot interrupt a
  // request, so a stop can take this long. An idle queue costs one request for each such wait.
  absl::Duration longest_poll = absl::Seconds(2);
};

// These do no I/O. kInvalidArgument names the setting.
//
// Credentials, timeouts and the region are as for a store with the options `access`, except that a
// region in the queue's URL wins and that `anonymous` does not apply.
absl::StatusOr<std::shared_ptr<Queue>> NewSqsQueue(SqsOptions options, S3Options access = {});

// With a pipeline's `source.options`.
absl::StatusOr<std::shared_ptr<Queue>> NewSqsQueueForSource(SqsOptions options,
                                                            const SourceOptions& source);

}  // namespace partingest
