#include "cli/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <system_error>
#include <utility>

#include "cli/text.h"

namespace partingest::cli {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";
constexpr std::chrono::milliseconds kProgressInterval(100);

bool Write(std::string_view text, std::FILE* file) {
  return std::fwrite(text.data(), 1, text.size(), file) == text.size();
}

bool StderrIsTerminal() {
  const char* type = std::getenv("TERM");  // NOLINT(concurrency-mt-unsafe): nothing sets any.
  return isatty(STDERR_FILENO) == 1 && (type == nullptr || std::string_view(type) != "dumb");
}

size_t TerminalWidth() {
  winsize size = {};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

Console::Console() : interactive_(StderrIsTerminal()) {}

Console::Console(Console& whole, std::string label)
    : interactive_(whole.interactive_), whole_(&whole), label_(std::move(label)) {}

std::string Console::TakePrinted() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(kept_, "");
}

bool Console::Print(std::string_view text) {
  const std::scoped_lock lock(mutex_);
  ClearProgress();
  printed_ = true;
  if (whole_ != nullptr) {
    kept_ += text;
    return true;
  }
  if (output_error_ == 0 && !Write(text, stdout)) output_error_ = errno;
  return output_error_ == 0;
}

void Console::Tell(std::string_view line) { TellVerbatim(Printable(label_ + std::string(line))); }

void Console::TellVerbatim(std::string_view line) {
  if (whole_ != nullptr) {
    whole_->TellVerbatim(line);
    return;
  }
  const std::scoped_lock lock(mutex_);
  ClearProgress();
  Write(std::string(line) + '\n', stderr);
}

void Console::ShowProgress(std::string_view line) {
  if (whole_ != nullptr) {
    whole_->ShowProgress(Printable(label_).append(line));
    return;
  }
  const std::scoped_lock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (!interactive_ || now < next_progress_) return;
  next_progress_ = now + kProgressInterval;
  progress_shown_ = true;
  // A line that wraps could not be erased.
  Write(std::string(kEraseLine).append(line.substr(0, TerminalWidth() - 1)), stderr);
}

bool Console::printed() const {
  const std::scoped_lock lock(mutex_);
  return printed_;
}

absl::Status Console::Flush() {
  const std::scoped_lock lock(mutex_);
  ClearProgress();
  if (std::fflush(stdout) != 0 && output_error_ == 0) output_error_ = errno;
  if (output_error_ == 0 || output_error_ == EPIPE) return absl::OkStatus();
  return absl::UnavailableError("cannot write to stdout: " +
                                std::generic_category().message(output_error_));
}

void Console::ClearProgress() {
  if (progress_shown_) Write(kEraseLine, stderr);
  progress_shown_ = false;
}

}  // namespace partingest::cli
