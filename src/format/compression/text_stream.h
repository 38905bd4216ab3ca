#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "base/transcoder.h"
#include "format/compression/byte_stream.h"
#include "partingest/decoder.h"

namespace partingest {

inline constexpr std::string_view kUtf8Bom = "\xEF\xBB\xBF";

// The start of a text as TextStream gives it.
std::string HeadAsUtf8(std::string_view head, std::string_view declared_encoding);

// An input's text as UTF-8, without its byte order mark. That mark decides the encoding; then the
// declared one, a value of CsvOptions::encoding; then the zero bytes that UTF-16 leaves in ASCII.
class TextStream final : public ByteStream {
 public:
  TextStream(Input& input, std::string_view declared_encoding)
      : bytes_(input), declared_encoding_(declared_encoding) {}

  absl::StatusOr<size_t> Read(std::span<char> out) override;

 private:
  class InputBytes final : public ByteStream {
   public:
    explicit InputBytes(Input& input) : input_(input) {}
    absl::StatusOr<size_t> Read(std::span<char> out) override { return input_.Read(out); }

   private:
    Input& input_;
  };

  void Start();

  InputBytes bytes_;
  Window in_{bytes_};
  std::string_view declared_encoding_;
  // Empty until the first Read.
  std::string encoding_;
  // None for UTF-8.
  std::optional<Transcoder> transcoder_;
  std::string converted_;
  std::string_view unread_;  // The end of `converted_`.
};

}  // namespace partingest
