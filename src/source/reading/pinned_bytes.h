#pragma once

#include <cstddef>
#include <cstdint>
#include <future>
#include <span>
#include <string>
#include <string_view>

#include "base/thread_pool.h"
#include "format/object_decoder.h"
#include "source/reading/content_digest.h"
#include "source/reading/version_reader.h"

namespace partingest {

// One object version, read from a store in ranges, one range ahead of the decoder.
class PinnedBytes final : public StoredBytes {
 public:
  // `head` is what object.ReadHead gave. Reads ahead run on `io`. The references outlive it.
  PinnedBytes(const VersionReader& object, std::string head, size_t range, ThreadPool& io);
  PinnedBytes(const PinnedBytes&) = delete;
  PinnedBytes& operator=(const PinnedBytes&) = delete;
  ~PinnedBytes() override;

  uint64_t size() const override { return object_.size(); }
  absl::StatusOr<std::string_view> Next() override;
  absl::Status ReadAt(uint64_t offset, std::span<char> out) override;

  // Of the whole object. It reads whatever the decoder has not.
  absl::StatusOr<uint64_t> FinishDigest();

  // The store's first error, which tells an unreadable object from a bad one.
  const absl::Status& error() const { return error_; }

 private:
  void ReadAhead();

  const VersionReader& object_;
  const size_t range_;
  ThreadPool& io_;
  // `current_` holds the bytes that end at `position_`.
  std::string current_;
  uint64_t position_;
  bool head_taken_ = false;
  std::string ahead_;
  std::future<absl::Status> ahead_read_;
  ContentDigest digest_;
  absl::Status error_;
};

}  // namespace partingest
