#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace partingest::cli {

// Standard output and standard error. Thread-safe.
class Console {
 public:
  Console();
  // For one of several pipelines: it keeps what is printed, and tells `whole` the rest under
  // `label`.
  Console(Console& whole, std::string label);

  std::string TakePrinted();

  // A command's result, on stdout. Returns false once nothing more can be written, so that a long
  // listing can end early.
  bool Print(std::string_view text);

  // One line on stderr, made printable.
  void Tell(std::string_view line);
  // The same for a line that is safe as it is, such as JSON.
  void TellVerbatim(std::string_view line);

  // Whether stderr is a terminal.
  bool interactive() const { return interactive_; }

  // A line on the terminal that the next output replaces. Calls in quick succession are dropped.
  void ShowProgress(std::string_view line);

  // Whether Print has been called.
  bool printed() const;

  // Writes what is buffered, and reports any output that was lost. A reader that went away, as
  // `head` does, is no error.
  absl::Status Flush();

 private:
  void ClearProgress();

  const bool interactive_;
  Console* const whole_ = nullptr;
  const std::string label_;
  std::string kept_;
  mutable std::mutex mutex_;
  bool printed_ = false;
  int output_error_ = 0;
  bool progress_shown_ = false;
  std::chrono::steady_clock::time_point next_progress_;
};

}  // namespace partingest::cli
