#include "format/hashed_id.h"

#include <algorithm>

#include "base/digest.h"
#include "base/text.h"
#include "model/shaping.h"
#include "nlohmann/json.hpp"

namespace partingest {

std::optional<std::string> HashedId(const RecordOptions& records, std::string_view id) {
  const bool single = records.id.size() == 1;
  const auto parts = single ? nlohmann::json::array({id})
                            : nlohmann::json::parse(id, nullptr, /*allow_exceptions=*/false);
  if (!parts.is_array() || parts.size() != records.id.size()) return std::nullopt;
  bool hashed = false;
  std::string spelled;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (!parts[i].is_string()) return std::nullopt;
    std::string part = parts[i];
    const auto column = std::ranges::find_if(
        records.columns, [&](const Column& one) { return GivesIdPart(one, records.id[i]); });
    if (column != records.columns.end() && column->hash != Column::kPlain) {
      hashed = true;
      TextHasher hasher(column->hash == Column::kSha256 ? "" : records.hash_key);
      part = hasher.HexOf(part);
      if (single) return part;
    }
    spelled.push_back(i == 0 ? '[' : ',');
    AppendJsonString(part, spelled);
  }
  return hashed ? std::optional(spelled + ']') : std::nullopt;
}

}  // namespace partingest
