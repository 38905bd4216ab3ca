#include "header.h"

namespace partingest::avro {
namespace {

std::string_view ReadHeaderText(ByteReader& file) {
  constexpr uint64_t kMaxSize = uint64_t{4} << 20;
  const uint64_t size = file.Length();
  if (size > kMaxSize) file.Fail("its schema, or a name in its header, is longer than 4 MiB");
  return file.Bytes(size);
}

}  // namespace

absl::StatusOr<Header> ReadHeader(ByteReader& file) {
  if (file.Bytes(kMagic.size()) != kMagic && file.ok()) {
    return absl::DataLossError("not an Avro container file of version 1");
  }
  Header header;
  while (uint64_t count = file.ItemCount()) {
    for (; count > 0 && file.ok(); --count) {
      const std::string_view name = ReadHeaderText(file);
      if (name == "avro.schema") {
        header.schema = ReadHeaderText(file);
      } else if (name == "avro.codec") {
        header.codec = ReadHeaderText(file);
      } else {
        file.Skip(file.Length());
      }
    }
  }
  header.sync = file.Bytes(kSyncSize);
  if (!file.ok()) return file.status();
  return header;
}

}  // namespace partingest::avro
