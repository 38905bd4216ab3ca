#include "notes.h"

#include <string>

#include "absl/strings/numbers.h"
#include "base/status.h"
#include "fmt/format.h"
#include "store_io.h"

namespace partingest::lake {
namespace {

std::string NotesKey(const std::string& table_id, int64_t count) {
  return fmt::format("_partingest/notes/{}/{:010}", table_id, count);
}

int64_t FirstInFile(int64_t count) { return count & (count - 1); }

// Each note is its size on a line, and then its bytes.
void AppendNote(std::string_view note, std::string& file) {
  file.append(fmt::format("{}\n", note.size())).append(note);
}

// Those in [first, count).
absl::Status VisitNotes(ObjectStore& store, const std::string& table_id, int64_t first,
                        int64_t count, absl::FunctionRef<absl::Status(std::string_view)> visit) {
  if (first >= count) return absl::OkStatus();
  PARTINGEST_RETURN_IF_ERROR(VisitNotes(store, table_id, first, FirstInFile(count), visit));
  const std::string key = NotesKey(table_id, count);
  const auto damaged = [&] {
    return absl::DataLossError(
        fmt::format("{} of the table, which says what was erased or retracted, is missing or "
                    "damaged; restore it",
                    key));
  };
  PARTINGEST_ASSIGN_OR_RETURN(const auto object, StatIfThere(store, key));
  if (!object) return damaged();
  PARTINGEST_ASSIGN_OR_RETURN(const std::string file, ReadWhole(store, *object));
  std::string_view rest = file;
  for (int64_t number = FirstInFile(count); number < count; ++number) {
    const size_t line = rest.find('\n');
    size_t size = 0;
    if (line == std::string_view::npos ||
        !absl::SimpleAtoi(internal::ToAbsl(rest.substr(0, line)), &size) ||
        size > rest.size() - line - 1) {
      return damaged();
    }
    if (number >= first) PARTINGEST_RETURN_IF_ERROR(visit(rest.substr(line + 1, size)));
    rest.remove_prefix(line + 1 + size);
  }
  return absl::OkStatus();
}

}  // namespace

// Whoever creates the file has the number. Its loser commits it too, in case that writer has died.
absl::Status AddNote(Table& table, int64_t number, std::string_view note) {
  bool ours = false;
  const auto prepare = [&]() -> absl::StatusOr<Attempt> {
    PARTINGEST_ASSIGN_OR_RETURN(const auto schema, table.Writable());
    PARTINGEST_ASSIGN_OR_RETURN(const int64_t count, table.Counter(kNotesCounter));
    if (count != number) return Attempt();
    std::string file;
    PARTINGEST_RETURN_IF_ERROR(VisitNotes(table.store(), schema->id, FirstInFile(number + 1),
                                          number, [&](std::string_view earlier) {
                                            AppendNote(earlier, file);
                                            return absl::OkStatus();
                                          }));
    AppendNote(note, file);
    const absl::Status put = table.store().PutIfAbsent(NotesKey(schema->id, number + 1), file);
    if (!absl::IsAlreadyExists(put)) PARTINGEST_RETURN_IF_ERROR(put);
    ours = ours || put.ok();
    return table.Propose({.operation = "ADD NOTE", .counters = {{kNotesCounter, number + 1}}});
  };
  PARTINGEST_RETURN_IF_ERROR(table.Transact(prepare));
  return ours ? absl::OkStatus() : absl::AbortedError("the table has other notes");
}

absl::Status ReadNotes(Table& table, int64_t first,
                       absl::FunctionRef<absl::Status(std::string_view)> visit) {
  std::string table_id;
  int64_t count = 0;
  PARTINGEST_RETURN_IF_ERROR(table.Retrying([&]() -> absl::Status {
    PARTINGEST_RETURN_IF_ERROR(table.Poll());
    PARTINGEST_ASSIGN_OR_RETURN(const auto schema, table.Readable());
    table_id = schema->id;
    PARTINGEST_ASSIGN_OR_RETURN(count, table.Counter(kNotesCounter));
    return absl::OkStatus();
  }));
  return VisitNotes(table.store(), table_id, first, count, visit);
}

}  // namespace partingest::lake
