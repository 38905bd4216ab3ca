#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "absl/status/statusor.h"
#include "format/compression/byte_stream.h"

struct inflate_state;  // NOLINT(readability-identifier-naming): ISA-L's name.

namespace partingest {

// Inflates one deflate stream after another, and takes from its input no byte beyond their ends.
class Inflater {
 public:
  explicit Inflater(Window& in);
  ~Inflater();

  void Start();
  // Zero means the end of the current deflate stream.
  absl::StatusOr<size_t> Read(std::span<char> out);

 private:
  Window& in_;
  std::unique_ptr<inflate_state> state_;
  // Bytes at the front of `in_` that ISA-L holds among its bits, and may turn out not to need.
  size_t held_ = 0;
};

}  // namespace partingest
