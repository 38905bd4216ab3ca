#include "source/reading/version_reader.h"

#include <algorithm>

#include "base/status.h"
#include "format/content_input.h"

namespace partingest {

absl::Status VersionReader::ReadHead(std::string& head, const Limits& limits, SpoolSpace* space) {
  const absl::Status read = Read(0, head);
  if (!absl::IsUnimplemented(read)) return read;
  SpoolSpace own_space(0, limits.temp_dir);
  const absl::Status copied = Copy(limits, space != nullptr ? *space : own_space);
  // The first refusal is the one that says what is wrong with the object.
  if (!copied.ok()) return absl::IsUnimplemented(copied) ? read : copied;
  head.resize(std::min<uint64_t>(head.size(), size()));
  return Read(0, head);
}

absl::Status VersionReader::Copy(const Limits& limits, SpoolSpace& space) {
  std::vector<std::pair<uint64_t, Chunk>> pieces;
  uint64_t end = 0;
  // Kept from the store's wrappers, which would take a full disk for throttling.
  absl::Status own_error;
  const auto keep = [&](std::string_view piece) -> absl::Status {
    end += piece.size();
    PARTINGEST_RETURN_IF_ERROR(CheckExpansion(end, object_.size, limits.expansion));
    PARTINGEST_ASSIGN_OR_RETURN(Chunk chunk, space.Spill(piece));
    pieces.emplace_back(end, std::move(chunk));
    return absl::OkStatus();
  };
  const absl::Status read = store_.ReadDecompressed(object_, [&](std::string_view piece) {
    own_error = keep(piece);
    return own_error.ok() ? own_error : absl::CancelledError();
  });
  PARTINGEST_RETURN_IF_ERROR(own_error);
  PARTINGEST_RETURN_IF_ERROR(read);
  copy_ = std::move(pieces);
  object_.size = end;
  return absl::OkStatus();
}

absl::Status VersionReader::Read(uint64_t offset, std::span<char> out) const {
  if (out.empty()) return absl::OkStatus();
  if (copy_.empty()) return store_.Read(object_, offset, out).status();
  std::string scratch;
  auto piece = std::ranges::upper_bound(copy_, offset, {}, &std::pair<uint64_t, Chunk>::first);
  for (; !out.empty(); ++piece) {
    PARTINGEST_ASSIGN_OR_RETURN(const std::string_view bytes, piece->second.Load(scratch));
    const size_t size = bytes.copy(out.data(), out.size(), bytes.size() - (piece->first - offset));
    offset += size;
    out = out.subspan(size);
  }
  return absl::OkStatus();
}

}  // namespace partingest
