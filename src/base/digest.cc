#include "base/digest.h"

// EVP_MAC allocates for each text, which triples the cost of a short one. The older calls do not.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/evp.h>
#include <openssl/sha.h>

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

namespace {

TextHasher::Bytes HashFrom(SHA256_CTX state, const void* data, size_t size) {
  TextHasher::Bytes hash;
  SHA256_Update(&state, data, size);
  SHA256_Final(hash.data(), &state);
  return hash;
}

// `key` fits a block. See RFC 2104.
std::shared_ptr<const SHA256_CTX> StateAfter(std::string_view key, char pad) {
  auto state = std::make_shared<SHA256_CTX>();
  SHA256_Init(state.get());
  if (key.empty()) return state;
  std::string block(key);
  block.resize(SHA256_CBLOCK);
  for (char& byte : block) byte = static_cast<char>(byte ^ pad);
  SHA256_Update(state.get(), block.data(), block.size());
  return state;
}

}  // namespace

TextHasher::TextHasher(std::string_view key) : inner_(StateAfter("", 0)) {
  if (key.empty()) return;
  const Bytes shortened = Of(key);
  if (key.size() > SHA256_CBLOCK)
    key = {reinterpret_cast<const char*>(shortened.data()), shortened.size()};
  inner_ = StateAfter(key, 0x36);
  outer_ = StateAfter(key, 0x5C);
}

TextHasher::Bytes TextHasher::Of(std::string_view text) const {
  const Bytes hash = HashFrom(*inner_, text.data(), text.size());
  return outer_ == nullptr ? hash : HashFrom(*outer_, hash.data(), hash.size());
}

std::string_view TextHasher::HexOf(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  char* next = hex_.data();
  for (const unsigned char byte : Of(text)) {
    *next++ = kDigits[byte / 16];
    *next++ = kDigits[byte % 16];
  }
  return {hex_.data(), hex_.size()};
}

}  // namespace partingest
