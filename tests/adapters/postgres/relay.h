#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace partingest::testing {

// Passes connections on loopback through to the test server, and breaks one on request.
class Relay {
 public:
  enum Fault {
    // The server gets the request, and the connection is cut instead of its answer.
    kLoseAnswer,
    // The server gets nothing from there on, and both ends stay open.
    kStall,
  };

  // `url` has the form postgresql://USER@127.0.0.1:PORT/...
  explicit Relay(const std::string& url);
  ~Relay();

  const std::string& url() const { return url_; }

  // Once, when a client next sends `text`.
  void Inject(Fault fault, std::string text);
  bool injected() const { return injected_; }

 private:
  void Carry(int client);

  int listener_;
  int server_port_ = 0;
  std::string url_;
  std::atomic<bool> injected_ = false;
  std::mutex mutex_;
  Fault fault_ = kStall;
  std::string text_;
  std::vector<std::jthread> carriers_;
  std::jthread acceptor_;
};

}  // namespace partingest::testing
