#pragma once

// The forms of a producer's manifest: the JSON of Redshift or of an AWS cost report, and a plain
// list.

#include <cstdint>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "format/compression/byte_stream.h"

namespace partingest {

struct ManifestEntry {
  // As written: a URL, or a path from the manifest's folder.
  std::string name;
  bool mandatory = true;
  std::optional<int64_t> size;
  std::optional<int64_t> rows;
  // In lower-case hexadecimal: 32 digits of MD5, 64 of SHA-256, or none.
  std::string checksum;
  // `name` is a key from the bucket's root.
  bool from_bucket = false;
};

using ManifestVisitor = absl::FunctionRef<absl::Status(const ManifestEntry&)>;

// Streams a manifest's entries, telling its form by its content. Damage is kDataLoss and names the
// line or entry. Errors of `in` and `visit` come back unchanged. It sets `*by_redshift` if the
// manifest names Redshift as its author, and otherwise leaves it.
absl::Status ReadManifest(ByteStream& in, ManifestVisitor visit, bool* by_redshift = nullptr);

// ReadManifest for each form.
absl::Status ReadRedshiftManifest(Window& in, ManifestVisitor visit, bool* by_redshift);
absl::Status ReadPlainManifest(Window& in, ManifestVisitor visit);

}  // namespace partingest
