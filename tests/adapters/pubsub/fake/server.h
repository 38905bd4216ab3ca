#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "partingest/testing/memory_queue.h"

namespace partingest::testing {

struct FakePubSubOptions {
  // A stale receipt fails its request, whose details name it. Otherwise it is ignored.
  bool exactly_once = false;
  // In PEM. With these it speaks TLS.
  std::string certificate;
  std::string private_key;
};

// Pub/Sub's Pull, Acknowledge and ModifyAckDeadline over gRPC on loopback, for one subscription.
class FakePubSub {
 public:
  static constexpr const char* kSubscription = "projects/test/subscriptions/events";

  struct Request {
    std::string method;
    std::string authorization;
  };

  explicit FakePubSub(const FakePubSubOptions& options = {});
  FakePubSub(const FakePubSub&) = delete;
  FakePubSub& operator=(const FakePubSub&) = delete;
  ~FakePubSub();

  const std::string& endpoint() const { return endpoint_; }
  MemoryQueue& messages();
  std::vector<Request> requests();

  // The next request gets this answer, and has no effect.
  void FailNext(absl::Status status);

 private:
  class Service;

  std::unique_ptr<Service> service_;
  std::string endpoint_;
};

}  // namespace partingest::testing
