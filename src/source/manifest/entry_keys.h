#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "source/manifest/manifest_file.h"

namespace partingest {

// Turns the names in a manifest into keys. It only looks at their text.
class EntryKeys {
 public:
  explicit EntryKeys(std::string_view source_url);

  // `name` is a URL, an absolute path, or a path from `folder`. Nothing if it lies outside the
  // source's root.
  std::optional<std::string> KeyOf(std::string_view name, std::string_view folder) const;
  // The same, or for a key from the bucket's root the part of it from `folder` on.
  std::optional<std::string> KeyOf(const ManifestEntry& entry, std::string_view folder) const;

 private:
  // Ends in '/'. Empty if the source has no URL.
  std::string root_;
};

}  // namespace partingest
