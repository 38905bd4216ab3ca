#include "engine/load/latest.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "format/content_input.h"
#include "partingest/errors.h"
#include "source/manifest/entry_keys.h"
#include "source/reading/ranged_bytes.h"

namespace partingest {
namespace {

// The folders or files that vie to be a partition's newest.
class Restatements {
 public:
  Restatements(const PipelineSpec& spec, std::vector<std::string> roots)
      : spec_(spec), roots_(std::move(roots)) {}

  // A folder is as old as its first file, so that touching one file does not bring it back.
  void Add(const ObjectInfo& object) {
    if (spec_.filter.IsUnfinishedUpload(object.key)) return;
    absl::Time& since = since_.try_emplace(NameOf(object.key), object.modified).first->second;
    since = std::min(since, object.modified);
  }

  void Choose() {
    // Files that lie directly where the layout ends describe the folders beside them.
    const auto rank = [this](const std::string& name) {
      const std::optional<KeyMatch> match = spec_.layout.Match(name);
      return std::tuple(match && match->length < name.size(), since_.at(name), name);
    };
    for (const auto& [name, since] : since_) {
      std::string& best = newest_.try_emplace(RootOf(name), name).first->second;
      if (rank(name) > rank(best)) best = name;
    }
  }

  // After Choose. The keys that a manifest names take the place of its root's newest.
  void Name(const ObjectInfo& manifest, std::set<std::string> keys) {
    newest_.erase(RootOf(manifest.key));
    named_.merge(keys);
  }

  bool Counts(const std::string& key) const {
    const auto newest = newest_.find(RootOf(key));
    return newest == newest_.end() ? named_.contains(key) : newest->second == NameOf(key);
  }

 private:
  std::string NameOf(const std::string& key) const {
    return spec_.options.source.latest == Latest::kFile ? key : key.substr(0, key.rfind('/') + 1);
  }

  std::string RootOf(const std::string& name) const {
    const auto next = std::ranges::upper_bound(roots_, name);
    return next != roots_.begin() && name.starts_with(*std::prev(next)) ? *std::prev(next) : "";
  }

  const PipelineSpec& spec_;
  const std::vector<std::string> roots_;
  std::map<std::string, absl::Time> since_;
  // By root.
  std::map<std::string, std::string> newest_;
  std::set<std::string> named_;
};

// None while the manifest cannot be read or a file of it is missing, which CheckManifests reports.
absl::StatusOr<std::set<std::string>> KeysNamedBy(RunContext& context, const ObjectInfo& manifest,
                                                  const ObjectLists& listed) {
  const PipelineSpec& spec = context.spec();
  RangedBytes bytes(context.source().store(), manifest, spec.memory.read, spec.options.limits);
  StoredStream stream(bytes);
  const EntryKeys entry_keys(spec.options.source.url);
  const std::string folder = manifest.key.substr(0, manifest.key.rfind('/') + 1);
  std::set<std::string> keys;
  std::set<std::string> missing;
  const absl::Status read = ReadManifest(stream, [&](const ManifestEntry& entry) {
    const std::optional<std::string> key = entry_keys.KeyOf(entry, folder);
    if (key && spec.filter.Classify(*key).kind == KeyKind::kData) {
      keys.insert(*key);
      if (entry.mandatory) missing.insert(*key);
    }
    return absl::OkStatus();
  });
  if (IsTransient(read) || absl::IsCancelled(read)) return read;
  PARTINGEST_RETURN_IF_ERROR(listed.Stream("", [&](std::span<const ObjectInfo> page) {
    for (const ObjectInfo& object : page) missing.erase(object.key);
    return absl::OkStatus();
  }));
  if (!read.ok() || !missing.empty()) keys.clear();
  return keys;
}

}  // namespace

absl::StatusOr<ListingResult> ListLatest(RunContext& context, const Listing& all,
                                         PageVisitor visit) {
  const PipelineSpec& spec = context.spec();
  if (spec.options.source.latest == Latest::kAll) return all(visit);
  PARTINGEST_ASSIGN_OR_RETURN(Prefixes roots, context.source().prefixes().AllRoots());
  Restatements restatements(spec, std::move(roots.list));
  ObjectLists listed(spec.memory.listing, spec.options.limits.temp_dir);
  PARTINGEST_ASSIGN_OR_RETURN(ListingResult result, all([&](std::span<const ObjectInfo> page) {
                                for (const ObjectInfo& object : page) {
                                  restatements.Add(object);
                                  PARTINGEST_RETURN_IF_ERROR(listed.Add("", object));
                                }
                                return absl::OkStatus();
                              }));
  restatements.Choose();
  for (const ObjectInfo& manifest :
       result.all_else ? result.manifests : std::vector<ObjectInfo>()) {
    PARTINGEST_ASSIGN_OR_RETURN(std::set<std::string> keys, KeysNamedBy(context, manifest, listed));
    // Rebuilding the partition now would lose that root's rows.
    if (keys.empty()) return result;
    restatements.Name(manifest, std::move(keys));
  }
  PARTINGEST_RETURN_IF_ERROR(listed.Stream("", [&](std::span<const ObjectInfo> page) {
    std::vector<ObjectInfo> counting(page.begin(), page.end());
    const size_t older = std::erase_if(counting, [&](const ObjectInfo& object) {
      return result.all_else && !restatements.Counts(object.key);
    });
    result.ignored += static_cast<int64_t>(older);
    result.restated = result.restated || older > 0;
    return counting.empty() ? absl::OkStatus() : visit(counting);
  }));
  return result;
}

}  // namespace partingest
