#pragma once

// A custom store: the files in a tar archive, for a vendor that delivers its export as one bundle.
// Make the archive with `tar --format=ustar`, and replace it by renaming a new one over it.
//
// Every call walks the archive's headers and reads whole files, which suits small bundles only.

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "partingest/object_store.h"

namespace example {

class BundleStore final : public partingest::ObjectStore {
 public:
  explicit BundleStore(std::filesystem::path archive) : archive_(std::move(archive)) {}

  // A page's token is the last name in it, so it still holds when the archive has been replaced.
  absl::StatusOr<partingest::ListPage> List(const partingest::ListRequest& request) override {
    absl::StatusOr<Bundle> bundle = OpenBundle();
    if (!bundle.ok()) return bundle.status();
    partingest::ListPage page;
    for (const auto& [key, entry] : bundle->entries) {
      if (!key.starts_with(request.prefix) || key <= request.start_after) continue;
      const size_t slash = request.delimited ? key.find('/', request.prefix.size()) : key.npos;
      const std::string name = slash == key.npos ? key : key.substr(0, slash + 1);
      if (name <= request.page || name == page.next_page) continue;
      if (std::ssize(page.objects) + std::ssize(page.prefixes) == request.max_entries) return page;
      page.next_page = name;
      if (slash != key.npos) {
        page.prefixes.push_back(name);
        continue;
      }
      const absl::StatusOr<File> file = bundle->Extract(key);
      if (!file.ok()) return file.status();
      page.objects.push_back(file->info);
    }
    page.next_page.clear();
    return page;
  }

  absl::StatusOr<partingest::ObjectInfo> Stat(std::string_view key) override {
    const absl::StatusOr<File> file = Fetch(std::string(key));
    if (!file.ok()) return file.status();
    return file->info;
  }

  // The read is pinned: the version is worked out from the very bytes that are returned.
  absl::StatusOr<size_t> Read(const partingest::ObjectInfo& object, uint64_t offset,
                              std::span<char> out) override {
    const absl::StatusOr<File> file = Fetch(object.key);
    if (!file.ok()) return file.status();
    if (file->info.version != object.version)
      return absl::AbortedError(object.key + " was replaced");
    return file->data.copy(out.data(), out.size(), offset);
  }

 private:
  static constexpr int64_t kBlockSize = 512;

  struct Entry {
    int64_t offset = 0;
    int64_t size = 0;
    absl::Time modified;
  };

  struct File {
    partingest::ObjectInfo info;
    std::string data;
  };

  // The archive as it was when it was opened. Each call has its own, so none needs a lock.
  struct Bundle {
    absl::StatusOr<File> Extract(const std::string& key) {
      const auto found = entries.find(key);
      if (found == entries.end()) return absl::NotFoundError(key + " is not in the bundle");
      const Entry& entry = found->second;
      std::string data(entry.size, '\0');
      if (!stream.seekg(entry.offset).read(data.data(), entry.size)) {
        return absl::UnavailableError("cannot read " + key);
      }
      return File{{key, VersionOf(data), data.size(), entry.modified}, std::move(data)};
    }

    std::ifstream stream;
    std::map<std::string, Entry> entries;
  };

  // A hash of the content (FNV-1a), so a file that comes again in the next bundle is not loaded
  // again. std::hash would not do: versions are stored, and must be the same in every build.
  static std::string VersionOf(std::string_view data) {
    uint64_t hash = 0xcbf29ce484222325;
    for (const char byte : data) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
    return std::to_string(data.size()) + "-" + std::to_string(hash);
  }

  // Negative if the text is no number.
  static int64_t Octal(std::string_view text) {
    int64_t number = -1;
    std::from_chars(text.data(), text.data() + text.size(), number, 8);
    return number;
  }

  absl::StatusOr<Bundle> OpenBundle() const {
    Bundle bundle = {std::ifstream(archive_, std::ios::binary), {}};
    if (!bundle.stream) return absl::NotFoundError("cannot open " + archive_.string());
    std::string header(kBlockSize, '\0');
    const auto field = [&](size_t at, size_t size) {
      return header.substr(at, std::min(size, header.find('\0', at) - at));
    };
    for (int64_t at = 0; bundle.stream.seekg(at).read(header.data(), kBlockSize);) {
      if (header.find_first_not_of('\0') == header.npos) return bundle;  // The end marker.
      const Entry entry = {at + kBlockSize, Octal(field(124, 12)),
                           absl::FromUnixSeconds(Octal(field(136, 12)))};
      const char type = header[156];  // '0' is a file, and '5' a folder.
      if (field(257, 6) != "ustar" || entry.size < 0 || (type != '0' && type != '5')) break;
      const std::string folder = field(345, 155);
      std::string key = (folder.empty() ? "" : folder + "/") + field(0, 100);
      if (key.starts_with("./")) key.erase(0, 2);
      if (type == '0') bundle.entries[key] = entry;
      at = entry.offset + (entry.size + kBlockSize - 1) / kBlockSize * kBlockSize;
    }
    // Never return the files found so far: a short listing could complete a partition.
    return absl::DataLossError(archive_.string() + " is not a whole ustar archive of plain files");
  }

  absl::StatusOr<File> Fetch(const std::string& key) const {
    absl::StatusOr<Bundle> bundle = OpenBundle();
    return bundle.ok() ? bundle->Extract(key) : bundle.status();
  }

  const std::filesystem::path archive_;
};

}  // namespace example
