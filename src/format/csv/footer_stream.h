#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "format/compression/byte_stream.h"
#include "partingest/record_options.h"

namespace partingest {

// A text without the rows that `skip_footer` drops. They are found from the end, since a trailer
// need not be valid CSV.
class FooterStream final : public ByteStream {
 public:
  // Both outlive it.
  FooterStream(ByteStream& text, const CsvOptions& csv) : in_(text), csv_(csv) {}

  absl::StatusOr<size_t> Read(std::span<char> out) override;

 private:
  Window in_;
  const CsvOptions& csv_;
  bool began_ = false;
  // What is left above the footer, once the end is in sight.
  std::optional<size_t> left_;
};

}  // namespace partingest
