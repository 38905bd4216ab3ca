// fake_pubsub [CERTIFICATE PRIVATE_KEY], both as PEM text, prints its endpoint and serves until its
// input ends. Each line of input is a JSON list of messages to publish, with "data" and
// "attributes". It answers each with the number of messages that remain and the last request's
// authorization.

#include <iostream>
#include <string>

#include "nlohmann/json.hpp"
#include "server.h"

// NOLINTNEXTLINE(bugprone-exception-escape): bad input is a fault of the test.
int main(int argc, char** argv) {
  partingest::testing::FakePubSubOptions options;
  if (argc == 3) options = {.certificate = argv[1], .private_key = argv[2]};
  partingest::testing::FakePubSub server(options);
  std::cout << std::unitbuf << server.endpoint() << '\n';
  for (std::string line; std::getline(std::cin, line);) {
    for (const nlohmann::json& message : nlohmann::json::parse(line)) {
      server.messages().SendWithAttributes(message.at("data"), message.at("attributes"));
    }
    const auto requests = server.requests();
    std::cout << nlohmann::json{{"remaining", server.messages().Remaining().size()},
                                {"authorization",
                                 requests.empty() ? "" : requests.back().authorization}}
              << '\n';
  }
}
