#include "deletion_vector.h"

#include <isa-l/crc.h>
#include <roaring/roaring64.h>

#include <memory>
#include <string_view>

#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "actions.h"
#include "base/percent_decode.h"
#include "base/status.h"
#include "fmt/format.h"
#include "lake/cells.h"

namespace partingest::delta {
namespace {

// A file is the byte 1 and then its vectors. Each is its size, the magic number, a 64-bit Roaring
// bitmap in the portable format, and a CRC-32. The size and the CRC are big-endian, and cover what
// lies between them.
constexpr std::string_view kVectorMagic = "\xd1\xd3\x39\x64";
constexpr size_t kUuidChars = 20;
constexpr std::string_view kZ85 =
    "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";

namespace api = roaring::api;
using Bitmap = std::unique_ptr<api::roaring64_bitmap_t, decltype(&api::roaring64_bitmap_free)>;

uint32_t BigEndianWord(std::string_view bytes) {
  uint32_t word = 0;
  for (const char byte : bytes.substr(0, 4)) word = (word << 8) | static_cast<uint8_t>(byte);
  return word;
}

uint32_t Crc32(std::string_view bytes) {
  return crc32_gzip_refl(0, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
}

// Five characters for every four bytes.
std::string ToZ85(std::string_view bytes) {
  std::string text(bytes.size() / 4 * 5, '0');
  for (size_t group = 0; group < bytes.size() / 4; ++group) {
    uint32_t word = BigEndianWord(bytes.substr(4 * group));
    for (size_t i = 5; i-- > 0; word /= 85) text[(5 * group) + i] = kZ85[word % 85];
  }
  return text;
}

// Empty if it is not Z85.
std::string FromZ85(std::string_view text) {
  if (text.size() % 5 != 0 || text.find_first_not_of(kZ85) != std::string_view::npos) return "";
  std::string bytes;
  for (; !text.empty(); text.remove_prefix(5)) {
    uint64_t word = 0;
    for (const char digit : text.substr(0, 5)) word = (word * 85) + kZ85.find(digit);
    lake::AppendBigEndian(word, 4, bytes);
  }
  return bytes;
}

std::string VectorFileName(const std::string& uuid_bytes) {
  std::string uuid = absl::BytesToHexString(uuid_bytes);
  for (const size_t dash : {8, 13, 18, 23}) uuid.insert(dash, 1, '-');
  return fmt::format("deletion_vector_{}.bin", uuid);
}

absl::Status DamagedVector(const std::string& file_key, std::string_view how) {
  return absl::DataLossError(
      fmt::format("the deletion vector of {} in the Delta table {}", file_key, how));
}

// The magic number and the bitmap.
absl::StatusOr<std::string> FetchVector(ObjectStore& store, const DeletionVector& vector,
                                        const std::string& file_key) {
  const auto size = static_cast<uint64_t>(vector.size);
  if (vector.storage == "i") {
    const std::string bytes = FromZ85(vector.place);
    if (size <= bytes.size()) return bytes.substr(0, size);
    return DamagedVector(file_key, "is shorter than the log says");
  }
  const std::vector<std::string> keys = vector.Keys();
  if (keys.empty()) return DamagedVector(file_key, "has no valid place");
  for (const std::string& key : keys) {
    PARTINGEST_ASSIGN_OR_RETURN(const auto object, StatIfThere(store, key));
    if (!object) continue;
    const auto offset = static_cast<uint64_t>(vector.offset.value_or(1));
    if (offset > object->size || size > object->size || offset + size + 8 > object->size) {
      return DamagedVector(file_key, "lies beyond the end of " + key);
    }
    std::string frame(size + 8, '\0');
    PARTINGEST_RETURN_IF_ERROR(lake::ReadRange(store, *object, offset, frame));
    std::string bytes = frame.substr(4, size);
    if (BigEndianWord(frame) == size && BigEndianWord(frame.substr(4 + size)) == Crc32(bytes)) {
      return bytes;
    }
    return DamagedVector(file_key, "fails its checksum in " + key);
  }
  return Vanished(fmt::format("its deletion vector {} is missing from its folder", keys.front()));
}

}  // namespace

std::optional<DeletionVector> DeletionVector::In(const Json& body) {
  const Json& json = Member(body, "deletionVector");
  if (!json.is_object()) return std::nullopt;
  DeletionVector vector{.storage = TextIn(json, "storageType"),
                        .place = TextIn(json, "pathOrInlineDv"),
                        .size = IntegerIn(json, "sizeInBytes"),
                        .cardinality = IntegerIn(json, "cardinality")};
  // Some checkpoints have a struct of empty values for none.
  if (vector.storage.empty() && vector.place.empty()) return std::nullopt;
  if (Member(json, "offset").is_number_integer()) vector.offset = IntegerIn(json, "offset");
  return vector;
}

Json DeletionVector::ToJson() const {
  Json json;
  json["storageType"] = storage;
  json["pathOrInlineDv"] = place;
  if (offset) json["offset"] = *offset;
  json["sizeInBytes"] = size;
  json["cardinality"] = cardinality;
  return json;
}

std::string DeletionVector::Id() const {
  return offset ? fmt::format("{}{}@{}", storage, place, *offset) : storage + place;
}

std::vector<std::string> DeletionVector::Keys() const {
  if (storage == "u" && place.size() >= kUuidChars) {
    const std::string folder = place.substr(0, place.size() - kUuidChars);
    const std::string uuid = FromZ85(std::string_view(place).substr(folder.size()));
    if (!uuid.empty()) return {(folder.empty() ? "" : folder + '/') + VectorFileName(uuid)};
  }
  if (storage != "p") return {};
  // A store does not know its own URL. The file's name is unique, so we look for it in the root,
  // and then in a folder with the name of its own.
  const std::string path = internal::PercentDecode(place);
  const size_t name = path.rfind('/');
  if (name == std::string::npos || name == 0 || name + 1 == path.size()) return {};
  return {path.substr(name + 1), path.substr(path.rfind('/', name - 1) + 1)};
}

absl::StatusOr<std::vector<bool>> DeletionVector::Read(ObjectStore& store,
                                                       const std::string& file_key,
                                                       size_t rows) const {
  PARTINGEST_ASSIGN_OR_RETURN(const std::string bytes, FetchVector(store, *this, file_key));
  if (!bytes.starts_with(kVectorMagic)) return DamagedVector(file_key, "has an unknown format");
  const Bitmap bitmap(api::roaring64_bitmap_portable_deserialize_safe(
                          bytes.data() + kVectorMagic.size(), bytes.size() - kVectorMagic.size()),
                      api::roaring64_bitmap_free);
  const char* reason = nullptr;
  if (!bitmap || !api::roaring64_bitmap_internal_validate(bitmap.get(), &reason)) {
    return DamagedVector(file_key, "is no Roaring bitmap");
  }
  std::vector<bool> deleted(rows);
  const auto set = [](uint64_t row, void* out) {
    auto& bits = *static_cast<std::vector<bool>*>(out);
    if (row < bits.size()) bits[row] = true;
    return row < bits.size();
  };
  if (!api::roaring64_bitmap_iterate(bitmap.get(), set, &deleted) ||
      std::cmp_not_equal(api::roaring64_bitmap_get_cardinality(bitmap.get()), cardinality)) {
    return DamagedVector(file_key, "does not fit the file's rows or the log's count");
  }
  return deleted;
}

VectorFile::VectorFile() : bytes_(1, '\1') {
  const std::string hex = absl::StrReplaceAll(RandomUuid(), {{"-", ""}});
  std::string uuid;
  for (size_t at = 0; at < hex.size(); at += 8) {
    lake::AppendBigEndian(std::stoul(hex.substr(at, 8), nullptr, 16), 4, uuid);
  }
  place_ = ToZ85(uuid);
  key_ = VectorFileName(uuid);
}

DeletionVector VectorFile::Add(const std::vector<bool>& deleted) {
  const Bitmap bitmap(api::roaring64_bitmap_create(), api::roaring64_bitmap_free);
  DeletionVector vector{.storage = "u", .place = place_, .offset = std::ssize(bytes_)};
  for (size_t row = 0; row < deleted.size(); ++row) {
    if (!deleted[row]) continue;
    api::roaring64_bitmap_add(bitmap.get(), row);
    ++vector.cardinality;
  }
  api::roaring64_bitmap_run_optimize(bitmap.get());
  std::string data(kVectorMagic);
  data.resize(data.size() + api::roaring64_bitmap_portable_size_in_bytes(bitmap.get()));
  api::roaring64_bitmap_portable_serialize(bitmap.get(), &data[kVectorMagic.size()]);
  vector.size = std::ssize(data);
  lake::AppendBigEndian(data.size(), 4, bytes_);
  bytes_ += data;
  lake::AppendBigEndian(Crc32(data), 4, bytes_);
  return vector;
}

}  // namespace partingest::delta
