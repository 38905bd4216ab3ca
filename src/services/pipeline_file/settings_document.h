#pragma once

// Reads a pipeline file, and the files that it extends, into one JSON document.

#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "nlohmann/json.hpp"
#include "services/pipeline_file/environment.h"

namespace partingest {

// NOLINTNEXTLINE(bugprone-exception-escape): nlohmann::json allocates as it is destroyed.
struct SettingsDocument {
  // That of the file which gave the setting, such as "sink.url", or else of the extending file.
  const std::string& FolderOf(const std::string& setting) const {
    const auto found = folders.find(setting);
    return found == folders.end() ? folder : found->second;
  }

  nlohmann::json settings;
  std::string folder;
  std::map<std::string, std::string> folders;
};

absl::StatusOr<std::string> ReadSettingsFile(const std::string& path);

// Absolute, so that options still hold if the process changes its directory; and in one spelling,
// because a changed source.url makes a run list all history again.
std::string FolderOfFile(const std::string& path);

// `text` is that of a file in `folder`.
absl::StatusOr<SettingsDocument> ReadWithBases(std::string_view text, const std::string& folder,
                                               Environment& environment);

}  // namespace partingest
