#include <string>

#include "partingest/azure.h"
#include "partingest/registry.h"
#include "storage_queue.h"

namespace partingest {

void RegisterAzure(Registry& registry) {
  registry.AddStore("az", [](const std::string& url, const AdapterOptions& options) {
    return NewAzureStore(url, options);
  });
  registry.AddQueue("az", azure::OpenQueueForSource);
}

}  // namespace partingest
