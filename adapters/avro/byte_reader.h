#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace partingest::avro {

class ByteSource {
 public:
  virtual ~ByteSource() = default;

  // The next piece, which lasts until the next call. Empty at the end.
  virtual absl::StatusOr<std::string_view> Next() = 0;
};

// Avro's primitive encodings. The first failure sticks and later reads give zeros, so that callers
// check ok() once for each value that they loop over, not at every byte.
class ByteReader {
 public:
  // `name` is what the source is called in errors.
  ByteReader(ByteSource& source, std::string_view name) : source_(&source), name_(name) {}
  // Of these bytes only.
  explicit ByteReader(std::string_view bytes) : name_("a record"), piece_(bytes) {}

  bool Boolean();
  float Float();
  double Double();
  int64_t Long();
  // A long that may not be negative.
  uint64_t Length();
  // How many items the next run of an array or map has. Zero ends it.
  uint64_t ItemCount();

  // The views last until the next call. Bytes holds them all in memory, so bound `size` first.
  std::string_view Bytes(uint64_t size);
  // At least one byte, unless `size` is zero or the reader has failed.
  std::string_view UpTo(uint64_t size);
  void Skip(uint64_t size);

  // What can be read without asking the source.
  std::string_view held() const { return piece_; }
  bool AtEnd() { return piece_.empty() && !Refill(); }

  // Makes the status kDataLoss, unless it has failed already.
  void Fail(std::string_view reason);
  bool ok() const { return status_.ok(); }
  const absl::Status& status() const { return status_; }

 private:
  bool Refill();
  // Whether there is a byte to read. Its absence is a failure.
  bool Demand();

  ByteSource* source_ = nullptr;
  std::string_view name_;
  std::string_view piece_;
  std::string joined_;
  absl::Status status_;
};

template <typename T>
T LittleEndian(std::string_view bytes) {
  T value = 0;
  for (size_t i = bytes.size(); i-- > 0;) value = (value << 8) | static_cast<uint8_t>(bytes[i]);
  return value;
}

// kDataLoss, for bytes that break the format.
absl::Status Damaged(std::string_view reason);

// The start of a name from the file, fit for a message whatever its bytes.
std::string QuoteName(std::string_view name);

}  // namespace partingest::avro
