#include "partingest/testing/memory_sink.h"

#include <algorithm>
#include <mutex>
#include <random>
#include <set>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "base/event_day.h"
#include "base/status.h"
#include "fmt/format.h"
#include "partingest/sink_rules.h"

namespace partingest::testing {
namespace {

struct MemoryTable {
  int64_t& Mark(std::string_view source, std::string_view partition) {
    return marks[{std::string(source), std::string(partition)}];
  }

  std::string identity;
  Mode mode = Mode::kAppend;
  bool has_id = false;
  std::map<std::string, ColumnType> columns;
  std::map<std::pair<std::string, std::string>, int64_t> marks;
  std::vector<StoredRow> rows;
  std::vector<std::string> notes;
};

struct OwnValue {
  StoredValue operator()(std::string_view text) const { return std::string(text); }
  template <typename T>
  StoredValue operator()(T value) const {
    return value;
  }
};

// `stored` as the pipeline that declares `table` sees it. The row borrows `values`.
Row BorrowRow(const TableSpec& table, const StoredRow& stored, std::vector<Value>& values) {
  values.assign(table.columns.size(), Value());
  for (size_t i = 0; i < values.size(); ++i) {
    const auto found = stored.values.find(table.columns[i].name);
    if (found == stored.values.end()) continue;
    values[i] = std::visit([](const auto& value) { return Value(value); }, found->second);
  }
  return {.values = values,
          .id = stored.id,
          .time = stored.time,
          .rest = stored.rest,
          .source = stored.source,
          .partition = stored.partition,
          .key = stored.key,
          .version = stored.version,
          .number = stored.number,
          .rank_time = stored.rank_time,
          .commit = stored.commit};
}

// What rows must have in common to compete.
std::string ScopedId(const SinkTraits& traits, const StoredRow& row) {
  if (!traits.merges_by_day) return row.id.value_or("");
  const internal::Day day = row.time && !traits.days_by_arrival
                                ? internal::DayOfMicros(absl::ToUnixMicros(*row.time))
                                : internal::DayOfLabel(row.partition);
  return fmt::format("{} {}", day, row.id.value_or(""));
}

// Leaves only the highest-ranking row of each id. Of two that tie, the later stays.
void KeepWinners(const TableSpec& table, const SinkTraits& traits, std::vector<StoredRow>& rows) {
  std::vector<StoredRow> winners;
  std::unordered_map<std::string, size_t> places;
  std::vector<Value> old_values;
  std::vector<Value> new_values;
  for (StoredRow& row : rows) {
    const auto [place, is_new] = places.emplace(ScopedId(traits, row), winners.size());
    if (is_new) {
      winners.push_back(std::move(row));
    } else if (!Outranks(table, BorrowRow(table, winners[place->second], old_values),
                         BorrowRow(table, row, new_values))) {
      winners[place->second] = std::move(row);
    }
  }
  rows = std::move(winners);
}

void ApplyChange(const Change& change, const SinkTraits& traits, std::vector<StoredRow> added,
                 std::vector<StoredRow>& rows) {
  const TableSpec& table = change.table;
  if (table.mode == Mode::kAppend) {
    std::set<std::string_view> keys;
    for (const ChangedObject& object : change.objects) keys.insert(object.key);
    std::erase_if(rows, [&](const StoredRow& row) {
      return row.source == change.source && keys.contains(row.key);
    });
  } else if (table.mode == Mode::kReplace) {
    std::erase_if(rows, [&](const StoredRow& row) {
      return row.source == change.source && row.partition == change.partition;
    });
    if (table.has_id) KeepWinners(table, {}, added);
  }
  std::ranges::move(added, std::back_inserter(rows));
  if (table.mode == Mode::kMerge) KeepWinners(table, traits, rows);
}

absl::Status CheckFits(const TableSpec& table, const MemoryTable& stored) {
  const auto refuse = [&](const std::string& fact) {
    return absl::FailedPreconditionError(
        fmt::format("table {} {}; restore that setting, or use another table", table.name, fact));
  };
  if (stored.mode != table.mode) return refuse(fmt::format("has mode {}", ToString(stored.mode)));
  if (stored.has_id != table.has_id) return refuse(stored.has_id ? "has an id" : "has no id");
  for (const Column& column : table.columns) {
    const auto found = stored.columns.find(column.name);
    if (found != stored.columns.end() && found->second != column.type) {
      return refuse(fmt::format("has column {} as {}", column.name, ToString(found->second)));
    }
  }
  return absl::OkStatus();
}

bool Selects(const RowQuery& query, const StoredRow& row) {
  return (query.source.empty() || row.source == query.source) &&
         (query.id.empty() || row.id == query.id) && row.partition >= query.first_partition &&
         (query.last_partition.empty() || row.partition <= query.last_partition) &&
         (!row.time || (*row.time >= query.first_time && *row.time < query.end_time));
}

// Random, so that the tables of two sinks differ too.
std::string NewTableIdentity() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

}  // namespace

StoredRow CopyRow(const TableSpec& table, const Row& row) {
  StoredRow copy{.id = std::optional<std::string>(row.id),
                 .time = row.time,
                 .rest = std::optional<std::string>(row.rest),
                 .source = std::string(row.source),
                 .partition = std::string(row.partition),
                 .key = std::string(row.key),
                 .version = std::string(row.version),
                 .number = row.number,
                 .rank_time = row.rank_time,
                 .commit = row.commit};
  for (size_t i = 0; i < row.values.size(); ++i) {
    copy.values[table.columns[i].name] = std::visit(OwnValue(), row.values[i]);
  }
  return copy;
}

struct MemorySink::Database {
  absl::StatusOr<MemoryTable*> Find(std::string_view name) {
    const auto found = tables.find(std::string(name));
    if (found == tables.end()) return absl::NotFoundError(fmt::format("no table {}", name));
    return &found->second;
  }

