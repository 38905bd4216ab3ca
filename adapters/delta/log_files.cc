#include "log_files.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <utility>

#include "actions.h"
#include "base/status.h"
#include "checkpoint.h"
#include "fmt/format.h"
#include "lake/store_io.h"

namespace partingest::delta {
namespace {

std::optional<int64_t> ParseDigits(std::string_view text) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool whole = error == std::errc() && end == text.data() + text.size();
  return whole && number >= 0 ? std::optional(number) : std::nullopt;
}

absl::StatusOr<LogSegment> ListSegment(ObjectStore& store, int64_t from) {
  LogSegment segment;
  std::map<int64_t, ObjectInfo> commits;
  // By version and number of parts. A writer may have died before the last.
  std::map<std::pair<int64_t, int64_t>, std::vector<ObjectInfo>> checkpoints;
  const auto take = [&](ObjectInfo& object) {
    const std::optional<LogName> name = LogName::Parse(object.key);
    if (!name || name->version < segment.checkpoint_version) return;
    if (name->kind == LogName::kCommitFile) {
      segment.newest = std::max(segment.newest, name->version);
      commits[name->version] = std::move(object);
    } else if (name->kind == LogName::kCheckpointPart && object.size > 0) {
      std::vector<ObjectInfo>& parts = checkpoints[{name->version, name->parts}];
      parts.push_back(std::move(object));
      if (std::ssize(parts) != name->parts) return;
      segment.checkpoint_version = name->version;
      segment.checkpoint = std::move(parts);
      commits.erase(commits.begin(), commits.lower_bound(name->version));
      checkpoints.erase(checkpoints.begin(), checkpoints.lower_bound({name->version, 0}));
    }
  };
  ListRequest request{.prefix = kLogFolder};
  if (from > 0) request.start_after = fmt::format("{}{:020}", kLogFolder, from);
  PARTINGEST_RETURN_IF_ERROR(ListPages(store, request, [&](ListPage& page) {
    std::ranges::for_each(page.objects, take);
    return absl::OkStatus();
  }));
  int64_t version = segment.checkpoint_version;
  if (commits.contains(version)) segment.checkpoint_commit = commits[version];
  while (commits.contains(++version)) segment.commits.push_back(std::move(commits[version]));
  return segment;
}

// For a store whose listing would pass over the whole log.
absl::StatusOr<LogSegment> ProbeSegment(ObjectStore& store, int64_t version, int64_t parts) {
  LogSegment segment{.checkpoint_version = version, .newest = version};
  for (int64_t part = 1; part <= parts; ++part) {
    const std::string key = parts == 1 ? CheckpointKey(version)
                                       : fmt::format("{}{:020}.checkpoint.{:010}.{:010}.parquet",
                                                     kLogFolder, version, part, parts);
    PARTINGEST_ASSIGN_OR_RETURN(auto object, StatIfThere(store, key));
    if (!object || object->size == 0) return LogSegment();
    segment.checkpoint.push_back(*std::move(object));
  }
  PARTINGEST_ASSIGN_OR_RETURN(segment.checkpoint_commit, StatIfThere(store, CommitKey(version)));
  return segment;
}

// Null if there is none to read: it is replaced by deleting it first.
absl::StatusOr<Json> ReadHint(ObjectStore& store) {
  PARTINGEST_ASSIGN_OR_RETURN(const auto object, StatIfThere(store, kCheckpointHintKey));
  if (!object) return Json();
  const absl::StatusOr<std::string> text = ReadWhole(store, *object);
  if (IsVanished(text.status())) return Json();
  PARTINGEST_RETURN_IF_ERROR(text.status());
  return Json::parse(*text, nullptr, false);
}

}  // namespace

std::string CommitKey(int64_t version) { return fmt::format("{}{:020}.json", kLogFolder, version); }

std::string CheckpointKey(int64_t version) {
  return fmt::format("{}{:020}.checkpoint.parquet", kLogFolder, version);
}

std::optional<LogName> LogName::Parse(std::string_view key) {
  constexpr std::string_view kPart = ".checkpoint.0000000001.0000000002.parquet";
  if (!key.starts_with(kLogFolder)) return std::nullopt;
  key.remove_prefix(std::string_view(kLogFolder).size());
  const std::optional<int64_t> version = ParseDigits(key.substr(0, 20));
  if (!version || key.size() <= 20) return std::nullopt;
  key.remove_prefix(20);
  if (key == ".json") return LogName{*version, kCommitFile};
  if (key == ".checkpoint.parquet") return LogName{*version, kCheckpointPart};
  if (key.size() == kPart.size() && key.starts_with(".checkpoint.") && key.ends_with(".parquet")) {
    const std::optional<int64_t> parts = ParseDigits(key.substr(23, 10));
    if (parts) return LogName{*version, kCheckpointPart, *parts};
  }
  return LogName{*version};
}

absl::StatusOr<LogSegment> FindSegment(ObjectStore& store) {
  PARTINGEST_ASSIGN_OR_RETURN(const Json hint, ReadHint(store));
  if (const int64_t version = IntegerIn(hint, "version", -1); version >= 0) {
    PARTINGEST_ASSIGN_OR_RETURN(
        LogSegment segment,
        store.SeeksInListings()
            ? ListSegment(store, version)
            : ProbeSegment(store, version, std::max<int64_t>(1, IntegerIn(hint, "parts"))));
    // Without its commit, the ones after it may have expired too.
    if (segment.checkpoint_commit) return segment;
  }
  PARTINGEST_ASSIGN_OR_RETURN(LogSegment segment, ListSegment(store, 0));
  segment.lacks_hint =
      !segment.checkpoint.empty() && segment.checkpoint_version != IntegerIn(hint, "version", -1);
  return segment;
}

absl::Status WriteHint(ObjectStore& store, int64_t version, int64_t actions, int64_t parts) {
  Json hint;
  hint["version"] = version;
  hint["size"] = actions;
  if (parts > 1) hint["parts"] = parts;
  PARTINGEST_RETURN_IF_ERROR(store.Delete(kCheckpointHintKey));
  const absl::Status put = store.PutIfAbsent(kCheckpointHintKey, Dump(hint));
  return absl::IsAlreadyExists(put) ? absl::OkStatus() : put;
}

absl::Status RepairHint(ObjectStore& store) {
  // Read first, so that a sound hint is never newer than the listing.
  PARTINGEST_ASSIGN_OR_RETURN(const Json hint, ReadHint(store));
  PARTINGEST_ASSIGN_OR_RETURN(const LogSegment segment, ListSegment(store, 0));
  const int64_t newest = segment.checkpoint_version;
  if (newest < 0 || newest == IntegerIn(hint, "version", -1)) return absl::OkStatus();
  PARTINGEST_ASSIGN_OR_RETURN(const Checkpoint checkpoint,
                              Checkpoint::Open(store, segment.checkpoint));
  return WriteHint(store, newest, checkpoint.actions(), std::ssize(segment.checkpoint));
}

}  // namespace partingest::delta
