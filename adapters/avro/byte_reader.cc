#include "byte_reader.h"

#include <bit>

#include "absl/strings/escaping.h"
#include "base/status.h"
#include "fmt/format.h"

namespace partingest::avro {

absl::Status Damaged(std::string_view reason) {
  return absl::DataLossError(fmt::format("damaged Avro file: {}", reason));
}

std::string QuoteName(std::string_view name) {
  return fmt::format("\"{}\"", absl::CHexEscape(internal::ToAbsl(name.substr(0, 100))));
}

bool ByteReader::Boolean() {
  const auto byte = LittleEndian<uint32_t>(Bytes(1));
  if (byte > 1) Fail("a boolean is neither 0 nor 1");
  return byte == 1;
}

float ByteReader::Float() { return std::bit_cast<float>(LittleEndian<uint32_t>(Bytes(4))); }
double ByteReader::Double() { return std::bit_cast<double>(LittleEndian<uint64_t>(Bytes(8))); }

int64_t ByteReader::Long() {
  uint64_t zigzag = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    if (piece_.empty() && !Demand()) return 0;
    const uint64_t byte = static_cast<unsigned char>(piece_.front());
    piece_.remove_prefix(1);
    if (shift == 63 && byte > 1) break;
    zigzag |= (byte & 0x7f) << shift;
    if (byte < 0x80) return static_cast<int64_t>((zigzag >> 1) ^ (0 - (zigzag & 1)));
  }
  Fail("an integer has more than 64 bits");
  return 0;
}

uint64_t ByteReader::Length() {
  const int64_t length = Long();
  if (length >= 0) return length;
  Fail("a length or index is negative");
  return 0;
}

uint64_t ByteReader::ItemCount() {
  const int64_t count = Long();
  if (count >= 0) return count;
  // A negative count is followed by the run's size in bytes.
  Length();
  return 0 - static_cast<uint64_t>(count);
}

std::string_view ByteReader::Bytes(uint64_t size) {
  const std::string_view first = UpTo(size);
  if (first.size() == size) return first;
  joined_ = first;
  while (ok() && joined_.size() < size) joined_ += UpTo(size - joined_.size());
  return ok() ? joined_ : std::string_view();
}

std::string_view ByteReader::UpTo(uint64_t size) {
  if (size == 0 || !Demand()) return {};
  const std::string_view bytes = piece_.substr(0, size);
  piece_.remove_prefix(bytes.size());
  return bytes;
}

void ByteReader::Skip(uint64_t size) {
  while (ok() && size > 0) size -= UpTo(size).size();
}

void ByteReader::Fail(std::string_view reason) {
  if (ok()) status_ = Damaged(reason);
  piece_ = {};
}

bool ByteReader::Refill() {
  if (source_ == nullptr) return false;
  if (!ok()) return false;
  const absl::StatusOr<std::string_view> piece = source_->Next();
  status_ = piece.status();
  if (ok()) piece_ = *piece;
  return !piece_.empty();
}

bool ByteReader::Demand() {
  if (!AtEnd()) return true;
  Fail(fmt::format("{} is truncated", name_));
  return false;
}

}  // namespace partingest::avro
