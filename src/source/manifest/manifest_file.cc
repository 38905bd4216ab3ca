#include "source/manifest/manifest_file.h"

#include <string_view>

namespace partingest {

absl::Status ReadManifest(ByteStream& in, ManifestVisitor visit, bool* by_redshift) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  constexpr size_t kHeadSize = 4096;
  Window text(in);
  if (text.Peek(kByteOrderMark.size()) == kByteOrderMark) text.Skip(kByteOrderMark.size());
  const std::string_view head = text.Peek(kHeadSize);
  const size_t first = head.find_first_not_of(" \t\r\n");
  const bool json = first != std::string_view::npos && (head[first] == '{' || head[first] == '[');
  const absl::Status read =
      json ? ReadRedshiftManifest(text, visit, by_redshift) : ReadPlainManifest(text, visit);
  return text.status().ok() ? read : text.status();
}

}  // namespace partingest
