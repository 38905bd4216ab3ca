#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

struct evp_md_ctx_st;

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

}  // namespace partingest
