#include <optional>

#include "base/status.h"
#include "operations.h"
#include "row_reader.h"

namespace partingest::lake {

absl::Status ReadTable(Table& table, const TableSpec& spec, const RowQuery& query,
                       absl::FunctionRef<absl::Status(const Row&)> visit) {
  // The visitor's own result, once it has been called.
  std::optional<absl::Status> visited;
  const auto note = [&](const Row& row) { return visited.emplace(visit(row)); };
  const absl::Status status = table.Retrying([&]() -> absl::Status {
    PARTINGEST_RETURN_IF_ERROR(table.Refresh());
    PARTINGEST_ASSIGN_OR_RETURN(const auto schema, table.Readable());
    PARTINGEST_RETURN_IF_ERROR(schema->CheckDays(table.settings()));
    const Workspace space = table.WorkspaceOf(spec, schema);
    absl::Status read = table.ForEachFile(
        FileFilter::Of(query, schema->days_by_arrival),
        [&](const StoredFile& file) { return ReadRows(space, query, file, note); });
    if (!IsVanished(read) || !visited) return read;
    // Starting again would show rows twice.
    table.Forget();
    return table.AboutTable(internal::Annotate(absl::UnavailableError(read.message()),
                                               "is damaged, or was vacuumed while it was read"));
  });
  return visited && !visited->ok() ? *visited : status;
}

}  // namespace partingest::lake
