#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/hash/hash.h"
#include "base/status.h"
#include "file_reader.h"
#include "fmt/format.h"
#include "operations.h"
#include "staged_files.h"

namespace partingest::delta {
namespace {

// A multiset of rows: it ignores their order and counts every repeat.
struct ContentDigest {
  int64_t rows = 0;
  uint64_t hash = 0;

  friend bool operator==(const ContentDigest&, const ContentDigest&) = default;
};

void AddToDigest(const TableSchema& schema, size_t size, Chunk chunk, ContentDigest& digest) {
  std::vector<uint64_t> hashes(size);
  for (size_t column = 0; column < chunk.size(); ++column) {
    const Cells& cells = chunk[column];
    const bool is_text = IsText(schema.columns[column].type);
    for (size_t row = 0; row < size; ++row) {
      if (cells.is_null(row)) continue;
      hashes[row] = is_text ? absl::HashOf(hashes[row], column, cells.text(row))
                            : absl::HashOf(hashes[row], column, cells.integer(row));
    }
  }
  digest.rows += static_cast<int64_t>(size);
  for (const uint64_t hash : hashes) digest.hash += hash;
}

struct CompactionRule {
  size_t file_bytes = 0;
  // It takes a day's files below this size, if there are so many of them.
  int64_t small_bytes = 0;
  size_t least_files = 2;
  std::stop_token stop;
};

// One day's.
class Compaction {
 public:
  Compaction(Table& table, Day day, const CompactionRule& rule)
      : table_(table), day_(day), rule_(rule) {}

  // For Table::Transact.
  absl::StatusOr<Actions> Prepare() {
    absl::StatusOr<Actions> actions = TryPrepare();
    if (!actions.ok() || actions->empty()) Discard();
    return actions;
  }

 private:
  absl::StatusOr<Actions> TryPrepare() {
    PARTINGEST_ASSIGN_OR_RETURN(const auto schema, table_.WritableSchema());
    PARTINGEST_ASSIGN_OR_RETURN(std::vector<DataFile> files,
                                table_.log().Files({.days = std::set{day_}}));
    PARTINGEST_ASSIGN_OR_RETURN(std::string epoch, table_.Epoch());
    std::set<std::string> live;
    for (const DataFile& file : files) live.insert(file.key);
    const auto is_live = [&](const DataFile& file) { return live.contains(file.key); };
    if (epoch != epoch_ || !std::ranges::all_of(inputs_, is_live)) Discard();
    epoch_ = std::move(epoch);

    if (!outputs_) {
      std::erase_if(files, [&](const DataFile& file) { return file.size >= rule_.small_bytes; });
      if (files.size() < rule_.least_files) return Actions();
      inputs_ = std::move(files);
      outputs_.emplace(table_, schema, rule_.file_bytes);
      PARTINGEST_RETURN_IF_ERROR(Rewrite(*schema));
    }
    Actions actions;
    if (outputs_->files().size() >= inputs_.size()) return actions;
    const absl::Time now = table_.Now();
    for (const DataFile& file : inputs_) actions.push_back(file.RemoveAction(false, now));
    for (const DataFile& file : outputs_->files()) actions.push_back(file.AddAction(false));
    return actions;
  }

  absl::Status Rewrite(const TableSchema& schema) {
    std::vector<uint32_t> rows;
    const auto copy = [&](size_t size, Chunk chunk) {
      while (rows.size() < size) rows.push_back(static_cast<uint32_t>(rows.size()));
      return outputs_->Add(day_, chunk, std::span(rows).first(size));
    };
    PARTINGEST_ASSIGN_OR_RETURN(const ContentDigest before, Digest(inputs_, schema, copy));
    PARTINGEST_RETURN_IF_ERROR(outputs_->Flush());
    PARTINGEST_ASSIGN_OR_RETURN(
        const ContentDigest after,
        Digest(outputs_->files(), schema, [](size_t, Chunk) { return absl::OkStatus(); }));
    if (before == after) return absl::OkStatus();
    return absl::DataLossError(fmt::format(
        "compacting {} rows gave {} rows with other content, as read back from {}; nothing was "
        "committed",
        before.rows, after.rows, outputs_->files().front().key));
  }

