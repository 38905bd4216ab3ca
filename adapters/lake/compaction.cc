#include "compaction.h"

#include <algorithm>
#include <string>
#include <unordered_set>
#include <utility>

#include "absl/hash/hash.h"
#include "base/status.h"
#include "file_reader.h"
#include "fmt/format.h"

namespace partingest::lake {
namespace {

// What one commit takes, unless a single day has more. A stop or a failure loses no more work.
constexpr size_t kFilesPerCommit = 2048;
constexpr int64_t kBytesPerCommit = int64_t{256} << 20;

// A multiset of rows: it ignores their order and counts every repeat.
struct ContentDigest {
  int64_t rows = 0;
  uint64_t hash = 0;

  friend bool operator==(const ContentDigest&, const ContentDigest&) = default;
};

void AddToDigest(const FileSchema& schema, const Piece& piece, ContentDigest& digest) {
  std::vector<uint64_t> hashes(piece.rows.size());
  for (size_t column = 0; column < piece.chunk.size(); ++column) {
    if (column == schema.day) continue;  // Another engine's file need not hold it.
    const Cells& cells = piece.chunk[column];
    const bool is_text = IsText(schema.columns[column].type);
    for (size_t i = 0; i < hashes.size(); ++i) {
      const uint32_t row = piece.rows[i];
      if (cells.is_null(row)) continue;
      hashes[i] = is_text ? absl::HashOf(hashes[i], column, cells.text(row))
                          : absl::HashOf(hashes[i], column, cells.integer(row));
    }
  }
  digest.rows += std::ssize(hashes);
  for (const uint64_t hash : hashes) digest.hash += hash;
}

// Reads the files from the store.
absl::StatusOr<ContentDigest> DigestOf(const Workspace& space, const Files& files, size_t memory,
                                       absl::FunctionRef<absl::Status(const Piece&)> visit) {
  ContentDigest digest;
  for (const FilePtr& file : files) {
    PARTINGEST_ASSIGN_OR_RETURN(FileReader reader, FileReader::Open(space, *file, memory));
    if (const auto rows = file->Rows(); rows && std::cmp_not_equal(*rows, reader.rows())) {
      return absl::DataLossError(fmt::format("{} of the table holds {} rows, and the log says {}",
                                             file->key, reader.rows(), *rows));
    }
    PARTINGEST_RETURN_IF_ERROR(reader.ScanKept({}, [&](size_t /*size*/, const Piece& piece) {
      AddToDigest(*space.schema, piece, digest);
      return visit(piece);
    }));
  }
  return digest;
}

std::unordered_set<std::string> IdentitiesOf(const Files& files) {
  std::unordered_set<std::string> identities;
  for (const FilePtr& file : files) identities.insert(file->Identity());
  return identities;
}

bool AllAmong(const Files& files, const std::unordered_set<std::string>& identities) {
  return std::ranges::all_of(
      files, [&](const FilePtr& file) { return identities.contains(file->Identity()); });
}

bool AnyHasMarks(const Files& files) {
  return std::ranges::any_of(files, [](const FilePtr& file) { return file->HasMarks(); });
}

}  // namespace

CompactionRule CompactionRule::AfterCommit(const TableSpec& spec, size_t least_files,
                                           size_t files) {
  const size_t file_bytes = CommitFileBytes(spec.memory);
  // Only files far below the size of a commit's own, so that a bulk load is not written twice. When
  // many days fill up at once they are spread over several commits, each of which takes away more
  // files than it added.
  return {.file_bytes = file_bytes,
          .small_bytes = static_cast<int64_t>(file_bytes / 8),
          .least_files = std::max<size_t>(least_files, 2),
          .most_files = std::max<size_t>(2 * files, 256)};
}

CompactionRule CompactionRule::Thorough(size_t memory) {
  const size_t file_bytes = std::clamp(memory / 2, size_t{256} << 10, size_t{128} << 20);
  return {.file_bytes = file_bytes,
          .small_bytes = static_cast<int64_t>(file_bytes / 2),
          .takes_marked = true};
}

CompactionRule CompactionRule::OfMarks(const TableSpec& spec) {
  return {.file_bytes = CommitFileBytes(spec.memory), .takes_marked = true};
}

void CompactionCensus::Count(const StoredFile& file) {
  ++files_;
  bytes_ += file.size;
  if (!rule_.Takes(file)) return;
  Taken& taken = days_[file.day];
  ++taken.files;
  taken.bytes += file.size;
  taken.any_marked |= file.HasMarks();
}

std::vector<std::set<Day>> CompactionCensus::Commits() const {
  std::vector<std::pair<Day, Taken>> due(days_.begin(), days_.end());
  std::ranges::stable_sort(due, std::greater(), [](const auto& day) { return day.second.files; });
  std::vector<std::set<Day>> commits;
  Taken last;
  size_t files = 0;
  for (const auto& [day, taken] : due) {
    if (taken.files < rule_.least_files && !(rule_.takes_marked && taken.any_marked)) continue;
    if (files >= rule_.most_files) break;
    if (commits.empty() || last.files + taken.files > kFilesPerCommit ||
        last.bytes + taken.bytes > kBytesPerCommit) {
      commits.emplace_back();
      last = {};
    }
    commits.back().insert(day);
    last.files += taken.files;
    last.bytes += taken.bytes;
    files += taken.files;
  }
  return commits;
}

bool Compaction::HoldsFor(const Files& files) const {
  return complete_ && AllAmong(edit_.removed, IdentitiesOf(files));
}

absl::Status Compaction::Advance(const Workspace& space, const Files& files) {
  if (!turn_) {
    // Whoever has the turn now may replace these files, so they are listed again.
    PARTINGEST_ASSIGN_OR_RETURN(turn_, space.turns.Take(days_, space.spec.stop));
    return absl::OkStatus();
  }
  const Workers::Caller caller(space.workers);
  const std::unordered_set<std::string> live = IdentitiesOf(files);
  std::erase_if(merged_, [&](const auto& entry) {
    if (AllAmong(entry.second.inputs, live)) return false;
    entry.second.outputs->Discard();
    return true;
  });

  std::map<Day, Files> taken;
  for (const FilePtr& file : files) {
    if (!merged_.contains(file->day) && rule_.Takes(*file)) taken[file->day].push_back(file);
  }
  std::vector<Day> days;
  std::vector<size_t> memory;
  for (auto& [day, inputs] : taken) {
    if (inputs.size() < rule_.least_files && !(rule_.takes_marked && AnyHasMarks(inputs))) continue;
    days.push_back(day);
    memory.push_back(StagedFiles::MemoryToCopy(*space.schema, BytesOf(inputs), rule_.file_bytes));
    merged_[day] = {std::move(inputs), std::make_unique<StagedFiles>(space, rule_.file_bytes)};
  }
  PARTINGEST_RETURN_IF_ERROR(
      space.workers.ForEach(space.requesting(), memory, space.spec.memory,
                            [&](size_t i) { return Merge(days[i], merged_.at(days[i])); }));

  edit_ = {};
  for (const auto& [day, merged] : merged_) {
    const Files& outputs = merged.outputs->files();
    edit_.removed.insert(edit_.removed.end(), merged.inputs.begin(), merged.inputs.end());
    edit_.rewritten.insert(edit_.rewritten.end(), outputs.begin(), outputs.end());
  }
  complete_ = true;
  return absl::OkStatus();
}

absl::Status Compaction::Merge(Day day, Merged& merged) {
  StagedFiles& out = *merged.outputs;
  const size_t memory = out.file_bytes() / 4;
  DayWriter writer(out, day);
  PARTINGEST_ASSIGN_OR_RETURN(const ContentDigest before,
                              DigestOf(out.space(), merged.inputs, memory,
                                       [&](const Piece& piece) { return writer.Add(piece); }));
  PARTINGEST_RETURN_IF_ERROR(writer.EndFile());
  PARTINGEST_RETURN_IF_ERROR(out.Await());
  if (out.files().size() >= merged.inputs.size() && !AnyHasMarks(merged.inputs)) {
    merged.inputs.clear();
    out.Discard();
    return absl::OkStatus();
  }
  PARTINGEST_ASSIGN_OR_RETURN(
      const ContentDigest after,
      DigestOf(out.space(), out.files(), memory, [](const Piece&) { return absl::OkStatus(); }));
  if (before == after) return absl::OkStatus();
  return absl::DataLossError(fmt::format(
      "compacting {} rows gave {} rows with other content, as read back from {}; nothing was "
      "committed",
      before.rows, after.rows, out.files().front()->key));
}

void Compaction::Discard() {
  // A run that was told to stop has no time for many.
  size_t days = 0;
  for (const auto& [day, merged] : std::exchange(merged_, {})) {
    merged.outputs->Await().IgnoreError();
    if (merged.outputs->files().empty()) continue;
    if (++days > 8 && merged.outputs->space().spec.stop.stop_requested()) break;
    merged.outputs->Discard();
  }
  edit_ = {};
  complete_ = false;
  turn_.reset();
}

}  // namespace partingest::lake
