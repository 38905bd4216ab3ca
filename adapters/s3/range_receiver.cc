#include "range_receiver.h"

#include <algorithm>

#include "common/store_options.h"
#include "fmt/format.h"

namespace partingest::s3 {

std::string VersionOfETag(std::string_view etag) {
  if (etag.size() >= 2 && etag.starts_with('"') && etag.ends_with('"')) {
    etag = etag.substr(1, etag.size() - 2);
  }
  return std::string(etag);
}

void RangeReceiver::Begin(const Headers& headers) {
  const bool success = headers.status / 100 == 2;
  refusal_ = success ? Check(headers) : absl::OkStatus();
  accepted_ = success && refusal_.ok();
  received_ = 0;
  str("");
}

absl::Status RangeReceiver::Check(const Headers& headers) const {
  const std::string version = VersionOfETag(headers.etag);
  // A server that changes the encoding makes the ETag a weak one.
  if (headers.transformations.find("gunzipped") != std::string::npos ||
      version == fmt::format("W/\"{}\"", object_.version)) {
    return absl::UnimplementedError(std::string(internal::kRecodedByServer));
  }
  if (headers.etag.empty()) {
    return absl::UnknownError("the answer has no ETag, so it may be of another version");
  }
  if (version != object_.version) {
    return absl::AbortedError("another version has replaced it");
  }
  const bool as_asked =
      headers.status == 206
          ? headers.content_range.starts_with(fmt::format("bytes {}-", offset_))
          : out_.size() == object_.size && headers.content_length == std::to_string(object_.size);
  if (as_asked) return absl::OkStatus();
  return absl::UnknownError("the server ignored the Range header");
}

// Taking fewer bytes than offered ends the transfer.
std::streamsize RangeReceiver::xsputn(const char* data, std::streamsize size) {
  constexpr std::streamsize kMaxErrorSize = 1 << 20;
  if (!accepted_) {
    const bool wanted = refusal_.ok() && pptr() - pbase() < kMaxErrorSize;
    return wanted ? std::stringbuf::xsputn(data, size) : 0;
  }
  const size_t taken = std::min(static_cast<size_t>(size), out_.size() - received_);
  std::copy_n(data, taken, out_.data() + received_);
  received_ += taken;
  return static_cast<std::streamsize>(taken);
}

}  // namespace partingest::s3