  // Reads the files from the store.
  absl::StatusOr<ContentDigest> Digest(const std::vector<DataFile>& files,
                                       const TableSchema& schema,
                                       absl::FunctionRef<absl::Status(size_t, Chunk)> visit) {
    ContentDigest digest;
    for (const DataFile& file : files) {
      PARTINGEST_ASSIGN_OR_RETURN(
          FileReader reader, FileReader::Open(table_.store(), file, schema, rule_.file_bytes / 4));
      if (const auto rows = file.Rows(); rows && std::cmp_not_equal(*rows, reader.rows())) {
        return absl::DataLossError(
            fmt::format("{} of the Delta table holds {} rows, and the log "
                        "says {}",
                        file.key, reader.rows(), *rows));
      }
      PARTINGEST_RETURN_IF_ERROR(
          reader.Scan(reader.AllColumns(), [&](size_t /*first*/, size_t size, Chunk chunk) {
            if (rule_.stop.stop_requested()) return absl::CancelledError("asked to stop");
            AddToDigest(schema, size, chunk, digest);
            return visit(size, chunk);
          }));
    }
    return digest;
  }

  void Discard() {
    if (outputs_) outputs_->Discard();
    outputs_.reset();
    inputs_.clear();
  }

  Table& table_;
  const Day day_;
  const CompactionRule& rule_;
  std::string epoch_;
  std::vector<DataFile> inputs_;
  std::optional<StagedFiles> outputs_;
};

// The files that `filter` admits.
struct FileCensus {
  int64_t files = 0;
  int64_t bytes = 0;
  std::map<Day, size_t> small_files;
};

absl::StatusOr<FileCensus> TakeCensus(Table& table, const FileFilter& filter,
                                      const CompactionRule& rule) {
  FileCensus census;
  const absl::Status counted = table.Retrying([&]() -> absl::Status {
    census = {};
    PARTINGEST_RETURN_IF_ERROR(table.log().Poll());
    PARTINGEST_RETURN_IF_ERROR(table.WritableSchema().status());
    return table.log().ForEachFile(filter, [&](const DataFile& file) {
      ++census.files;
      census.bytes += file.size;
      if (file.size < rule.small_bytes) ++census.small_files[file.day];
      return absl::OkStatus();
    });
  });
  PARTINGEST_RETURN_IF_ERROR(counted);
  return census;
}

absl::Status CompactDays(Table& table, const FileCensus& census, const CompactionRule& rule) {
  for (const auto& [day, count] : census.small_files) {
    if (count < rule.least_files) continue;
    Compaction compaction(table, day, rule);
    PARTINGEST_RETURN_IF_ERROR(table.Transact("OPTIMIZE", [&] { return compaction.Prepare(); }));
    PARTINGEST_RETURN_IF_ERROR(table.CheckpointIfDue());
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CompactCrowdedDays(Table& table, const std::set<Day>& days, const TableSpec& spec) {
  if (table.options().compact_after <= 0 || days.empty()) return absl::OkStatus();
  // Only files far below the size of a commit's own, so that a bulk load is not written twice.
  const size_t file_bytes = CommitFileBytes(spec.memory);
  const CompactionRule rule{.file_bytes = file_bytes,
                            .small_bytes = static_cast<int64_t>(file_bytes / 8),
                            .least_files = std::max<size_t>(table.options().compact_after, 2),
                            .stop = spec.stop};
  PARTINGEST_ASSIGN_OR_RETURN(const FileCensus census, TakeCensus(table, {.days = days}, rule));
  return CompactDays(table, census, rule);
}

absl::StatusOr<CompactResult> CompactTable(Table& table, const CompactOptions& options) {
  const size_t file_bytes = std::clamp(options.memory / 2, size_t{256} << 10, size_t{128} << 20);
  const CompactionRule rule{.file_bytes = file_bytes,
                            .small_bytes = static_cast<int64_t>(file_bytes / 2),
                            .stop = options.stop};
  const absl::Cleanup shrink = [&] { std::string().swap(table.spare_buffer()); };
  PARTINGEST_RETURN_IF_ERROR(table.CheckpointIfDue());
  PARTINGEST_ASSIGN_OR_RETURN(const FileCensus before, TakeCensus(table, {}, rule));
  PARTINGEST_RETURN_IF_ERROR(CompactDays(table, before, rule));
  PARTINGEST_ASSIGN_OR_RETURN(const FileCensus after, TakeCensus(table, {}, rule));
  return CompactResult{before.files, after.files, before.bytes, after.bytes};
}

}  // namespace partingest::delta
