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
#include "source/reading/version_reader.h"

namespace partingest {

// One object version, read a range at a time on the caller's thread.
class RangedBytes final : public StoredBytes {
 public:
  // `store` fills every read, as WithRetries makes it. It and `limits` outlive this.
  RangedBytes(ObjectStore& store, ObjectInfo object, size_t range, const Limits& limits)
      : object_(store, std::move(object)), range_(range), limits_(&limits) {}
  // Checksums the bytes on the way, so only the stored ones will do.
  RangedBytes(ObjectStore& store, ObjectInfo object, size_t range, Digest::Kind checksum)
      : object_(store, std::move(object)), range_(range), digest_(std::in_place, checksum) {}

  uint64_t size() const override { return object_.size(); }
  absl::StatusOr<std::string_view> Next() override;
  absl::Status ReadAt(uint64_t offset, std::span<char> out) override;

  // Reads what Next has not, and returns the checksum of the whole. Call it once.
  absl::StatusOr<std::string> Checksum();

  // The store's first error, which tells an unreadable object from a bad one.
  const absl::Status& error() const { return error_; }

 private:
  VersionReader object_;
  const size_t range_;
  // One of these two is set.
  const Limits* limits_ = nullptr;
  std::optional<Digest> digest_;
  // `current_` holds the bytes that end at `position_`.
  std::string current_;
  uint64_t position_ = 0;
  absl::Status error_;
};

}  // namespace partingest
