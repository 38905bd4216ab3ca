#include "base/digest.h"

#include <openssl/evp.h>

#include <array>

#include "absl/strings/escaping.h"
#include "fmt/format.h"

namespace partingest {

Digest::Digest(Kind kind)
    : kind_(kind),
      state_(EVP_MD_CTX_new(), EVP_MD_CTX_free),
      ok_(state_ != nullptr &&
          EVP_DigestInit_ex(state_.get(), kind == kMd5 ? EVP_md5() : EVP_sha256(), nullptr) == 1) {}

void Digest::Add(std::string_view bytes) {
  ok_ = ok_ && EVP_DigestUpdate(state_.get(), bytes.data(), bytes.size()) == 1;
}

absl::StatusOr<std::string> Digest::Finish() {
  std::array<unsigned char, EVP_MAX_MD_SIZE> value{};
  unsigned size = 0;
  if (!ok_ || EVP_DigestFinal_ex(state_.get(), value.data(), &size) != 1) {
    return absl::UnimplementedError(
        fmt::format("this system's OpenSSL does not offer {}", Name(kind_)));
  }
  return absl::BytesToHexString({reinterpret_cast<const char*>(value.data()), size});
}

}  // namespace partingest
