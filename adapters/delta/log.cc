#include "log.h"

#include <algorithm>
#include <limits>
#include <thread>
#include <tuple>
#include <utility>

#include "base/status.h"
#include "fmt/format.h"
#include "lake/store_io.h"
#include "log_files.h"

namespace partingest::delta {
namespace {

// Further behind than this, it is quicker to start from the newest checkpoint.
constexpr int64_t kMostCommitsBehind = 32;
constexpr size_t kCommitsReadAtOnce = 16;
constexpr int64_t kFilesSortedAtOnce = 4096;

}  // namespace

absl::Status ForEachAction(const std::string& key, std::string_view text,
                           absl::FunctionRef<absl::Status(Json&)> visit) {
  const auto damaged = [&] {
    return absl::DataLossError(fmt::format("{} of the Delta table is not lines of JSON", key));
  };
  if (text.empty()) return damaged();
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (line.find_first_not_of(" \t\r") == std::string_view::npos) continue;
    Json action = Json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (!action.is_object()) return damaged();
    PARTINGEST_RETURN_IF_ERROR(visit(action));
  }
  return absl::OkStatus();
}

absl::Status Log::Refresh() {
  const auto move_on = [&]() -> absl::Status {
    if (!exists()) return Load();
    const ObjectInfo anchor = state_.anchor;
    PARTINGEST_ASSIGN_OR_RETURN(const bool caught_up, Advance(kMostCommitsBehind));
    // A log expires from its start, so while this file stands, no gap can have ended the advance.
    PARTINGEST_ASSIGN_OR_RETURN(const auto still, StatIfThere(store_, anchor.key));
    return caught_up && still && still->version == anchor.version ? absl::OkStatus() : Load();
  };
  absl::Status status = move_on();
  if (!status.ok()) Forget();
  return status;
}

absl::Status Log::Poll() {
  if (!exists()) return Refresh();
  PARTINGEST_ASSIGN_OR_RETURN(const auto next, StatIfThere(store_, CommitKey(version() + 1)));
  return next ? Refresh() : absl::OkStatus();
}

absl::Status Log::Load() {
  Forget();
  ++definitions_;
  PARTINGEST_ASSIGN_OR_RETURN(const LogSegment segment, FindSegment(store_));
  state_.lacks_hint = segment.lacks_hint;
  if (!segment.checkpoint.empty()) {
    PARTINGEST_ASSIGN_OR_RETURN(state_.checkpoint, Checkpoint::Open(store_, segment.checkpoint));
    state_.version = state_.checkpoint_version = segment.checkpoint_version;
    state_.anchor = segment.checkpoint_commit.value_or(segment.checkpoint.front());
    for (const auto& [kind, place] :
         {std::pair("protocol", &state_.protocol), std::pair("metaData", &state_.metadata)}) {
      PARTINGEST_RETURN_IF_ERROR(state_.checkpoint.ForEach(kind, [to = place](Json& body) {
        *to = std::move(body);
        return absl::OkStatus();
      }));
    }
  }
  PARTINGEST_RETURN_IF_ERROR(LoadCommits(segment.commits));
  // A listing can miss a commit that is made while it runs.
  PARTINGEST_RETURN_IF_ERROR(Advance(std::numeric_limits<int64_t>::max()).status());
  if (version() >= segment.newest) return absl::OkStatus();
  return Vanished(
      fmt::format("{} is missing, and no later checkpoint that partingest can read "
                  "stands in for it",
                  CommitKey(version() + 1)));
}

