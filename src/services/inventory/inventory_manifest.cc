#include "services/inventory/inventory_manifest.h"

#include <algorithm>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/digest.h"
#include "base/status.h"
#include "fmt/format.h"
#include "model/layout/ignored_keys.h"
#include "nlohmann/json.hpp"

namespace partingest {
namespace {

// With its '/'.
std::string FolderOfKey(const std::string& key) { return key.substr(0, key.rfind('/') + 1); }

absl::StatusOr<std::string> ReadSmallObject(ObjectStore& store, const std::string& key,
                                            size_t most_bytes) {
  PARTINGEST_ASSIGN_OR_RETURN(const ObjectInfo object, store.Stat(key));
  if (object.size > most_bytes) {
    return absl::InvalidArgumentError(
        fmt::format("{} has {} bytes, more than limits.memory leaves for it", key, object.size));
  }
  std::string text(object.size, '\0');
  if (!text.empty()) PARTINGEST_RETURN_IF_ERROR(store.Read(object, 0, text).status());
  return text;
}

absl::Status VerifyManifestText(ObjectStore& store, const std::string& key, std::string_view text) {
  constexpr size_t kLongestChecksumFile = 1024;
  absl::StatusOr<std::string> expected =
      ReadSmallObject(store, FolderOfKey(key) + "manifest.checksum", kLongestChecksumFile);
  if (absl::IsNotFound(expected.status())) {
    return absl::NotFoundError(
        "there is no manifest.checksum beside the manifest, so the report is not complete");
  }
  PARTINGEST_RETURN_IF_ERROR(expected.status());
  absl::StripAsciiWhitespace(&*expected);
  const std::string digits = absl::AsciiStrToLower(expected->substr(0, expected->find(' ')));
  Digest digest(Digest::kMd5);
  digest.Add(text);
  PARTINGEST_ASSIGN_OR_RETURN(const std::string actual, digest.Finish());
  if (actual == digits) return absl::OkStatus();
  return absl::DataLossError(fmt::format(
      "manifest.checksum gives the manifest's MD5 as {:.64}, but it is {}", digits, actual));
}

// Throws what nlohmann::json does.
absl::StatusOr<InventoryManifest> InventoryManifestOf(const nlohmann::json& json) {
  InventoryManifest manifest;
  const std::string format = json.at("fileFormat");
  manifest.format = absl::AsciiStrToLower(format);
  if (manifest.format != "csv" && manifest.format != "parquet" && manifest.format != "orc") {
    return absl::InvalidArgumentError(
        fmt::format("its fileFormat is {:.40}, which is not supported: set the inventory to CSV, "
                    "ORC or Parquet",
                    format));
  }
  json.at("sourceBucket").get_to(manifest.source_bucket);
  const nlohmann::json& stamp = json.at("creationTimestamp");
  int64_t millis = 0;
  // Only a scalar is printed, because printing recurses as deep as the text nests.
  if (stamp.is_structured() ||
      !absl::SimpleAtoi(stamp.is_string() ? stamp.get<std::string>() : stamp.dump(), &millis)) {
    return absl::DataLossError("its creationTimestamp is not a number of milliseconds");
  }
  manifest.created = absl::FromUnixMillis(millis);
  if (manifest.format == "csv") {
    const std::string schema = json.at("fileSchema");
    for (const absl::string_view name : absl::StrSplit(schema, ',')) {
      manifest.columns.emplace_back(absl::StripAsciiWhitespace(name));
    }
    if (std::ranges::count(manifest.columns, "Key") != 1) {
      return absl::DataLossError("its fileSchema does not have one column Key");
    }
  }
  if (!json.at("files").is_array()) return absl::DataLossError("its files are not an array");
  for (const nlohmann::json& file : json.at("files")) {
    manifest.files.push_back(
        {.key = file.at("key").get<std::string>(),
         .size = file.at("size").get<uint64_t>(),
         .md5 = absl::AsciiStrToLower(file.at("MD5checksum").get<std::string>())});
  }
  return manifest;
}

}  // namespace

absl::StatusOr<InventoryManifest> ReadInventoryManifest(ObjectStore& store, const std::string& key,
                                                        size_t most_bytes) {
  PARTINGEST_ASSIGN_OR_RETURN(const std::string text, ReadSmallObject(store, key, most_bytes));
  PARTINGEST_RETURN_IF_ERROR(VerifyManifestText(store, key, text));
  try {
    return InventoryManifestOf(nlohmann::json::parse(text));
  } catch (const nlohmann::json::exception& error) {
    return absl::DataLossError(
        fmt::format("it is not the manifest.json of an S3 Inventory: {:.300}", error.what()));
  }
}

absl::StatusOr<ObjectInfo> FindInventoryFile(ObjectStore& store, const std::string& manifest_key,
                                             const InventoryManifest::File& file) {
  if (("/" + file.key).find("/../") != std::string::npos) {
    return absl::DataLossError("its key leaves the bucket");
  }
  std::vector<std::string> places;
  std::string parent;
  const std::string folder = FolderOfKey(manifest_key);
  for (size_t end = 0; end < folder.size(); end = folder.find('/', end) + 1) {
    parent = folder.substr(0, end);
    places.push_back(parent + file.key);
  }
  places.push_back(folder + file.key);
  places.push_back(fmt::format("{}data/{}", parent, FileNameOf(file.key)));
  for (const std::string& place : places) {
    absl::StatusOr<ObjectInfo> object = store.Stat(place);
    if (!absl::IsNotFound(object.status())) return object;
  }
  return absl::NotFoundError("the manifest lists it, but it is not there");
}

}  // namespace partingest
