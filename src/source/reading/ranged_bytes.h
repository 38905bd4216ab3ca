#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/digest.h"
#include "format/object_decoder.h"
#include "partingest/object_store.h"

namespace partingest {

// One object version, read a range at a time on the caller's thread, and checksummed on the way if
// that is asked for.
class RangedBytes final : public StoredBytes {
 public:
  // `store` fills every read, as WithRetries makes it, and outlives this.
  RangedBytes(ObjectStore& store, ObjectInfo object, size_t range,
              std::optional<Digest::Kind> checksum = std::nullopt)
      : store_(store), object_(std::move(object)), range_(range) {
    if (checksum) digest_.emplace(*checksum);
  }

  uint64_t size() const override { return object_.size; }
  absl::StatusOr<std::string_view> Next() override;
  absl::Status ReadAt(uint64_t offset, std::span<char> out) override;

  // Reads what Next has not, and returns the checksum of the whole. Call it once.
  absl::StatusOr<std::string> Checksum();

  // The store's first error, which tells an unreadable object from a bad one.
  const absl::Status& error() const { return error_; }

 private:
  ObjectStore& store_;
  const ObjectInfo object_;
  const size_t range_;
  std::optional<Digest> digest_;
  // `current_` holds the bytes that end at `position_`.
  std::string current_;
  uint64_t position_ = 0;
  absl::Status error_;
};

}  // namespace partingest
