#include "listing.h"

#include <algorithm>
#include <chrono>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "base/status.h"
#include "fmt/format.h"

namespace partingest::azure {
namespace {

// For each blob of a listing, whether its ResourceType is "directory". The SDK drops that property.
std::vector<bool> DirectoriesIn(std::string_view xml) {
  std::vector<bool> directories;
  for (size_t at = xml.find("<Blob>"); at != xml.npos;) {
    const std::string_view properties = xml.substr(at, xml.find("</Properties>", at) - at);
    directories.push_back(properties.find("<ResourceType>directory<") != xml.npos);
    at = xml.find("<Blob>", xml.find("</Blob>", at));
  }
  return directories;
}

template <typename Answer>
absl::StatusOr<ListPage> PageOfBlobs(const ListRequest& wanted, const std::string& root,
                                     const Answer& answer) {
  const std::vector<uint8_t>& body = answer.RawResponse->GetBody();
  const std::string_view xml(reinterpret_cast<const char*>(body.data()), body.size());
  const std::vector<bool> directories = DirectoriesIn(xml);
  // The SDK takes a proxy's page for a listing with no blobs.
  if (xml.rfind("</EnumerationResults>") == xml.npos || directories.size() != answer.Blobs.size()) {
    return absl::UnavailableError("the answer is not a listing");
  }
  const std::string prefix = root + wanted.prefix;
  ListPage page = {.next_page = answer.NextPageToken.ValueOr("")};
  for (size_t i = 0; i < answer.Blobs.size(); ++i) {
    const sdk::Models::BlobItem& blob = answer.Blobs[i];
    if (blob.BlobSize == 0 && (directories[i] || HasFolderMark(blob.Details.Metadata))) continue;
    if (!blob.Name.starts_with(prefix)) continue;
    std::string key = blob.Name.substr(root.size());
    // This also drops the root's own placeholder, whose key is empty.
    if (key <= wanted.start_after) continue;
    PARTINGEST_ASSIGN_OR_RETURN(
        page.objects.emplace_back(),
        Describe(std::move(key), blob.Details.ETag, blob.BlobSize, blob.Details.LastModified));
  }
  if (page.next_page.empty() || page.next_page != wanted.page) return page;
  return absl::UnavailableError("the listing repeats its marker");
}

}  // namespace

std::string VersionOf(const Azure::ETag& etag) {
  std::string version = etag.HasValue() ? etag.ToString() : "";
  std::erase(version, '"');
  return version;
}

absl::StatusOr<ObjectInfo> Describe(std::string key, const Azure::ETag& etag, int64_t size,
                                    const Azure::DateTime& modified) {
  std::string version = VersionOf(etag);
  if (version.empty() || size < 0) {
    return absl::UnknownError(fmt::format("the server gave no ETag or size for {}", key));
  }
  return ObjectInfo{
      .key = std::move(key),
      .version = std::move(version),
      .size = static_cast<uint64_t>(size),
      .modified = absl::FromChrono(static_cast<std::chrono::system_clock::time_point>(modified))};
}

bool HasFolderMark(const Azure::Storage::Metadata& metadata) {
  const auto mark = metadata.find("hdi_isfolder");
  return mark != metadata.end() && absl::EqualsIgnoreCase(mark->second, "true");
}

absl::StatusOr<ListPage> ToPage(const ListRequest& wanted, const std::string& root,
                                const sdk::ListBlobsPagedResponse& answer) {
  return PageOfBlobs(wanted, root, answer);
}

absl::StatusOr<ListPage> ToPage(const ListRequest& wanted, const std::string& root,
                                const sdk::ListBlobsByHierarchyPagedResponse& answer) {
  PARTINGEST_ASSIGN_OR_RETURN(ListPage page, PageOfBlobs(wanted, root, answer));
  for (const std::string& name : answer.BlobPrefixes) {
    if (!name.starts_with(root + wanted.prefix)) continue;
    std::string folder = name.substr(root.size());
    if (folder < wanted.start_after && !wanted.start_after.starts_with(folder)) continue;
    page.prefixes.push_back(std::move(folder));
  }
  return page;
}

}  // namespace partingest::azure
