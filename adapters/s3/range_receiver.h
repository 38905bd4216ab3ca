#pragma once

#include <cstddef>
#include <cstdint>
#include <ios>
#include <span>
#include <sstream>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "partingest/object_store.h"

namespace partingest::s3 {

// An ETag without its quotes.
std::string VersionOfETag(std::string_view etag);

// Takes the body of the answer to a ranged GET. The bytes that were asked for go straight to the
// caller's buffer. Any other body is kept here, up to a limit, where the SDK can read an error.
class RangeReceiver final : public std::stringbuf {
 public:
  struct Headers {
    int status = 0;
    std::string etag;
    std::string content_range;
    std::string content_length;
    // What GCS says that it did to the body.
    std::string transformations;
  };

  RangeReceiver(const ObjectInfo& object, uint64_t offset, std::span<char> out)
      : object_(object), offset_(offset), out_(out) {}

  // Call it before the body of each answer.
  void Begin(const Headers& headers);

  // The bytes in the caller's buffer. They are good even if the transfer then broke off.
  size_t received() const { return received_; }

  // Why an answer that claimed success was refused; otherwise OK. It is kUnimplemented if the
  // server had compressed or decompressed the stored bytes.
  const absl::Status& refusal() const { return refusal_; }

 private:
  absl::Status Check(const Headers& headers) const;
  std::streamsize xsputn(const char* data, std::streamsize size) override;

  const ObjectInfo& object_;
  uint64_t offset_;
  std::span<char> out_;
  bool accepted_ = false;
  size_t received_ = 0;
  absl::Status refusal_;
};

}  // namespace partingest::s3
