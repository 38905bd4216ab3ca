#include "widen.h"

#include <bit>
#include <optional>
#include <vector>

#include "base/status.h"
#include "file_reader.h"
#include "partingest/sink_rules.h"

namespace partingest::lake {
namespace {

// Gives one column's cells their wider type, a chunk at a time.
class WiderCells {
 public:
  WiderCells(size_t place, const Column& declared, const ColumnType& from, const Widening& how)
      : place_(place), from_(from), widener_(declared, from, how) {}

  // The cells outside `rows` become null. The new cells last until the next call.
  absl::Status Widen(size_t size, std::span<const uint32_t> rows, std::vector<Cells>& chunk) {
    valid_.assign(size, 0);
    words_.resize(size);
    bytes_.clear();
    for (size_t row = 0; row < size; ++row) {
      Value value;
      if (!rows.empty() && rows.front() == row) {
        rows = rows.subspan(1);
        PARTINGEST_ASSIGN_OR_RETURN(value, widener_.Widen(chunk[place_].value(row, from_)));
      }
      valid_[row] = std::holds_alternative<std::monostate>(value) ? 0 : 1;
      if (const auto* text = std::get_if<std::string_view>(&value)) bytes_.append(*text);
      words_[row] = std::ssize(bytes_);
      if (const auto* integer = std::get_if<int64_t>(&value)) words_[row] = *integer;
      if (const auto* real = std::get_if<double>(&value))
        words_[row] = std::bit_cast<int64_t>(*real);
    }
    chunk[place_] = Cells::Of({valid_.data(), words_.data(), bytes_.data()});
    return absl::OkStatus();
  }

 private:
  size_t place_;
  ColumnType from_;
  ValueWidener widener_;
  std::vector<uint8_t> valid_;
  std::vector<int64_t> words_;
  std::string bytes_;
};

}  // namespace

absl::StatusOr<int64_t> CopyWidened(const Workspace& space, const Widening& how,
                                    const StoredFile& file, DayWriter& out) {
  std::vector<WiderCells> columns;
  for (const Column& column : space.spec.columns) {
    const std::optional<size_t> place = space.schema->Find(column.name);
    if (!place || space.schema->columns[*place].type == column.type) continue;
    columns.emplace_back(*place, column, space.schema->columns[*place].type, how);
  }
  PARTINGEST_ASSIGN_OR_RETURN(FileReader reader,
                              FileReader::Open(space, file, space.spec.memory / 8));
  PARTINGEST_RETURN_IF_ERROR(reader.ScanKept({}, [&](size_t size, const Piece& piece) {
    std::vector<Cells> cells(piece.chunk.begin(), piece.chunk.end());
    for (WiderCells& column : columns)
      PARTINGEST_RETURN_IF_ERROR(column.Widen(size, piece.rows, cells));
    return out.Add(Piece{cells, piece.rows});
  }));
  return static_cast<int64_t>(reader.rows());
}

}  // namespace partingest::lake
