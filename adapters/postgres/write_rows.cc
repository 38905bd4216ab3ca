#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/status.h"
#include "cells.h"
#include "common/id_order.h"
#include "common/sql_tables.h"
#include "fmt/format.h"
#include "merge_sql.h"
#include "rows.h"

namespace partingest::postgres {
namespace {

// One COPY. While the server stores it, the next is being encoded.
constexpr size_t kLeastChunkBytes = size_t{16} << 10;
constexpr size_t kMostChunkBytes = size_t{2} << 20;

// Turns rows into those of a binary COPY of ColumnList.
class RowEncoder {
 public:
  explicit RowEncoder(const Change& change) : change_(change), origins_(change.objects.size()) {}

  // Where the text of the id starts in a row, after the count of fields and its own length.
  static constexpr size_t kIdOffset = 6;

  void Append(const Batch& batch, size_t row, std::string& out) {
    const std::vector<Column>& columns = change_.table.columns;
    const Origin& origin = OriginOf(batch.object);
    AppendInteger(static_cast<int16_t>(OwnColumns().size() + columns.size()), out);
    AppendCell(batch.id, row, {ColumnType::kString}, out);
    AppendCell(batch.time, row, {ColumnType::kTimestamp}, out);
    out += origin.source_to_version;
    AppendField(batch.numbers[row], out);
    AppendCell(batch.rest, row, {ColumnType::kJson}, out);
    out += origin.rank_time_to_key_bytes;
    for (size_t c = 0; c < columns.size(); ++c) {
      AppendCell(batch.columns[c], row, columns[c].type, out);
    }
  }

 private:
  // The fields that all rows of an object share.
  struct Origin {
    std::string source_to_version;
    std::string rank_time_to_key_bytes;
  };

  const Origin& OriginOf(size_t index) {
    Origin& origin = origins_[index];
    if (!origin.source_to_version.empty()) return origin;
    const ChangedObject& object = change_.objects[index];
    const std::optional<std::string> stand_in = StandInText(object.key);
    AppendField(change_.source, origin.source_to_version);
    AppendField(change_.partition, origin.source_to_version);
    AppendField(stand_in.value_or(object.key), origin.source_to_version);
    AppendField(StandInText(object.version).value_or(object.version), origin.source_to_version);
    AppendField(absl::ToUnixMicros(object.rank_time), origin.rank_time_to_key_bytes);
    AppendField(change_.commit, origin.rank_time_to_key_bytes);
    if (stand_in) {
      AppendField(object.key, origin.rank_time_to_key_bytes);
    } else {
      AppendNull(origin.rank_time_to_key_bytes);
    }
    return origin;
  }

  const Change& change_;
  std::vector<Origin> origins_;
};

size_t ChunkBytes(const TableSpec& table) {
  return std::clamp(table.memory / 8, kLeastChunkBytes, kMostChunkBytes);
}

std::string CopyTarget(std::string_view table, const TableSpec& spec) {
  return fmt::format("{} ({})", table, ColumnList(spec));
}

absl::Status CopyEveryRow(Connection& connection, const StoredTable& stored, const Change& change) {
  RowEncoder encoder(change);
  const size_t chunk_bytes = ChunkBytes(change.table);
  std::string chunk;
  const auto send = [&] {
    const std::string_view rows = chunk;
    const absl::Status status = connection.Copy(CopyTarget(stored.sql, change.table), {&rows, 1});
    chunk.clear();
    return status;
  };
  const auto add = [&](std::span<const Batch> group) {
    for (const Batch& batch : group) {
      for (size_t row = 0; row < batch.size; ++row) {
        encoder.Append(batch, row, chunk);
        if (chunk.size() >= chunk_bytes) PARTINGEST_RETURN_IF_ERROR(send());
      }
    }
    return absl::OkStatus();
  };
  PARTINGEST_RETURN_IF_ERROR(change.batches.Scan(add));
  return chunk.empty() ? absl::OkStatus() : send();
}

// Writes rows whose ids must stay unique. A staged row is written twice and most ids are new, so it
// asks which are not and stages only those.
class UniqueRowWriter {
 public:
  UniqueRowWriter(Connection& connection, const StoredTable& stored, const Change& change,
                  Route route)
      : connection_(connection),
        stored_(stored),
        change_(change),
        table_(change.table),
        route_(route),
        encoder_(change) {}

  absl::Status Write() {
    PARTINGEST_RETURN_IF_ERROR(
        change_.batches.Scan([&](std::span<const Batch> group) { return AddGroup(group); }));
    PARTINGEST_RETURN_IF_ERROR(SendChunk());
    return staged_ ? connection_.Run(MergeStaged(table_, stored_)).status() : absl::OkStatus();
  }

 private:
  struct Candidate {
    const Batch* batch = nullptr;
    size_t row = 0;

    std::string_view id() const { return batch->id.text(row); }
  };

  // A row of the chunk.
  struct Encoded {
    size_t start = 0;
    size_t size = 0;
    size_t id_size = 0;
    bool stage = false;
  };

  std::string_view IdOf(const Encoded& row) const {
    return std::string_view(chunk_).substr(row.start + RowEncoder::kIdOffset, row.id_size);
  }

  absl::Status AddGroup(std::span<const Batch> group) {
    std::optional<Candidate> best;
    PARTINGEST_RETURN_IF_ERROR(internal::VisitInIdOrder(
        table_, group, table_.memory / 2, [&](const Batch& batch, size_t row) {
          const Candidate next{&batch, row};
          if (best && best->id() == next.id()) {
            if (Beats(next, *best)) best = next;
            return absl::OkStatus();
          }
          const std::optional<Candidate> winner = std::exchange(best, next);
          return winner ? Add(*winner) : absl::OkStatus();
        }));
    return best ? Add(*best) : absl::OkStatus();
  }

