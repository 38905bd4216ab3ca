#include <optional>
#include <utility>

#include "adapters.h"
#include "base/status.h"
#include "catalog.h"
#include "fmt/format.h"
#include "partingest/sink_rules.h"
#include "rows.h"

namespace partingest::sqlite {
namespace {

// One source's partition of one table.
struct MarkKey {
  int64_t table_id = 0;
  std::string_view source;
  std::string_view partition;
};

absl::StatusOr<int64_t> GetMark(Connection& connection, const MarkKey& key) {
  Statement select(
      connection,
      "SELECT mark FROM partingest_sink_marks WHERE table_id = ? AND source = ? AND label = ?",
      key.table_id, key.source, key.partition);
  PARTINGEST_ASSIGN_OR_RETURN(const bool exists, select.Step());
  return exists ? select.Integer(0) : 0;
}

absl::Status SetMark(Connection& connection, const MarkKey& key, int64_t mark) {
  return connection.Run("INSERT OR REPLACE INTO partingest_sink_marks VALUES (?, ?, ?, ?)",
                        key.table_id, key.source, key.partition, mark);
}

absl::StatusOr<int64_t> CountNotes(Connection& connection, int64_t table_id) {
  Statement select(
      connection, "SELECT max(number) + 1 FROM partingest_sink_notes WHERE table_id = ?", table_id);
  PARTINGEST_RETURN_IF_ERROR(select.Step().status());
  return select.Integer(0);
}

class SqliteSink final : public Sink {
 public:
  explicit SqliteSink(std::shared_ptr<Database> database) : database_(std::move(database)) {}

  SinkTraits DeclaredTraits() const override { return {.shares_commits = true}; }

  absl::Status Commit(const Change& change) override { return CommitTogether({&change, 1}); }

  absl::Status CommitTogether(std::span<const Change> changes) override {
    if (changes.empty()) return absl::OkStatus();
    const TableSpec& table = changes.front().table;
    return Write([&](Connection& connection) -> absl::Status {
      PARTINGEST_ASSIGN_OR_RETURN(const StoredTable stored, Require(connection, table));
      PARTINGEST_ASSIGN_OR_RETURN(const int64_t notes, CountNotes(connection, stored.id));
      PARTINGEST_RETURN_IF_ERROR(SizePageCache(connection, changes));
      for (const Change& change : changes) {
        const MarkKey key{stored.id, change.source, change.partition};
        PARTINGEST_ASSIGN_OR_RETURN(const int64_t mark, GetMark(connection, key));
        PARTINGEST_ASSIGN_OR_RETURN(const bool apply, ShouldApply(change, mark));
        if (!apply) continue;
        PARTINGEST_RETURN_IF_ERROR(CheckNotesAreKnown(change, notes));
        PARTINGEST_RETURN_IF_ERROR(WriteRows(connection, stored, change));
        PARTINGEST_RETURN_IF_ERROR(SetMark(connection, key, MarkOfCommit(change.commit)));
      }
      return absl::OkStatus();
    });
  }

  absl::StatusOr<std::string> Open(const TableSpec& table, bool create) override {
    PARTINGEST_RETURN_IF_ERROR(CheckNames(table));
    // Mostly there is nothing to do, and finding that out need not wait for a writer.
    std::optional<StoredTable> stored;
    PARTINGEST_RETURN_IF_ERROR(ReadTable(table, [&](Connection&, const StoredTable& found) {
      stored = found;
      return CheckFits(table, found);
    }));
    if (!stored && !create) return NoSuchTable(table);
    if (stored && HasAllColumns(table, *stored)) return stored->identity;

    absl::Status status = Write([&](Connection& connection) -> absl::Status {
      PARTINGEST_ASSIGN_OR_RETURN(stored, FindTable(connection, table.name));
      if (!stored && create) PARTINGEST_RETURN_IF_ERROR(CreateTable(connection, table));
      PARTINGEST_ASSIGN_OR_RETURN(stored, Require(connection, table));
      return AddColumns(connection, table, *stored);
    });
    if (!status.ok()) return status;
    return stored->identity;
  }

  absl::StatusOr<int64_t> Mark(const TableSpec& table, std::string_view source,
                               std::string_view partition) override {
    int64_t mark = 0;
    PARTINGEST_RETURN_IF_ERROR(
        database_->Read(kSinkTables, [&](Connection& connection) -> absl::Status {
          PARTINGEST_ASSIGN_OR_RETURN(const auto stored, FindTableEntry(connection, table.name));
          if (!stored) return absl::OkStatus();
          PARTINGEST_ASSIGN_OR_RETURN(mark, GetMark(connection, {stored->id, source, partition}));
          return absl::OkStatus();
        }));
    return mark;
  }

