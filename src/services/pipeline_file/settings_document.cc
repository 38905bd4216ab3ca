#include "services/pipeline_file/settings_document.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "base/status.h"
#include "base/urls.h"
#include "services/pipeline_file/json_document.h"

namespace partingest {
namespace {

constexpr size_t kMostBases = 16;
// "source.options.ca_file" is as deep as a setting goes.
constexpr int kSettingDepth = 3;

nlohmann::json AsList(nlohmann::json value) {
  return value.is_array() ? std::move(value) : nlohmann::json::array({std::move(value)});
}

// A column takes the place of the base's column of that name, or else comes last.
void OverlayColumns(nlohmann::json& columns, nlohmann::json& base) {
  const std::ptrdiff_t inherited = std::ssize(base);
  for (nlohmann::json& column : columns) {
    const auto end = base.begin() + inherited;
    const auto same = std::find_if(base.begin(), end, [&](const nlohmann::json& other) {
      return column.contains("name") && other.contains("name") && other["name"] == column["name"];
    });
    if (same == end) {
      base.push_back(std::move(column));
    } else {
      *same = std::move(column);
    }
  }
}

// Lays `value`, the setting at `path` in a file of `folder`, over what its bases gave.
void Overlay(nlohmann::json& value, const std::string& path, int depth, const std::string& folder,
             nlohmann::json& base, SettingsDocument& document) {
  const bool both = !base.is_null() && !value.is_null();
  if (both && (path == "records.omit" || path == "records.drop_if")) {
    // What a base keeps out must not get in because a file has something to add.
    base = AsList(std::move(base));
    for (nlohmann::json& entry : AsList(std::move(value))) base.push_back(std::move(entry));
  } else if (path == "records.columns" && base.is_array() && value.is_array()) {
    OverlayColumns(value, base);
  } else if (value.is_object() && depth < kSettingDepth && !path.ends_with("_if")) {
    if (!base.is_object()) base = nlohmann::json::object();
    for (const auto& item : value.items()) {
      Overlay(item.value(), path.empty() ? item.key() : path + "." + item.key(), depth + 1, folder,
              base[item.key()], document);
    }
  } else {
    base = std::move(value);
    document.folders[path] = folder;
  }
}

// NOLINTNEXTLINE(bugprone-exception-escape): nlohmann::json allocates as it is destroyed.
struct SettingsFile {
  nlohmann::json settings;
  std::string folder;
};

absl::StatusOr<SettingsFile> ReadBaseFile(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error))
    return absl::InvalidArgumentError("no such file");
  PARTINGEST_ASSIGN_OR_RETURN(const std::string text, ReadSettingsFile(path));
  PARTINGEST_ASSIGN_OR_RETURN(nlohmann::json settings, ParseJsonDocument(text));
  if (!settings.is_object()) return absl::InvalidArgumentError("must be an object in braces");
  return SettingsFile{std::move(settings), FolderOfFile(path)};
}

// Adds the base of the last file, then that one's, and so on.
absl::Status AddBases(std::vector<SettingsFile>& files, Environment& environment) {
  while (true) {
    const SettingsFile& last = files.back();
    const auto name = last.settings.find("extends");
    if (name == last.settings.end() || name->is_null()) return absl::OkStatus();
    if (!name->is_string())
      return absl::InvalidArgumentError("must be a file's path in double quotes");
    if (files.size() > kMostBases)
      return absl::InvalidArgumentError("the files extend each other in a circle");
    PARTINGEST_ASSIGN_OR_RETURN(const std::string given,
                                environment.Expand(name->get_ref<const std::string&>()));
    absl::StatusOr<SettingsFile> base = ReadBaseFile(AnchorPath(given, last.folder));
    if (!base.ok()) return internal::Annotate(base.status(), given);
    files.push_back(*std::move(base));
  }
}

}  // namespace

absl::StatusOr<std::string> ReadSettingsFile(const std::string& path) {
  constexpr size_t kLargest = size_t{16} << 20;
  const auto unreadable = [] {
    return absl::InvalidArgumentError("cannot read the pipeline file: " +
                                      std::generic_category().message(errno));
  };
  std::FILE* file = std::fopen(path.c_str(), "rbe");
  if (file == nullptr) return unreadable();
  const absl::Cleanup close = [file] { std::fclose(file); };
  std::string text;
  std::array<char, 8192> piece{};
  while (std::feof(file) == 0) {
    const size_t length = std::fread(piece.data(), 1, piece.size(), file);
    if (std::ferror(file) != 0) return unreadable();
    text.append(piece.data(), length);
    if (text.size() > kLargest) {
      return absl::InvalidArgumentError("is over 16MiB, which no pipeline file is");
    }
  }
  return text;
}

std::string FolderOfFile(const std::string& path) {
  std::error_code error;
  std::filesystem::path file = std::filesystem::absolute(path, error);
  if (error) file = path;
  const std::filesystem::path folder = std::filesystem::canonical(file.parent_path(), error);
  return (error ? file.parent_path() : folder).string();
}

absl::StatusOr<SettingsDocument> ReadWithBases(std::string_view text, const std::string& folder,
                                               Environment& environment) {
  PARTINGEST_ASSIGN_OR_RETURN(nlohmann::json own, ParseJsonDocument(text));
  std::vector<SettingsFile> files;
  files.push_back({std::move(own), folder});
  PARTINGEST_RETURN_IF_ERROR(internal::Annotate(AddBases(files, environment), "extends"));
  SettingsDocument document{.folder = folder};
  std::ranges::reverse(files);
  for (SettingsFile& file : files)
    Overlay(file.settings, "", 0, file.folder, document.settings, document);
  return document;
}

}  // namespace partingest
