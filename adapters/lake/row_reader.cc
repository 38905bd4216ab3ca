#include "row_reader.h"

#include <array>
#include <optional>
#include <vector>

#include "base/status.h"
#include "file_reader.h"

namespace partingest::lake {
namespace {

class RowReader {
 public:
  RowReader(const Workspace& space, const RowQuery& query,
            absl::FunctionRef<absl::Status(const Row&)> visit)
      : space_(space),
        schema_(*space.schema),
        spec_(space.spec),
        query_(query),
        source_(ToStoredText(query.source)),
        visit_(visit),
        places_(schema_.Places(spec_)),
        values_(places_.size()),
        texts_(places_.size()),
        wanted_(schema_.own.begin(), schema_.own.end()) {
    for (const std::optional<size_t>& place : places_) {
      if (place) wanted_.push_back(*place);
    }
    partitions_.first = query.first_partition;
    if (!query.last_partition.empty()) partitions_.last = query.last_partition;
    if (!query.id.empty()) tested_.push_back(schema_.own[kId]);
    if (!query.source.empty()) tested_.push_back(schema_.own[kSource]);
    if (by_partition()) tested_.push_back(schema_.own[kPartition]);
  }

  // The place in its file of the row that is being visited, and how many rows that has.
  size_t place() const { return place_; }
  size_t rows() const { return rows_; }

  absl::Status Read(const StoredFile& file) {
    if (!query_.id.empty() && !file.RangeOf(kId).Overlaps({query_.id, query_.id})) {
      return absl::OkStatus();
    }
    PARTINGEST_ASSIGN_OR_RETURN(FileReader reader,
                                FileReader::Open(space_, file, spec_.memory / 2));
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

  const Workspace& space_;
  const FileSchema& schema_;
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

absl::Status ReadRows(const Workspace& space, const RowQuery& query, const StoredFile& file,
                      absl::FunctionRef<absl::Status(const Row&)> visit) {
  return RowReader(space, query, visit).Read(file);
}

absl::StatusOr<std::vector<bool>> SelectRows(const Workspace& space, const RowQuery& query,
                                             const StoredFile& file,
                                             absl::FunctionRef<bool(const Row&)> selects) {
  std::vector<bool> selected;
  std::optional<RowReader> reader;
  const auto note = [&](const Row& row) {
    if (selects(row)) {
      selected.resize(reader->rows());
      selected[reader->place()] = true;
    }
    return absl::OkStatus();
  };
  PARTINGEST_RETURN_IF_ERROR(reader.emplace(space, query, note).Read(file));
  return selected;
}

}  // namespace partingest::lake
