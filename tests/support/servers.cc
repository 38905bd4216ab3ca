#include "support/servers.h"

#include <cstdlib>
#include <random>

#include "conformance/test_macros.h"
#include "fmt/format.h"

namespace partingest::testing {

std::string EnvironmentVariable(const char* name) {
  const char* const value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): none is set now.
  return value == nullptr ? "" : value;
}

std::string ServerEndpoint(const char* variable) {
  std::string endpoint = EnvironmentVariable(variable);
  if (EnvironmentVariable("CI") == "true") {
    EXPECT_NE(endpoint, "") << variable << " is not set";
  }
  return endpoint;
}

bool IsRealBucketRun() {
  const std::string filter = GTEST_FLAG_GET(filter);
  return filter.starts_with("RealBucket/") && filter.find(':') == filter.npos;
}

std::string RandomName() {
  std::random_device random;
  return fmt::format("partingest-test-{:08x}{:08x}", random(), random());
}

std::optional<Place> RealBucket(const char* variable) {
  if (!IsRealBucketRun()) return std::nullopt;
  std::string path = EnvironmentVariable(variable);
  const size_t scheme_end = path.find("://");
  if (scheme_end == path.npos) {
    ADD_FAILURE() << variable << " must hold a bucket's URL";
    return std::nullopt;
  }
  path.erase(0, scheme_end + 3);
  if (!path.ends_with('/')) path += '/';
  const size_t slash = path.find('/');
  return Place{path.substr(0, slash), path.substr(slash + 1) + RandomName() + '/'};
}

void RemoveEverything(StoreHarness& harness) {
  ListRequest request;
  do {
    ASSERT_OK_AND_ASSIGN(const ListPage page, harness.store()->List(request));
    for (const ObjectInfo& object : page.objects) EXPECT_OK(harness.Remove(object.key));
    request.page = page.next_page;
  } while (!request.page.empty());
}

}  // namespace partingest::testing
