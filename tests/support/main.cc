#include <netinet/in.h>
#include <sys/socket.h>

#include <cstdlib>
#include <string>

#include "gmock/gmock.h"
#include "support/servers.h"

namespace {

// A loopback address that this process holds until it ends, and that refuses every connection.
std::string DeadEnd() {
  const int holder = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof(address);
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(holder, generic, size) != 0 || getsockname(holder, generic, &size) != 0) std::abort();
  return "127.0.0.1:" + std::to_string(ntohs(address.sin_port));
}

// No test may reach a metadata service or pick up the machine's own credentials.
void IsolateFromClouds() {
  // NOLINTBEGIN(concurrency-mt-unsafe): there is no other thread yet.
  setenv("AWS_EC2_METADATA_DISABLED", "true", 1);
  setenv("AWS_REGION", "us-east-1", 1);
  setenv("AWS_ACCESS_KEY_ID", "minioadmin", 1);
  setenv("AWS_SECRET_ACCESS_KEY", "minioadmin", 1);
  setenv("AWS_CONFIG_FILE", "/dev/null", 1);
  setenv("AWS_SHARED_CREDENTIALS_FILE", "/dev/null", 1);
  const std::string dead_end = DeadEnd();
  setenv("GCE_METADATA_ROOT", dead_end.c_str(), 1);
  setenv("PUBSUB_EMULATOR_HOST", dead_end.c_str(), 1);
  setenv("CLOUD_STORAGE_EMULATOR_ENDPOINT", ("http://" + dead_end).c_str(), 1);
  for (const char* name :
       {"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI",
        "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_SESSION_TOKEN", "AWS_PROFILE", "AWS_ENDPOINT_URL",
        "GOOGLE_APPLICATION_CREDENTIALS", "CLOUD_STORAGE_TESTBENCH_ENDPOINT",
        "AZURE_STORAGE_ACCOUNT", "AZURE_STORAGE_CONNECTION_STRING", "AZURE_STORAGE_KEY",
        "AZURE_STORAGE_SAS_TOKEN"}) {
    unsetenv(name);
  }
  // NOLINTEND(concurrency-mt-unsafe)
}

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  if (!partingest::testing::IsRealBucketRun()) IsolateFromClouds();
  return RUN_ALL_TESTS();
}
