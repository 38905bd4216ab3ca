#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "format/compression/byte_stream.h"

struct inflate_state;  // NOLINT(readability-identifier-naming): ISA-L's name.

namespace partingest {

// Inflates one deflate stream after another, and takes from its input no byte beyond their ends.
class Inflater {
 public:
  // `container` names the format in errors.
  Inflater(Window& in, std::string_view container);
  ~Inflater();

  void Start();
  // Zero means the end of the current deflate stream.
  absl::StatusOr<size_t> Read(std::span<char> out);

 private:
  Window& in_;
  std::string_view container_;
  std::unique_ptr<inflate_state> state_;
  // Bytes at the front of `in_` that ISA-L holds among its bits, and may turn out not to need.
  size_t held_ = 0;
};

}  // namespace partingest
