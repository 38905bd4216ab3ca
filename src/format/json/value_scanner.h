#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace partingest {

// Finds where a JSON value ends, piece by piece and in constant memory. It follows strings and
// brackets only: what lies between them is for the parser to check.
class ValueScanner {
 public:
  enum Stop {
    kMore,     // The text ran out.
    kLineEnd,  // Before a line feed within the value. The next call goes past it.
    kDone,     // After the value.
    kBroken,   // Before a line feed within a string, or a bracket that opens where none can.
  };

  // Goes on from `at`, and moves it to the stop.
  Stop Scan(std::string_view text, size_t& at);

  int64_t depth() const { return depth_; }

 private:
  Stop ScanString(std::string_view text, size_t& at);

  int64_t depth_ = 0;
  bool in_string_ = false;
  bool in_bare_value_ = false;
  bool escaped_ = false;
  bool value_may_start_ = true;
  bool at_line_end_ = false;
};

}  // namespace partingest
