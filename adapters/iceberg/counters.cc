#include "counters.h"

#include <zstd.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "avro/byte_reader.h"
#include "avro/writer.h"
#include "base/stable_hash.h"
#include "base/status.h"
#include "fmt/format.h"

namespace partingest::iceberg {

namespace {

constexpr size_t kLargestPack = size_t{64} << 20;

// A mark's name ends in "/LABEL", and a label starts with its year.
std::string PropertyOf(const std::string& name) {
  const size_t slash = name.rfind('/');
  return "partingest.counters." +
         internal::StableHashText(slash == name.npos ? "" : name.substr(0, slash + 5));
}

// Base64 of zstd of Avro's encodings: the count; each name, as how much it shares with the one
// before and the rest; and then each value.
std::string Packed(const lake::Counters& counters) {
  std::string bytes;
  avro::AppendLong(std::ssize(counters), bytes);
  std::string_view before;
  for (const auto& [name, value] : counters) {
    const auto shared = std::ranges::mismatch(name, before).in1 - name.begin();
    avro::AppendLong(shared, bytes);
    before = name;
    avro::AppendBytes(before.substr(shared), bytes);
  }
  for (const auto& [name, value] : counters) avro::AppendLong(value, bytes);
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  frame.resize(ZSTD_compress(frame.data(), frame.size(), bytes.data(), bytes.size(), 3));
  return absl::Base64Escape(frame);
}

bool Unpack(const std::string& text, lake::Counters& counters) {
  std::string frame;
  if (!absl::Base64Unescape(text, &frame)) return false;
  const uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > kLargestPack) return false;
  std::string bytes(size, '\0');
  if (ZSTD_decompress(bytes.data(), size, frame.data(), frame.size()) != size) return false;
  avro::ByteReader in(bytes);
  std::string name;
  for (uint64_t count = in.Length(); count > 0 && in.ok(); --count) {
    name.resize(std::min<size_t>(in.Length(), name.size()));
    name += in.Bytes(std::min(in.Length(), size));
    counters.emplace_hint(counters.end(), name, 0);
  }
  for (auto& [its_name, value] : counters) value = in.Long();
  return in.ok() && in.AtEnd();
}

}  // namespace

absl::StatusOr<const PackedCounters::Pack*> PackedCounters::Find(const Json& properties,
                                                                 const std::string& property) {
  Pack& pack = packs_[property];
  Pack stored{.text = TextIn(properties, property)};
  if (stored.text == pack.text) return &pack;
  if (!stored.text.empty() && !Unpack(stored.text, stored.counters)) {
    return absl::DataLossError(fmt::format(
        "the Iceberg table's property {}, which holds its marks, is damaged; restore it",
        property));
  }
  pack = std::move(stored);
  return &pack;
}

absl::StatusOr<int64_t> PackedCounters::Get(const Json& properties, const std::string& name) {
  PARTINGEST_ASSIGN_OR_RETURN(const Pack* const pack, Find(properties, PropertyOf(name)));
  const auto found = pack->counters.find(name);
  return found == pack->counters.end() ? 0 : found->second;
}

absl::StatusOr<Json> PackedCounters::Set(const Json& properties, const lake::Counters& changes) {
  std::map<std::string, lake::Counters> by_property;
  for (const auto& change : changes) by_property[PropertyOf(change.first)].insert(change);
  Json updates = Json::object();
  for (auto& [property, counters] : by_property) {
    PARTINGEST_ASSIGN_OR_RETURN(const Pack* const stored, Find(properties, property));
    counters.insert(stored->counters.begin(), stored->counters.end());
    const Pack& pack = packs_[property] = {Packed(counters), std::move(counters)};
    updates[property] = pack.text;
  }
  return updates;
}

}  // namespace partingest::iceberg
