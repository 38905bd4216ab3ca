#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "data_file.h"

namespace partingest::iceberg {

// Reads the manifests of a table's snapshots, and keeps the latest. For one thread.
class Manifests {
 public:
  using Entries = std::shared_ptr<const std::vector<Entry>>;

  explicit Manifests(ObjectStore& store) : store_(store) {}

  // Moves to a snapshot, which is null for none. It reads nothing yet.
  void Show(const Json& snapshot, std::shared_ptr<const TableSchema> schema);

  // Those with live files. The list lasts until the next call of Show.
  absl::StatusOr<const std::vector<ManifestFile>*> List();
  // The live ones.
  absl::StatusOr<Entries> EntriesOf(const ManifestFile& file);
  // The live files of deletes of those days.
  absl::StatusOr<std::multimap<Day, EntryPtr>> DeletesOf(const std::set<Day>& days);
  absl::Status ForEachFile(const lake::FileFilter& filter,
                           absl::FunctionRef<absl::Status(DataFile&)> visit);

  // What this process has just written, so that it need not be read.
  void Remember(const std::string& path, std::vector<Entry> entries);
  void RememberList(const std::string& path, std::vector<ManifestFile> files);

 private:
  ObjectStore& store_;
  std::shared_ptr<const TableSchema> schema_;
  Json snapshot_;
  // The path that `list_` is of.
  std::string listed_;
  std::vector<ManifestFile> list_;
  std::map<std::string, Entries> kept_;
  size_t kept_entries_ = 0;
};

// Reads a whole file of the table's metadata.
absl::StatusOr<std::string> ReadPath(ObjectStore& store, const std::string& path,
                                     const TableSchema& schema);

// A manifest list says which days a manifest has, and not which source partitions, by which
// `append` and `replace` look for rows. So the name of one of ours holds their range.
std::string NewManifestPath(const TableSchema& schema, std::span<const Entry> entries);
std::optional<lake::TextRange> PartitionsOf(const ManifestFile& file);

}  // namespace partingest::iceberg