  bool Beats(const Candidate& a, const Candidate& b) {
    const auto rankable = [&](const Candidate& candidate, std::vector<Value>& values) {
      if (const std::optional<size_t> c = table_.order_by) {
        values.resize(*c + 1);
        values[*c] = candidate.batch->columns[*c].value(candidate.row, table_.columns[*c].type);
      }
      const ChangedObject& object = change_.objects[candidate.batch->object];
      return Row{.values = values,
                 .key = object.key,
                 .number = candidate.batch->numbers[candidate.row],
                 .rank_time = object.rank_time};
    };
    return Outranks(table_, rankable(a, a_values_), rankable(b, b_values_));
  }

  // The ids of a chunk rise, so none comes twice in it.
  absl::Status Add(const Candidate& winner) {
    if (!rows_.empty() &&
        (chunk_.size() >= ChunkBytes(table_) || winner.id() <= IdOf(rows_.back()))) {
      PARTINGEST_RETURN_IF_ERROR(SendChunk());
    }
    const size_t start = chunk_.size();
    encoder_.Append(*winner.batch, winner.row, chunk_);
    rows_.push_back({start, chunk_.size() - start, winner.id().size(), route_ == Route::kStaged});
    return absl::OkStatus();
  }

  absl::Status SendChunk() {
    if (rows_.empty()) return absl::OkStatus();
    if (route_ == Route::kDirect) PARTINGEST_RETURN_IF_ERROR(MarkKnownIds());
    if (const auto fresh = Stretches(/*stage=*/false); !fresh.empty()) {
      PARTINGEST_RETURN_IF_ERROR(connection_.Copy(CopyTarget(stored_.sql, table_), fresh));
    }
    if (const auto rivals = Stretches(/*stage=*/true); !rivals.empty()) {
      if (!std::exchange(staged_, true)) {
        PARTINGEST_RETURN_IF_ERROR(connection_.Run(CreateStaging(table_, stored_)).status());
      }
      PARTINGEST_RETURN_IF_ERROR(connection_.Copy(CopyTarget(kStagingTable, table_), rivals));
    }
    chunk_.clear();
    rows_.clear();
    return absl::OkStatus();
  }

  // The table shows this transaction's earlier chunks too.
  absl::Status MarkKnownIds() {
    const auto id_of = [&](const Encoded& row) { return IdOf(row); };
    // The subquery keeps the planner from weighing each id.
    const std::string sql =
        fmt::format("SELECT _id FROM {} WHERE _id = ANY ((SELECT $1)::text[]) {}", stored_.sql,
                    table_.mode == Mode::kMerge ? "" : "AND _source = $2 AND _partition = $3");
    PARTINGEST_ASSIGN_OR_RETURN(
        const Result known,
        connection_.Run(
            {sql, {Array(kText, rows_, id_of), Text(change_.source), Text(change_.partition)}}));
    for (int i = 0; i < known.rows(); ++i) {
      const auto row = std::ranges::lower_bound(rows_, known.View(i, 0), {}, id_of);
      if (row != rows_.end()) row->stage = true;
    }
    return absl::OkStatus();
  }

  // The chunk's rows that are to be staged, or are not, with neighbours joined.
  std::vector<std::string_view> Stretches(bool stage) const {
    std::vector<std::string_view> stretches;
    bool joins = false;
    for (const Encoded& row : rows_) {
      if (row.stage == stage) {
        if (!joins) stretches.emplace_back(chunk_.data() + row.start, 0);
        stretches.back() = {stretches.back().data(), stretches.back().size() + row.size};
      }
      joins = row.stage == stage;
    }
    return stretches;
  }

  Connection& connection_;
  const StoredTable& stored_;
  const Change& change_;
  const TableSpec& table_;
  const Route route_;
  RowEncoder encoder_;
  std::string chunk_;
  std::vector<Encoded> rows_;
  bool staged_ = false;
  // Only the order_by column is filled in.
  std::vector<Value> a_values_;
  std::vector<Value> b_values_;
};

void DeleteReplacedRows(const StoredTable& stored, const Change& change,
                        std::vector<Statement>& out) {
  if (change.table.mode == Mode::kMerge) return;
  const std::string sql = fmt::format("DELETE FROM {} WHERE _source = $1 AND ", stored.sql);
  if (change.table.mode == Mode::kReplace) {
    out.push_back({sql + "_partition = $2", {Text(change.source), Text(change.partition)}});
    return;
  }
  std::vector<std::string_view> keys;
  for (const ChangedObject& object : change.objects) {
    if (const std::optional<std::string> stand_in = StandInText(object.key)) {
      out.push_back({sql + "_key = $2 AND _key_bytes = $3",
                     {Text(change.source), Text(*stand_in), Bytes(object.key)}});
    } else {
      keys.emplace_back(object.key);
    }
  }
  out.push_back({sql + "_key = ANY ((SELECT $2)::text[]) AND _key_bytes IS NULL",
                 {Text(change.source), Array(kText, keys)}});
}

}  // namespace

absl::Status WriteRows(Connection& connection, const StoredTable& stored, const Change& change,
                       Route route) {
  // Statistics lag behind a load, and must not talk the planner out of the index.
  std::vector<Statement> first = {{"SET LOCAL enable_seqscan = off"},
                                  {"SET LOCAL enable_bitmapscan = off"}};
  DeleteReplacedRows(stored, change, first);
  PARTINGEST_RETURN_IF_ERROR(connection.RunAll(first).status());
  if (!internal::HasUniqueIds(change.table)) return CopyEveryRow(connection, stored, change);
  return UniqueRowWriter(connection, stored, change, route).Write();
}

}  // namespace partingest::postgres
