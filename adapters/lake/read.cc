#include <optional>

#include "base/status.h"
#include "lake/row_reader.h"
#include "operations.h"

namespace partingest::delta {

absl::Status ReadRows(Table& table, const TableSpec& spec, const RowQuery& query,
                      absl::FunctionRef<absl::Status(const Row&)> visit) {
  // The visitor's own result, once it has been called.
  std::optional<absl::Status> visited;
  const auto note = [&](const Row& row) { return visited.emplace(visit(row)); };
  const absl::Status status = table.Retrying([&]() -> absl::Status {
    PARTINGEST_RETURN_IF_ERROR(table.log().Refresh());
    PARTINGEST_ASSIGN_OR_RETURN(const auto schema, table.Schema());
    PARTINGEST_RETURN_IF_ERROR(schema->CheckDays(table.options()));
    const lake::Workspace space = table.WorkspaceOf(spec, schema);
    absl::Status read = table.log().ForEachFile(
        FileFilter::Of(query, schema->days_by_arrival),
        [&](const DataFile& file) { return lake::ReadRows(space, query, file, note); });
    if (!IsVanished(read) || !visited) return read;
    // Starting again would show rows twice.
    table.log().Forget();
    return internal::Annotate(absl::UnavailableError(read.message()),
                              "the Delta table is damaged, or was vacuumed while it was read");
  });
  return visited && !visited->ok() ? *visited : status;
}

}  // namespace partingest::delta
