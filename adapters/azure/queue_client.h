#pragma once

#include <azure/core/http/http.hpp>
#include <azure/core/internal/http/pipeline.hpp>
#include <memory>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "partingest/azure.h"
#include "partingest/queue.h"

namespace partingest::azure {

// The three calls of the queue service's REST API that a receiver needs, with the
// credentials of the blob store. Each makes one attempt, and throws as the SDK's clients do.
// Thread-safe.
class QueueClient {
 public:
  // `url` is the queue's. `access` is resolved.
  QueueClient(const std::string& url, const AzureOptions& access);

  // Each `receipt` is the service's pop receipt.
  std::vector<QueueMessage> GetMessages(int count, absl::Duration visibility) const;
  void DeleteMessage(const std::string& id, const std::string& pop_receipt) const;
  // Returns the pop receipt that takes this one's place.
  std::string UpdateVisibility(const std::string& id, const std::string& pop_receipt,
                               absl::Duration visibility) const;

 private:
  Azure::Core::Url MessageUrl(const std::string& id, const std::string& pop_receipt) const;
  std::unique_ptr<Azure::Core::Http::RawResponse> Send(const Azure::Core::Http::HttpMethod& method,
                                                       const Azure::Core::Url& url) const;

  // With the SAS, if there is one.
  Azure::Core::Url messages_url_;
  const absl::Duration timeout_;
  std::unique_ptr<Azure::Core::Http::_internal::HttpPipeline> pipeline_;
};

}  // namespace partingest::azure
