#include <string>

#include "partingest/registry.h"
#include "partingest/s3.h"
#include "partingest/sqs.h"

namespace partingest {

void RegisterS3(Registry& registry) {
  registry.AddStore("s3", [](const std::string& url, const AdapterOptions& options) {
    return NewS3Store(url, options);
  });
  registry.AddQueue("s3", [](const QueueOptions& queue, const SourceOptions& source) {
    return NewSqsQueueForSource({.url = queue.url, .endpoint = queue.endpoint}, source);
  });
}

}  // namespace partingest