  absl::StatusOr<int64_t> Fence(const TableSpec& table, std::string_view source,
                                std::string_view partition, int64_t commit) override {
    int64_t mark = 0;
    PARTINGEST_RETURN_IF_ERROR(Write([&](Connection& connection) -> absl::Status {
      PARTINGEST_ASSIGN_OR_RETURN(const StoredTable stored, Require(connection, table));
      const MarkKey key{stored.id, source, partition};
      PARTINGEST_ASSIGN_OR_RETURN(const int64_t before, GetMark(connection, key));
      mark = MarkAfterFence(before, commit);
      return mark == before ? absl::OkStatus() : SetMark(connection, key, mark);
    }));
    return mark;
  }

  absl::Status Read(const TableSpec& table, const RowQuery& query,
                    absl::FunctionRef<absl::Status(const Row&)> visit) override {
    bool exists = false;
    PARTINGEST_RETURN_IF_ERROR(
        ReadTable(table, [&](Connection& connection, const StoredTable& stored) {
          exists = true;
          return ReadRows(connection, stored, table, query, visit);
        }));
    return exists ? absl::OkStatus() : NoSuchTable(table);
  }

  absl::Status AddNote(const TableSpec& table, int64_t number, std::string_view note) override {
    return Write([&](Connection& connection) -> absl::Status {
      PARTINGEST_ASSIGN_OR_RETURN(const StoredTable stored, Require(connection, table));
      PARTINGEST_ASSIGN_OR_RETURN(const int64_t notes, CountNotes(connection, stored.id));
      if (notes != number) return absl::AbortedError("the table has other notes");
      return connection.Run("INSERT INTO partingest_sink_notes VALUES (?, ?, ?)", stored.id, number,
                            Blob{note});
    });
  }

  absl::Status ReadNotes(const TableSpec& table, int64_t first,
                         absl::FunctionRef<absl::Status(std::string_view)> visit) override {
    absl::Status visited = NoSuchTable(table);
    PARTINGEST_RETURN_IF_ERROR(
        ReadTable(table, [&](Connection& connection, const StoredTable& stored) -> absl::Status {
          visited = absl::OkStatus();
          PARTINGEST_ASSIGN_OR_RETURN(const int64_t version,
                                      StoredVersion(connection, kSinkTables));
          if (version == 1) return absl::OkStatus();
          Statement select(connection,
                           "SELECT note FROM partingest_sink_notes WHERE table_id = ? AND number "
                           ">= ? ORDER BY number",
                           stored.id, first);
          return select.ForEach([&] { visited = visited.ok() ? visit(select.Text(0)) : visited; });
        }));
    return visited;
  }

  absl::StatusOr<int64_t> RemoveRows(const TableSpec& table, const RowQuery& query,
                                     absl::FunctionRef<bool(const Row&)> selects) override {
    int64_t removed = 0;
    PARTINGEST_RETURN_IF_ERROR(Write([&](Connection& connection) -> absl::Status {
      PARTINGEST_ASSIGN_OR_RETURN(const StoredTable stored, Require(connection, table));
      PARTINGEST_ASSIGN_OR_RETURN(removed,
                                  sqlite::RemoveRows(connection, stored, table, query, selects));
      return absl::OkStatus();
    }));
    return removed;
  }

  absl::Status PurgeRemoved(const TableSpec& /*table*/) override { return database_->Purge(); }

  absl::StatusOr<std::vector<Column>> WidenColumns(const TableSpec& table,
                                                   const Widening& how) override {
    std::vector<Column> before;
    PARTINGEST_RETURN_IF_ERROR(Write([&](Connection& connection) -> absl::Status {
      PARTINGEST_ASSIGN_OR_RETURN(const auto stored, FindTable(connection, table.name));
      if (!stored) return NoSuchTable(table);
      PARTINGEST_ASSIGN_OR_RETURN(before, sqlite::WidenColumns(connection, *stored, table, how));
      return Require(connection, table).status();
    }));
    return before;
  }

 private:
  absl::Status Write(Database::Work work) {
    return database_->Write(kSinkTables, Durability::kPowerFailure, work);
  }

  // Runs `work` if the table exists.
  absl::Status ReadTable(const TableSpec& table,
                         absl::FunctionRef<absl::Status(Connection&, const StoredTable&)> work) {
    return database_->Read(kSinkTables, [&](Connection& connection) -> absl::Status {
      PARTINGEST_ASSIGN_OR_RETURN(const auto stored, FindTable(connection, table.name));
      return stored ? work(connection, *stored) : absl::OkStatus();
    });
  }

  absl::StatusOr<StoredTable> Require(Connection& connection, const TableSpec& table) const {
    PARTINGEST_ASSIGN_OR_RETURN(auto stored, FindTable(connection, table.name));
    if (!stored) return NoSuchTable(table);
    PARTINGEST_RETURN_IF_ERROR(CheckFits(table, *stored));
    return *std::move(stored);
  }

  absl::Status NoSuchTable(const TableSpec& table) const {
    return absl::NotFoundError(
        fmt::format("{} has no table {} made by partingest", database_->path(), table.name));
  }

  const std::shared_ptr<Database> database_;
};

}  // namespace

std::shared_ptr<Sink> NewSink(std::shared_ptr<Database> database) {
  return std::make_shared<SqliteSink>(std::move(database));
}

}  // namespace partingest::sqlite
