#include <utility>

#include "base/status.h"
#include "common/store_options.h"
#include "partingest/pubsub.h"
#include "partingest/registry.h"

namespace partingest {
namespace {

absl::StatusOr<std::shared_ptr<Queue>> OpenSubscription(const QueueOptions& queue,
                                                        const SourceOptions& source) {
  // The other options are the store's alone.
  AdapterOptions shared = source.options;
  std::erase_if(shared, [](const auto& option) {
    return option.first != "credentials_file" && option.first != "stall_timeout";
  });
  PubSubOptions options{.subscription = queue.url, .endpoint = queue.endpoint};
  PARTINGEST_RETURN_IF_ERROR(
      internal::StoreSettings("GCS").Parse(shared, {{"credentials_file", &options.credentials_file},
                                                    {"stall_timeout", &options.stall_timeout}}));
  return NewPubSubQueue(std::move(options));
}

}  // namespace

void RegisterPubSub(Registry& registry) { registry.AddQueue("gs", OpenSubscription); }

}  // namespace partingest
