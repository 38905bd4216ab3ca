#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "format/compression/byte_stream.h"
#include "partingest/decoder.h"

namespace partingest {

inline constexpr std::string_view kUtf8Bom = "\xEF\xBB\xBF";

enum class Encoding { kUtf8, kUtf16Le, kUtf16Be, kLatin1, kWindows1252 };

// A byte order mark decides; then `declared`, a value of CsvOptions::encoding; then the zero bytes
// that UTF-16 leaves in ASCII text.
Encoding DetectEncoding(std::string_view head, std::string_view declared);

// Appends the whole characters of `bytes` to `out` as UTF-8, and returns how many bytes they took.
// What is invalid stays invalid, so that its record is rejected.
size_t AppendAsUtf8(Encoding encoding, std::string_view bytes, std::string& out);

// An input's text as UTF-8, without its byte order mark.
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
  std::optional<Encoding> encoding_;
  std::string converted_;
  std::string_view unread_;  // The end of `converted_`.
};

}  // namespace partingest