  SinkTraits traits;
  std::mutex mutex;
  std::map<std::string, MemoryTable> tables;
};

MemorySink::MemorySink() : database_(std::make_unique<Database>()) {}
MemorySink::MemorySink(SinkTraits traits) : MemorySink() { database_->traits = traits; }
MemorySink::~MemorySink() = default;

SinkTraits MemorySink::DeclaredTraits() const { return database_->traits; }

std::vector<StoredRow> MemorySink::Rows(std::string_view table) const {
  const std::scoped_lock lock(database_->mutex);
  const auto stored = database_->Find(table);
  if (!stored.ok()) return {};
  std::vector<StoredRow> rows = (*stored)->rows;
  for (StoredRow& row : rows) {
    for (const auto& [name, type] : (*stored)->columns) row.values.try_emplace(name);
  }
  std::ranges::sort(rows, [](const StoredRow& a, const StoredRow& b) {
    return std::tie(a.id, a.key, a.number, a.source) < std::tie(b.id, b.key, b.number, b.source);
  });
  return rows;
}

void MemorySink::DropTable(std::string_view table) {
  const std::scoped_lock lock(database_->mutex);
  database_->tables.erase(std::string(table));
}

std::shared_ptr<MemorySink> MemorySink::Clone() const {
  auto copy = std::make_shared<MemorySink>(database_->traits);
  const std::scoped_lock lock(database_->mutex);
  copy->database_->tables = database_->tables;
  return copy;
}

absl::Status MemorySink::Commit(const Change& change) {
  std::vector<StoredRow> added;
  PARTINGEST_RETURN_IF_ERROR(change.ForEachRow([&](const Row& row) {
    added.push_back(CopyRow(change.table, row));
    return absl::OkStatus();
  }));

  const std::scoped_lock lock(database_->mutex);
  PARTINGEST_ASSIGN_OR_RETURN(MemoryTable* const stored, database_->Find(change.table.name));
  PARTINGEST_RETURN_IF_ERROR(CheckFits(change.table, *stored));
  int64_t& mark = stored->Mark(change.source, change.partition);
  PARTINGEST_ASSIGN_OR_RETURN(const bool apply, ShouldApply(change, mark));
  if (apply) PARTINGEST_RETURN_IF_ERROR(CheckNotesAreKnown(change, std::ssize(stored->notes)));
  if (apply) ApplyChange(change, database_->traits, std::move(added), stored->rows);
  mark = MarkOfCommit(change.commit);
  return absl::OkStatus();
}

absl::StatusOr<std::string> MemorySink::Open(const TableSpec& table, bool create) {
  const std::scoped_lock lock(database_->mutex);
  if (create && !database_->tables.contains(table.name)) {
    database_->tables[table.name] = {NewTableIdentity(), table.mode, table.has_id};
  }
  PARTINGEST_ASSIGN_OR_RETURN(MemoryTable* const stored, database_->Find(table.name));
  PARTINGEST_RETURN_IF_ERROR(CheckFits(table, *stored));
  for (const Column& column : table.columns) stored->columns.emplace(column.name, column.type);
  return stored->identity;
}

absl::StatusOr<int64_t> MemorySink::Mark(const TableSpec& table, std::string_view source,
                                         std::string_view partition) {
  const std::scoped_lock lock(database_->mutex);
  const auto stored = database_->Find(table.name);
  return stored.ok() ? (*stored)->Mark(source, partition) : 0;
}

absl::StatusOr<int64_t> MemorySink::Fence(const TableSpec& table, std::string_view source,
                                          std::string_view partition, int64_t commit) {
  const std::scoped_lock lock(database_->mutex);
  PARTINGEST_ASSIGN_OR_RETURN(MemoryTable* const stored, database_->Find(table.name));
  int64_t& mark = stored->Mark(source, partition);
  mark = MarkAfterFence(mark, commit);
  return mark;
}

absl::Status MemorySink::Read(const TableSpec& table, const RowQuery& query,
                              absl::FunctionRef<absl::Status(const Row&)> visit) {
  const std::scoped_lock lock(database_->mutex);
  PARTINGEST_ASSIGN_OR_RETURN(const MemoryTable* const stored, database_->Find(table.name));
  std::vector<Value> values;
  for (const StoredRow& row : stored->rows) {
    if (Selects(query, row)) PARTINGEST_RETURN_IF_ERROR(visit(BorrowRow(table, row, values)));
  }
  return absl::OkStatus();
}

absl::Status MemorySink::AddNote(const TableSpec& table, int64_t number, std::string_view note) {
  const std::scoped_lock lock(database_->mutex);
  PARTINGEST_ASSIGN_OR_RETURN(MemoryTable* const stored, database_->Find(table.name));
  if (std::ssize(stored->notes) != number) return absl::AbortedError("the table has other notes");
  stored->notes.emplace_back(note);
  return absl::OkStatus();
}

absl::Status MemorySink::ReadNotes(const TableSpec& table, int64_t first,
                                   absl::FunctionRef<absl::Status(std::string_view)> visit) {
  const std::scoped_lock lock(database_->mutex);
  PARTINGEST_ASSIGN_OR_RETURN(const MemoryTable* const stored, database_->Find(table.name));
  for (int64_t i = first; i < std::ssize(stored->notes); ++i)
    PARTINGEST_RETURN_IF_ERROR(visit(stored->notes[i]));
  return absl::OkStatus();
}

absl::StatusOr<int64_t> MemorySink::RemoveRows(const TableSpec& table, const RowQuery& query,
                                               absl::FunctionRef<bool(const Row&)> selects) {
  const std::scoped_lock lock(database_->mutex);
  PARTINGEST_ASSIGN_OR_RETURN(MemoryTable* const stored, database_->Find(table.name));
  std::vector<Value> values;
  return std::erase_if(stored->rows, [&](const StoredRow& row) {
    return Selects(query, row) && selects(BorrowRow(table, row, values));
  });
}

absl::StatusOr<std::vector<Column>> MemorySink::WidenColumns(const TableSpec& table,
                                                             const Widening& how) {
  const std::scoped_lock lock(database_->mutex);
  PARTINGEST_ASSIGN_OR_RETURN(MemoryTable* const stored, database_->Find(table.name));
  MemoryTable wider = *stored;
  std::vector<Column> before;
  std::vector<Value> values;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    const Column& column = table.columns[i];
    const auto type = wider.columns.find(column.name);
    if (type == wider.columns.end() || type->second == column.type) continue;
    PARTINGEST_RETURN_IF_ERROR(CheckWidening(table, i, type->second));
    ValueWidener widener(column, type->second, how);
    for (StoredRow& row : wider.rows) {
      PARTINGEST_ASSIGN_OR_RETURN(const Value value,
                                  widener.Widen(BorrowRow(table, row, values).values[i]));
      row.values[column.name] = std::visit(OwnValue(), value);
    }
    before.push_back({column.name, std::exchange(type->second, column.type)});
  }
  *stored = std::move(wider);
  return before;
}

}  // namespace partingest::testing
