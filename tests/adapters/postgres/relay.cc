#include "adapters/postgres/relay.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <optional>
#include <utility>

#include "gtest/gtest.h"

namespace partingest::testing {
namespace {

sockaddr_in Loopback(int port) {
  return {.sin_family = AF_INET,
          .sin_port = htons(static_cast<uint16_t>(port)),
          .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

// Empty once the other end has closed.
std::string Receive(int socket) {
  std::string bytes(1 << 16, '\0');
  bytes.resize(std::max<ssize_t>(recv(socket, bytes.data(), bytes.size(), 0), 0));
  return bytes;
}

}  // namespace

Relay::Relay(const std::string& url) : listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address = Loopback(0);
  socklen_t size = sizeof address;
  EXPECT_EQ(bind(listener_, reinterpret_cast<sockaddr*>(&address), size), 0);
  EXPECT_EQ(getsockname(listener_, reinterpret_cast<sockaddr*>(&address), &size), 0);
  EXPECT_EQ(listen(listener_, 16), 0);
  const size_t port = url.find(':', url.find('@')) + 1;
  server_port_ = std::stoi(url.substr(port));
  url_ = url.substr(0, port) + std::to_string(ntohs(address.sin_port)) +
         url.substr(url.find('/', port));
  acceptor_ = std::jthread([this] {
    for (int client = 0; (client = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
      carriers_.emplace_back([this, client] { Carry(client); });
    }
  });
}

Relay::~Relay() {
  shutdown(listener_, SHUT_RDWR);
  acceptor_.join();
  carriers_.clear();
  close(listener_);
}

void Relay::Inject(Fault fault, std::string text) {
  const std::scoped_lock lock(mutex_);
  fault_ = fault;
  text_ = std::move(text);
  injected_ = false;
}

void Relay::Carry(int client) {
  const int server = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const sockaddr_in address = Loopback(server_port_);
  EXPECT_EQ(connect(server, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  const int on = 1;
  for (const int end : {client, server}) setsockopt(end, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  std::array<pollfd, 2> ends = {{{client, POLLIN}, {server, POLLIN}}};
  std::optional<Fault> fault;
  while (poll(ends.data(), ends.size(), -1) > 0) {
    if (ends[1].revents != 0) {
      const std::string answer = Receive(server);
      if (answer.empty() || fault == kLoseAnswer) break;
      send(client, answer.data(), answer.size(), MSG_NOSIGNAL);
      continue;
    }
    std::string request = Receive(client);
    if (request.empty()) break;
    std::unique_lock lock(mutex_);
    if (const size_t at = request.find(text_); !text_.empty() && at != std::string::npos) {
      fault = fault_;
      text_.clear();
      injected_ = true;
      // The server does not even learn that the client has gone.
      if (fault == kStall) {
        request.resize(at);
        ends[0].fd = -1;
      }
    }
    lock.unlock();
    send(server, request.data(), request.size(), MSG_NOSIGNAL);
  }
  close(client);
  close(server);
}

}  // namespace partingest::testing
