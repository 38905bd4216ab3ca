#include "server.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <sstream>
#include <vector>

#include "absl/time/clock.h"
#include "fmt/format.h"
#include "gtest/gtest.h"
#include "support/servers.h"

namespace partingest::testing {
namespace {

std::string TextOfFile(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

}  // namespace

const SftpServer* SftpServer::Get() {
  static const SftpServer kServer;
  if (!kServer.port_.empty()) return &kServer;
  if (!kServer.log_.empty() || EnvironmentVariable("CI") == "true") {
    ADD_FAILURE() << "rclone did not start; use ./dev test. " << kServer.log_;
  }
  return nullptr;
}

SftpServer::SftpServer() {
  std::vector<std::string> words = {"rclone",
                                    "serve",
                                    "sftp",
                                    files_.path(),
                                    "--addr=127.0.0.1:0",
                                    "--user=feed",
                                    "--pass=s3cret",
                                    "--authorized-keys=",
                                    "--config=",
                                    "--cache-dir=" + own_.path(),
                                    "--dir-cache-time=0"};
  std::vector<char*> arguments(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
  const std::string log = own_.path("log");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, 1, log.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&actions, 1, 2);
  if (posix_spawnp(&pid_, "rclone", &actions, nullptr, arguments.data(), environ) != 0) pid_ = 0;
  posix_spawn_file_actions_destroy(&actions);

  constexpr std::string_view kReady = "listening on 127.0.0.1:";
  for (int i = 0; pid_ != 0 && port_.empty() && i < 6000; ++i) {
    absl::SleepFor(absl::Milliseconds(20));
    if (waitpid(pid_, nullptr, WNOHANG) != 0) pid_ = 0;
    log_ = TextOfFile(log);
    const size_t start = log_.find(kReady);
    const size_t end = log_.find('\n', start);
    if (end != log_.npos) port_ = log_.substr(start + kReady.size(), end - start - kReady.size());
  }
  own_.Write("known_hosts", fmt::format("[127.0.0.1]:{} {}", port_,
                                        TextOfFile(own_.path("serve-sftp/id_ed25519.pub"))));
}

SftpServer::~SftpServer() {
  if (pid_ == 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

std::string SftpServer::url(const std::string& folder) const {
  return fmt::format("sftp://feed@127.0.0.1:{}/{}", port_, folder);
}

AdapterOptions SftpServer::options() const {
  return {{"password", "s3cret"}, {"known_hosts_file", own_.path("known_hosts")}};
}

}  // namespace partingest::testing
