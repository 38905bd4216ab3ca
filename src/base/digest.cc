#include "base/digest.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>

#include <array>
#include <stdexcept>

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

void RequireHash(bool worked) {
  if (!worked) throw std::runtime_error("OpenSSL could not compute SHA-256");
}

const unsigned char* BytesIn(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

}  // namespace

TextHasher::TextHasher(std::string_view key)
    : plain_(nullptr, EVP_MD_CTX_free), keyed_(nullptr, EVP_MAC_CTX_free) {
  if (key.empty()) {
    plain_.reset(EVP_MD_CTX_new());
    RequireHash(plain_ != nullptr && EVP_DigestInit_ex2(plain_.get(), EVP_sha256(), nullptr) == 1);
    return;
  }
  const std::unique_ptr<EVP_MAC, void (*)(EVP_MAC*)> hmac(EVP_MAC_fetch(nullptr, "HMAC", nullptr),
                                                          EVP_MAC_free);
  if (hmac != nullptr) keyed_.reset(EVP_MAC_CTX_new(hmac.get()));
  std::string digest = "SHA256";
  const std::array settings = {
      OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, digest.data(), 0),
      OSSL_PARAM_construct_end()};
  RequireHash(keyed_ != nullptr &&
              EVP_MAC_init(keyed_.get(), BytesIn(key), key.size(), settings.data()) == 1);
}

TextHasher::Bytes TextHasher::Of(std::string_view text) {
  Bytes hash{};
  RequireHash(keyed_ != nullptr
                  ? EVP_MAC_init(keyed_.get(), nullptr, 0, nullptr) == 1 &&
                        EVP_MAC_update(keyed_.get(), BytesIn(text), text.size()) == 1 &&
                        EVP_MAC_final(keyed_.get(), hash.data(), nullptr, hash.size()) == 1
                  : EVP_DigestInit_ex2(plain_.get(), nullptr, nullptr) == 1 &&
                        EVP_DigestUpdate(plain_.get(), text.data(), text.size()) == 1 &&
                        EVP_DigestFinal_ex(plain_.get(), hash.data(), nullptr) == 1);
  return hash;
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
