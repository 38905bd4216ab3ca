#pragma once

#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "partingest/options.h"

namespace partingest::s3 {

// Signs requests to another AWS service with SigV4, as whoever a store with the same options is.
// It starts the SDK at its first request. For one thread at a time.
class Signer {
 public:
  // A region in `url`, as in https://glue.REGION.amazonaws.com, wins over the options'.
  static absl::StatusOr<std::shared_ptr<Signer>> Create(std::string service, const std::string& url,
                                                        const AdapterOptions& options);

  virtual ~Signer() = default;

  // Adds to `headers`. `url` is as it will be sent. With a body it is a POST, and otherwise a GET.
  virtual absl::Status Sign(const std::string& url, const std::string& body,
                            std::map<std::string, std::string>& headers) = 0;
};

}  // namespace partingest::s3
