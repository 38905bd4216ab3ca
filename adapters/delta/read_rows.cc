#include <array>
#include <optional>
#include <vector>

#include "base/status.h"
#include "base/stop.h"
#include "file_reader.h"
#include "operations.h"
#include "store_io.h"

namespace partingest::delta {
namespace {

class RowReader {
 public:
  RowReader(const TableSchema& schema, const TableSpec& spec, const RowQuery& query,
            absl::FunctionRef<absl::Status(const Row&)> visit)
      : schema_(schema),
        spec_(spec),
        query_(query),
        source_(ToStoredText(query.source)),
        visit_(visit),
        places_(schema.Places(spec)),
        values_(places_.size()),
        texts_(places_.size()),
        wanted_(schema.own.begin(), schema.own.end()) {
    for (const std::optional<size_t>& place : places_) {
      if (place) wanted_.push_back(*place);
    }
    partitions_.first = query.first_partition;
    if (!query.last_partition.empty()) partitions_.last = query.last_partition;
    if (!query.id.empty()) tested_.push_back(schema.own[kId]);
    if (!query.source.empty()) tested_.push_back(schema.own[kSource]);
    if (by_partition()) tested_.push_back(schema.own[kPartition]);
  }

  // The place in its file of the row that is being visited, and how many rows that has.
  size_t place() const { return place_; }
  size_t rows() const { return rows_; }

  absl::Status Read(ObjectStore& store, const DataFile& file) {
    if (!query_.id.empty() && !file.RangeOf("_id").Overlaps({query_.id, query_.id})) {
      return absl::OkStatus();
    }
    PARTINGEST_ASSIGN_OR_RETURN(FileReader reader,
                                FileReader::Open(store, file, schema_, spec_.memory / 2));
    PARTINGEST_ASSIGN_OR_RETURN(
        const std::vector<bool> rows,
        reader.Select(tested_, [&](Chunk chunk, size_t row) { return Selects(chunk, row); }));
    if (rows.empty()) return absl::OkStatus();
    rows_ = rows.size();
    const auto visit_chunk = [&](size_t first, size_t size, Chunk chunk) {
      for (size_t row = 0; row < size; ++row) {
        place_ = first + row;
        if (rows[place_]) PARTINGEST_RETURN_IF_ERROR(Visit(chunk, row));
      }
      return absl::OkStatus();
    };
    return reader.Scan(wanted_, visit_chunk, &rows);
  }

 private:
  bool by_partition() const {
    return !query_.first_partition.empty() || !query_.last_partition.empty();
  }

  bool Selects(Chunk chunk, size_t row) const {
    const std::string_view partition = chunk[schema_.own[kPartition]].text(row);
    return (query_.id.empty() || chunk[schema_.own[kId]].text(row) == query_.id) &&
           (source_.empty() || chunk[schema_.own[kSource]].text(row) == source_) &&
           partition >= partitions_.first && partition <= partitions_.last;
  }

  absl::Status Visit(Chunk chunk, size_t row) {
    for (size_t i = 0; i < places_.size(); ++i) {
      if (!places_[i]) continue;
      const ColumnType& stored = schema_.columns[*places_[i]].type;
      values_[i] = chunk[*places_[i]].value(row, stored);
      if (stored != spec_.columns[i].type && !chunk[*places_[i]].is_null(row)) {
        values_[i] = texts_[i] = ToString(values_[i], stored);
      }
    }
    const auto cells = [&](Own column) -> const Cells& { return chunk[schema_.own[column]]; };
    const auto name = [&](Own column) {
      return FromStoredText(cells(column).text(row), names_[column]);
    };
    Row out{.values = values_,
            .source = name(kSource),
            .partition = name(kPartition),
            .key = name(kKey),
            .version = name(kVersion),
            .number = cells(kRow).integer(row),
            .rank_time = absl::FromUnixMicros(cells(kRankTime).integer(row)),
            .commit = cells(kCommit).integer(row)};
    if (!cells(kId).is_null(row)) out.id = cells(kId).text(row);
    if (!cells(kTime).is_null(row)) out.time = absl::FromUnixMicros(cells(kTime).integer(row));
    if (!cells(kRest).is_null(row)) out.rest = cells(kRest).text(row);
    return visit_(out);
  }

  const TableSchema& schema_;
  const TableSpec& spec_;
  const RowQuery& query_;
  const std::string source_;
  TextRange partitions_;
  const absl::FunctionRef<absl::Status(const Row&)> visit_;
  const std::vector<std::optional<size_t>> places_;
  std::vector<Value> values_;
  std::vector<std::string> texts_;
  std::array<std::string, kOwn> names_;
  // The columns that the query is about, and those of a row.
  std::vector<size_t> tested_;
  std::vector<size_t> wanted_;
  size_t place_ = 0;
  size_t rows_ = 0;
};

}  // namespace

FileFilter FilterOf(const RowQuery& query) {
  if (query.first_partition.empty() && query.last_partition.empty()) return {};
  TextRange partitions{.first = query.first_partition};
  if (!query.last_partition.empty()) partitions.last = query.last_partition;
  return {.partitions = partitions};
}

absl::StatusOr<std::vector<bool>> SelectRows(Table& table, const TableSchema& schema,
                                             const TableSpec& spec, const RowQuery& query,
                                             const DataFile& file,
                                             absl::FunctionRef<bool(const Row&)> selects) {
  std::vector<bool> selected;
  std::optional<RowReader> reader;
  const auto mark = [&](const Row& row) {
    if (!selects(row)) return CheckStop(spec.stop);
    selected.resize(reader->rows());
    selected[reader->place()] = true;
    return absl::OkStatus();
  };
  PARTINGEST_RETURN_IF_ERROR(reader.emplace(schema, spec, query, mark).Read(table.store(), file));
  return selected;
}

absl::Status ReadRows(Table& table, const TableSpec& spec, const RowQuery& query,
                      absl::FunctionRef<absl::Status(const Row&)> visit) {
  // The visitor's own result, once it has been called.
  std::optional<absl::Status> visited;
  const auto note = [&](const Row& row) { return visited.emplace(visit(row)); };
  const absl::Status status = table.Retrying([&]() -> absl::Status {
    PARTINGEST_RETURN_IF_ERROR(table.log().Refresh());
    PARTINGEST_ASSIGN_OR_RETURN(const auto schema, table.Schema());
    RowReader reader(*schema, spec, query, note);
    absl::Status read = table.log().ForEachFile(
        FilterOf(query), [&](const DataFile& file) { return reader.Read(table.store(), file); });
    if (!IsVanished(read) || !visited) return read;
    // Starting again would show rows twice.
    table.log().Forget();
    return internal::Annotate(absl::UnavailableError(read.message()),
                              "the Delta table is damaged, or was vacuumed while it was read");
  });
  return visited && !visited->ok() ? *visited : status;
}

}  // namespace partingest::delta
