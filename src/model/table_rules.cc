#include "model/table_rules.h"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace partingest {

namespace {

uint64_t FilterBitsOf(const ErasedHash& hash) {
  uint64_t bits = 0;
  for (size_t i = 4; i < 8; ++i) bits |= uint64_t{1} << (static_cast<unsigned char>(hash[i]) % 64);
  return bits;
}

}  // namespace

ErasedHash HashToErase(const TextHasher& keyed, const Value& value, const ColumnType& type) {
  const auto* stored = std::get_if<std::string_view>(&value);
  const std::string number = stored == nullptr ? ToString(value, type) : "";
  std::string_view text = stored == nullptr ? number : *stored;
  if (type.kind == ColumnType::kDecimal && type.scale > 0) {
    text = text.substr(0, text.find_last_not_of('0') + 1);
    if (text.ends_with('.')) text.remove_suffix(1);
  }
  ErasedHash hash;
  std::memcpy(hash.data(), keyed.Of(text).data(), hash.size());
  return hash;
}

ErasedSet::ErasedSet(const std::vector<ErasedHash>& hashes)
    : starts_((hashes.size() / 4) + 2), filter_(starts_.size()), hashes_(hashes.size()) {
  for (const ErasedHash& hash : hashes) {
    ++starts_[BucketOf(hash)];
    filter_[BucketOf(hash)] |= FilterBitsOf(hash);
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (const ErasedHash& hash : hashes) hashes_[--starts_[BucketOf(hash)]] = hash;
}

size_t ErasedSet::BucketOf(const ErasedHash& hash) const {
  uint64_t start = 0;
  for (size_t i = 0; i < 4; ++i) start = (start << 8) | static_cast<unsigned char>(hash[i]);
  return (start * (starts_.size() - 1)) >> 32;
}

bool ErasedSet::Holds(const ErasedHash& hash) const {
  const size_t bucket = BucketOf(hash);
  if ((FilterBitsOf(hash) & ~filter_[bucket]) != 0) return false;
  const auto end = hashes_.begin() + starts_[bucket + 1];
  return std::find(hashes_.begin() + starts_[bucket], end, hash) != end;
}

}  // namespace partingest