absl::Status Log::LoadCommits(std::span<const ObjectInfo> commits) {
  while (!commits.empty()) {
    // Only the stores that seek are far enough away for threads to pay.
    const size_t count =
        std::min(commits.size(), store_.SeeksInListings() ? kCommitsReadAtOnce : 1);
    std::vector<absl::StatusOr<std::string>> texts(count);
    {
      std::vector<std::jthread> readers;
      readers.reserve(count);
      for (size_t i = 1; i < count; ++i) {
        readers.emplace_back([&, i] { texts[i] = ReadWhole(store_, commits[i]); });
      }
      texts[0] = ReadWhole(store_, commits[0]);
    }
    for (size_t i = 0; i < count; ++i) {
      PARTINGEST_RETURN_IF_ERROR(texts[i].status());
      PARTINGEST_RETURN_IF_ERROR(Apply(commits[i], *texts[i]));
    }
    commits = commits.subspan(count);
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> Log::Advance(int64_t most) {
  for (int64_t done = 0; done < most; ++done) {
    PARTINGEST_ASSIGN_OR_RETURN(const auto next, StatIfThere(store_, CommitKey(version() + 1)));
    if (!next) return true;
    PARTINGEST_RETURN_IF_ERROR(LoadCommits({&*next, 1}));
  }
  return false;
}

absl::Status Log::Apply(const ObjectInfo& commit, std::string_view text) {
  ++state_.version;
  state_.anchor = commit;
  return ForEachAction(commit.key, text, [&](const Json& action) -> absl::Status {
    if (const Json& add = Member(action, "add"); add.is_object()) {
      PARTINGEST_ASSIGN_OR_RETURN(DataFile file, DataFile::FromJson(add));
      const std::string identity = file.Identity();
      state_.removed.erase(identity);
      state_.added[identity] = std::move(file);
    } else if (const Json& remove = Member(action, "remove"); remove.is_object()) {
      const std::string key = IdentityIn(remove);
      state_.added.erase(key);
      state_.removed[key] = remove;
    } else if (const Json& txn = Member(action, "txn"); txn.is_object()) {
      state_.txns[TextIn(txn, "appId")] = txn;
    } else if (const Json& metadata = Member(action, "metaData"); metadata.is_object()) {
      state_.metadata = metadata;
      ++definitions_;
    } else if (const Json& protocol = Member(action, "protocol"); protocol.is_object()) {
      state_.protocol = protocol;
      ++definitions_;
    }
    return absl::OkStatus();
  });
}

absl::StatusOr<int64_t> Log::Txn(const std::string& app_id) {
  const auto found = state_.txns.find(app_id);
  if (found == state_.txns.end()) return state_.checkpoint.Txn(app_id);
  return IntegerIn(found->second, "version");
}

absl::Status Log::ForEachFile(const FileFilter& filter,
                              absl::FunctionRef<absl::Status(const DataFile&)> visit) {
  PARTINGEST_RETURN_IF_ERROR(state_.checkpoint.ForEachFile(filter, [&](const DataFile& file) {
    const std::string identity = file.Identity();
    const bool superseded = state_.added.contains(identity) || state_.removed.contains(identity);
    return superseded ? absl::OkStatus() : visit(file);
  }));
  for (const auto& [key, file] : state_.added) {
    if (filter.Admits(file)) PARTINGEST_RETURN_IF_ERROR(visit(file));
  }
  return absl::OkStatus();
}

absl::StatusOr<lake::Files> Log::Files(const FileFilter& filter) {
  lake::Files files;
  PARTINGEST_RETURN_IF_ERROR(ForEachFile(filter, [&](const DataFile& file) {
    files.push_back(std::make_shared<DataFile>(file));
    return absl::OkStatus();
  }));
  std::ranges::sort(files, {}, [](const lake::FilePtr& file) {
    return std::tie(file->day, DataFile::Of(file).modified_millis, file->key);
  });
  return files;
}

absl::Status Log::ForEachTombstone(absl::FunctionRef<void(const Json&)> visit) {
  for (const auto& [key, remove] : state_.removed) visit(remove);
  return state_.checkpoint.ForEach("remove", [&](const Json& remove) {
    const std::string key = IdentityIn(remove);
    if (!state_.added.contains(key) && !state_.removed.contains(key)) visit(remove);
    return absl::OkStatus();
  });
}

absl::StatusOr<bool> Log::TryCommit(const Actions& actions) {
  std::string text;
  for (const Json& action : actions) text.append(Dump(action)).push_back('\n');
  const std::string key = CommitKey(version() + 1);
  const absl::Status put = store_.PutIfAbsent(key, text);
  if (put.ok()) return true;
  if (!absl::IsAlreadyExists(put)) return put;
  // A client or proxy that repeats requests by itself can collide with our own write.
  PARTINGEST_ASSIGN_OR_RETURN(const ObjectInfo winner, store_.Stat(key));
  if (winner.size != text.size()) return false;
  PARTINGEST_ASSIGN_OR_RETURN(const std::string theirs, ReadWhole(store_, winner));
  return theirs == text;
}

bool Log::CheckpointIsDue(std::optional<int64_t> interval) const {
  const int64_t commits = version() - std::max<int64_t>(state_.checkpoint_version, 0);
  if (interval) return commits >= *interval;
  const Checkpoint& last = state_.checkpoint;
  if (!last.indexed() && last.actions() > kFilesSortedAtOnce) return commits > 0;
  return commits >= std::clamp<int64_t>(last.actions() / 100, 10, 100);
}

absl::Status Log::AddFilesByDay(CheckpointWriter& writer) {
  std::map<Day, int64_t> counts;
  PARTINGEST_RETURN_IF_ERROR(ForEachFile({}, [&](const DataFile& file) {
    ++counts[file.day];
    return absl::OkStatus();
  }));
  for (auto next = counts.begin(); next != counts.end();) {
    FileFilter filter{.days = std::set<Day>()};
    for (int64_t held = 0; next != counts.end() && held < kFilesSortedAtOnce; ++next) {
      filter.days->insert(next->first);
      held += next->second;
    }
    PARTINGEST_ASSIGN_OR_RETURN(const lake::Files files, Files(filter));
    for (const lake::FilePtr& file : files) writer.AddFile(DataFile::Of(file));
  }
  return absl::OkStatus();
}

absl::Status Log::WriteCheckpoint(absl::Time keep_tombstones_since) {
  CheckpointWriter writer(state_.checkpoint.actions());
  PARTINGEST_RETURN_IF_ERROR(ForEachTombstone([&](Json remove) {
    if (IntegerIn(remove, "deletionTimestamp") < absl::ToUnixMillis(keep_tombstones_since)) return;
    remove["dataChange"] = false;
    // The protocol reads "" as null too, and delta-rs cannot checkpoint over a null here.
    if (const auto values = remove.find("partitionValues");
        values != remove.end() && values->is_object() && Member(*values, "dt").is_null()) {
      (*values)["dt"] = "";
    }
    writer.Add("remove", std::move(remove));
  }));
  PARTINGEST_RETURN_IF_ERROR(AddFilesByDay(writer));
  // What every run reads comes last, where it is fetched with the footer.
  std::map<std::string, Json> txns = state_.txns;
  PARTINGEST_RETURN_IF_ERROR(state_.checkpoint.ForEach("txn", [&](Json& txn) {
    std::string app_id = TextIn(txn, "appId");
    txns.try_emplace(std::move(app_id), std::move(txn));
    return absl::OkStatus();
  }));
  for (auto& [app_id, txn] : txns) writer.Add("txn", std::move(txn));
  // A checkpoint's empty list reads as null, and these versions must have one.
  Json versions = protocol();
  for (const auto& [least, listed_at, list] : {std::tuple("minReaderVersion", 3, "readerFeatures"),
                                               {"minWriterVersion", 7, "writerFeatures"}}) {
    if (IntegerIn(versions, least) == listed_at && versions[list].is_null()) {
      versions[list] = Json::array();
    }
  }
  writer.Add("protocol", std::move(versions));
  writer.Add("metaData", metadata());

  const std::string key = CheckpointKey(version());
  const absl::Status put = store_.PutIfAbsent(key, writer.Finish());
  if (!put.ok() && !absl::IsAlreadyExists(put)) return put;
  PARTINGEST_ASSIGN_OR_RETURN(const ObjectInfo written, store_.Stat(key));
  PARTINGEST_ASSIGN_OR_RETURN(state_.checkpoint, Checkpoint::Open(store_, {&written, 1}));
  state_.checkpoint_version = version();
  state_.txns.clear();
  state_.added.clear();
  state_.removed.clear();

  const absl::Status hinted = WriteHint(store_, version(), state_.checkpoint.actions());
  state_.lacks_hint = !hinted.ok();
  return hinted;
}

absl::Status Log::RepairLostHint() {
  if (state_.lacks_hint) PARTINGEST_RETURN_IF_ERROR(RepairHint(store_));
  state_.lacks_hint = false;
  return absl::OkStatus();
}

}  // namespace partingest::delta
