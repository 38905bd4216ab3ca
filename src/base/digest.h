#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

struct evp_md_ctx_st;
struct SHA256state_st;  // NOLINT(readability-identifier-naming): OpenSSL's name.

namespace partingest {

// A checksum of bytes that come in pieces.
class Digest {
 public:
  enum Kind { kMd5, kSha256 };

  explicit Digest(Kind kind);

  void Add(std::string_view bytes);
  // In lower-case hexadecimal; call it once. kUnimplemented if OpenSSL refuses the algorithm, as it
  // does MD5 under FIPS.
  absl::StatusOr<std::string> Finish();

  static std::string_view Name(Kind kind) { return kind == kMd5 ? "MD5" : "SHA-256"; }

 private:
  Kind kind_;
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> state_;
  bool ok_;
};

// SHA-256 of one short text after another or, with a key, HMAC-SHA-256. For one thread.
class TextHasher {
 public:
  using Bytes = std::array<unsigned char, 32>;

  explicit TextHasher(std::string_view key = "");

  Bytes Of(std::string_view text) const;
  // In lower case. It lasts until the next call.
  std::string_view HexOf(std::string_view text);

 private:
  // The states after the key's inner and outer blocks. Without a key there is no outer one.
  std::shared_ptr<const SHA256state_st> inner_;
  std::shared_ptr<const SHA256state_st> outer_;
  std::array<char, 64> hex_{};
};

}  // namespace partingest
