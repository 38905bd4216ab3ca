#include "change_plan.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/status.h"
#include "common/sql_tables.h"

namespace partingest::delta {

ChangePlan::ChangePlan(Table& table, const Change& change, const Incoming& incoming,
                       std::shared_ptr<const TableSchema> schema)
    : table_(table),
      change_(change),
      incoming_(incoming),
      schema_(std::move(schema)),
      ids_(change.table.memory / 2) {
  if (change.table.mode == Mode::kAppend) {
    keys_.insert(incoming.keys().begin(), incoming.keys().end());
  }
}

absl::Status ChangePlan::Make() {
  const TableSpec& spec = change_.table;
  const bool by_id = internal::HasUniqueIds(spec);
  std::vector<std::string> origins(by_id ? change_.objects.size() : 0);
  for (size_t i = 0; i < origins.size(); ++i) {
    AppendOrigin(absl::ToUnixMicros(change_.objects[i].rank_time), incoming_.source(),
                 incoming_.keys()[i], change_.commit, origins[i]);
  }
  Contest contest(origins, std::max<size_t>(spec.memory / 4, 4096), spec.temp_dir);
  if (by_id) PARTINGEST_RETURN_IF_ERROR(SieveIncoming());
  const size_t incoming_rows = positions_;

  PARTINGEST_ASSIGN_OR_RETURN(std::vector<DataFile> files, Candidates());
  for (DataFile& file : files) {
    examined_.insert(file.key);
    PARTINGEST_ASSIGN_OR_RETURN(FileReader reader, Open(file));
    PARTINGEST_ASSIGN_OR_RETURN(std::vector<bool> rows, RowsConcerned(reader, file.day));
    if (rows.empty()) continue;
    if (merges()) PARTINGEST_RETURN_IF_ERROR(EnterStored(reader, file.day, rows, contest));
    touched_.push_back({std::move(file), std::move(rows)});
  }
  if (!by_id) return absl::OkStatus();

  if (ids_.AnyHasRival()) PARTINGEST_RETURN_IF_ERROR(EnterIncoming(contest));
  lost_.resize(positions_);
  PARTINGEST_RETURN_IF_ERROR(contest.Decide(lost_));
  if (merges()) {
    auto next = lost_.begin() + static_cast<ptrdiff_t>(incoming_rows);
    for (Touched& touched : touched_) {
      std::copy_n(next, touched.dropped.size(), touched.dropped.begin());
      next += std::ssize(touched.dropped);
    }
  }
  lost_.resize(incoming_rows);
  return absl::OkStatus();
}

absl::StatusOr<bool> ChangePlan::StillHolds() {
  PARTINGEST_ASSIGN_OR_RETURN(const std::vector<DataFile> files, Candidates());
  std::set<std::string_view> live;
  for (const DataFile& file : files) live.insert(file.key);
  for (const Touched& touched : touched_) {
    if (!live.contains(touched.file.key)) return false;
  }
  for (const DataFile& file : files) {
    if (examined_.contains(file.key)) continue;
    PARTINGEST_ASSIGN_OR_RETURN(FileReader reader, Open(file));
    PARTINGEST_ASSIGN_OR_RETURN(const std::vector<bool> rows, RowsConcerned(reader, file.day));
    if (!rows.empty()) return false;
    examined_.insert(file.key);
  }
  return true;
}

absl::Status ChangePlan::SieveIncoming() {
  PARTINGEST_RETURN_IF_ERROR(change_.batches.Scan([&](std::span<const Batch> batches) {
    for (const Batch& batch : batches) {
      Day last = kNoDay;
      for (size_t row = 0; row < batch.size; ++row) {
        const Day day = ScopeOf(batch, row);
        if (row == 0 || day != last) days_.insert(last = day);
        ids_.Add(HashOfId(day, batch.id.text(row)));
      }
      positions_ += batch.size;
    }
    return absl::OkStatus();
  }));
  ids_.Seal();
  return absl::OkStatus();
}

absl::Status ChangePlan::EnterIncoming(Contest& contest) {
  const TableSpec& spec = change_.table;
  std::string order;
  size_t position = 0;
  return change_.batches.Scan([&](std::span<const Batch> batches) {
    for (const Batch& batch : batches) {
      Entrant entrant{.object = static_cast<int32_t>(batch.object)};
      for (size_t row = 0; row < batch.size; ++row, ++position) {
        if (!ids_.HasRival(position)) continue;
        entrant.day = ScopeOf(batch, row);
        entrant.id = batch.id.text(row);
        entrant.hash = HashOfId(entrant.day, entrant.id);
        entrant.number = batch.numbers[row];
        entrant.position = position;
        if (spec.order_by) {
          order.clear();
          AppendOrder(Cells::Of(batch.columns[*spec.order_by]), row,
                      spec.columns[*spec.order_by].type, order);
          entrant.order = order;
        }
        PARTINGEST_RETURN_IF_ERROR(contest.Enter(entrant));
      }
    }
    return absl::OkStatus();
  });
}

absl::Status ChangePlan::EnterStored(FileReader& reader, Day day, const std::vector<bool>& rows,
                                     Contest& contest) {
  const TableSpec& spec = change_.table;
  const auto& own = schema_->own;
  std::vector<size_t> columns = {own[kId],  own[kRankTime], own[kSource],
                                 own[kKey], own[kCommit],   own[kRow]};
  if (spec.order_by) columns.push_back(*schema_->Find(spec.columns[*spec.order_by].name));
  const size_t base = std::exchange(positions_, positions_ + rows.size());
  std::string order;
  std::string origin;
  const auto enter = [&](size_t first, size_t size, Chunk chunk) {
    for (size_t row = 0; row < size; ++row) {
      if (!rows[first + row]) continue;
      order.clear();
      if (spec.order_by) {
        AppendOrder(chunk[columns.back()], row, spec.columns[*spec.order_by].type, order);
      }
      origin.clear();
      AppendOrigin(chunk[own[kRankTime]].integer(row), chunk[own[kSource]].text(row),
                   chunk[own[kKey]].text(row), chunk[own[kCommit]].integer(row), origin);
      const std::string_view id = chunk[own[kId]].text(row);
      PARTINGEST_RETURN_IF_ERROR(contest.Enter({.hash = HashOfId(day, id),
                                                .day = day,
                                                .id = id,
                                                .order = order,
                                                .origin = origin,
                                                .number = chunk[own[kRow]].integer(row),
                                                .position = base + first + row}));
    }
    return absl::OkStatus();
  };
  return reader.Scan(columns, enter, &rows);
}

absl::StatusOr<std::vector<DataFile>> ChangePlan::Candidates() {
  if (merges()) return table_.log().Files({.days = days_});
  const std::string& partition = incoming_.partition();
  PARTINGEST_ASSIGN_OR_RETURN(std::vector<DataFile> files,
                              table_.log().Files({.partitions = TextRange{partition, partition}}));
  std::erase_if(files, [&](const DataFile& file) {
    if (!file.RangeOf("_source").Overlaps({incoming_.source(), incoming_.source()})) return true;
    if (change_.table.mode == Mode::kReplace) return false;
    const TextRange range = file.RangeOf("_key");
    const auto next = keys_.lower_bound(range.first);
    return next == keys_.end() || *next > range.last;
  });
  return files;
}

absl::StatusOr<FileReader> ChangePlan::Open(const DataFile& file) {
  return FileReader::Open(table_.store(), file, *schema_, change_.table.memory / 8);
}

absl::StatusOr<std::vector<bool>> ChangePlan::RowsConcerned(FileReader& reader, Day day) {
  const auto& own = schema_->own;
  if (merges()) {
    return reader.Select(std::array{own[kId]}, [&](Chunk chunk, size_t row) {
      const Cells& ids = chunk[own[kId]];
      return !ids.is_null(row) && ids_.Challenge(HashOfId(day, ids.text(row)));
    });
  }
  const bool appends = change_.table.mode == Mode::kAppend;
  std::vector<size_t> columns = {own[kSource], own[kPartition]};
  if (appends) columns.push_back(own[kKey]);
  // Rows come in runs of one key.
  std::string last_key;
  bool is_changed = keys_.contains(last_key);
  return reader.Select(columns, [&](Chunk chunk, size_t row) {
    if (appends) {
      const std::string_view key = chunk[own[kKey]].text(row);
      if (key != last_key) is_changed = keys_.contains(last_key = key);
      if (!is_changed) return false;
    }
    return chunk[own[kSource]].text(row) == incoming_.source() &&
           chunk[own[kPartition]].text(row) == incoming_.partition();
  });
}

}  // namespace partingest::delta
