#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "format/compression/byte_stream.h"
#include "format/json/value_scanner.h"

namespace partingest {

// A position in JSON text. It can look ahead, and keep the start of what it passes for a reject.
class JsonCursor {
 public:
  static constexpr int kEnd = -1;

  explicit JsonCursor(Window& in) : in_(in) {}

  Window& window() { return in_; }
  std::string_view view() const { return in_.view(); }

  // The byte `offset` ahead, or kEnd.
  int At(size_t offset) {
    return in_.Has(offset + 1) ? static_cast<unsigned char>(view()[offset]) : kEnd;
  }
  // The offset of the first byte from `offset` on that is not one of `spaces`. It looks a MiB ahead
  // at most.
  size_t After(size_t offset, std::string_view spaces = " \t\r\n");

  void Skip(size_t size) {
    if (keeping_) Keep(size);
    in_.Skip(size);
  }
  // Returns At(0) afterwards.
  int SkipSpace();

  // Scans on from `size` bytes ahead, and moves `size` to the stop. kMore means the end of the text
  // or, if `size` is above `limit`, of the patience.
  ValueScanner::Stop Scan(ValueScanner& scanner, size_t& size, size_t limit);
  // The same, past the ends of lines.
  ValueScanner::Stop ScanLines(ValueScanner& scanner, size_t& size, size_t limit);
  // Skips to the scanner's next stop without holding what it passes. kMore is the end of the text.
  ValueScanner::Stop SkipToStop(ValueScanner& scanner);
  // The same, past the ends of lines.
  ValueScanner::Stop SkipValue(ValueScanner& scanner);

  void StartKeeping();
  // What was skipped since StartKeeping, up to a byte more than a reject keeps.
  std::string_view StopKeeping();

 private:
  void Keep(size_t size);

  Window& in_;
  bool keeping_ = false;
  std::string kept_;
};

}  // namespace partingest
