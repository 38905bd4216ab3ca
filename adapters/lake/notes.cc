#include "notes.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "base/status.h"
#include "fmt/format.h"
#include "store_io.h"

namespace partingest::lake {
namespace {

// Where a table's notes are.
struct Shelf {
  std::vector<std::string> inner;
  // The later ones are numbered from 0 again.
  int64_t in_files = 0;
  std::string folder;
};

absl::StatusOr<Shelf> ShelfOf(Table& table) {
  Shelf shelf;
  PARTINGEST_ASSIGN_OR_RETURN(const DefinitionPtr definition, table.Readable());
  PARTINGEST_ASSIGN_OR_RETURN(const int64_t count, table.Counter(kNotesCounter));
  PARTINGEST_ASSIGN_OR_RETURN(shelf.inner, table.InnerNotes());
  shelf.in_files = count - std::ssize(shelf.inner);
  shelf.folder = definition->id;
  // So that a file which lost its number to an inner note is never taken up.
  if (!shelf.inner.empty()) shelf.folder += fmt::format("+{}", shelf.inner.size());
  return shelf;
}

std::string NotesKey(const std::string& folder, int64_t count) {
  return fmt::format("_partingest/notes/{}/{:010}", folder, count);
}

int64_t FirstInFile(int64_t count) { return count & (count - 1); }

// Each note is its size on a line, and then its bytes.
void AppendNote(std::string_view note, std::string& file) {
  file.append(fmt::format("{}\n", note.size())).append(note);
}

// Those in [first, count).
absl::Status VisitNotes(ObjectStore& store, const std::string& folder, int64_t first, int64_t count,
                        absl::FunctionRef<absl::Status(std::string_view)> visit) {
  if (first >= count) return absl::OkStatus();
  PARTINGEST_RETURN_IF_ERROR(VisitNotes(store, folder, first, FirstInFile(count), visit));
  const std::string key = NotesKey(folder, count);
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
  bool made_file = false;
  bool offered_inner = false;
  const auto prepare = [&]() -> absl::StatusOr<Attempt> {
    offered_inner = false;
    PARTINGEST_RETURN_IF_ERROR(table.Writable().status());
    PARTINGEST_ASSIGN_OR_RETURN(const Shelf shelf, ShelfOf(table));
    if (std::ssize(shelf.inner) + shelf.in_files != number) {
      // Its file is no note of the table if another writer has put one in the metadata.
      made_file = made_file && std::ssize(shelf.inner) <= number;
      return Attempt();
    }
    Proposal proposal{.operation = "ADD NOTE", .counters = {{kNotesCounter, number + 1}}};
    offered_inner = shelf.in_files == 0 && table.HasRoomFor(note);
    if (offered_inner) {
      proposal.note = note;
      return table.Propose(std::move(proposal));
    }
    const int64_t count = shelf.in_files + 1;
    std::string file;
    PARTINGEST_RETURN_IF_ERROR(VisitNotes(table.store(), shelf.folder, FirstInFile(count),
                                          count - 1, [&](std::string_view earlier) {
                                            AppendNote(earlier, file);
                                            return absl::OkStatus();
                                          }));
    AppendNote(note, file);
    const absl::Status put = table.store().PutIfAbsent(NotesKey(shelf.folder, count), file);
    if (!absl::IsAlreadyExists(put)) PARTINGEST_RETURN_IF_ERROR(put);
    made_file = made_file || put.ok();
    return table.Propose(std::move(proposal));
  };
  PARTINGEST_RETURN_IF_ERROR(table.Transact(prepare));
  return made_file || offered_inner ? absl::OkStatus()
                                    : absl::AbortedError("the table has other notes");
}

absl::Status ReadNotes(Table& table, int64_t first,
                       absl::FunctionRef<absl::Status(std::string_view)> visit) {
  Shelf shelf;
  PARTINGEST_RETURN_IF_ERROR(table.Retrying([&]() -> absl::Status {
    PARTINGEST_RETURN_IF_ERROR(table.Poll());
    PARTINGEST_ASSIGN_OR_RETURN(shelf, ShelfOf(table));
    return absl::OkStatus();
  }));
  for (; first < std::ssize(shelf.inner); ++first)
    PARTINGEST_RETURN_IF_ERROR(visit(shelf.inner[first]));
  return VisitNotes(table.store(), shelf.folder, first - std::ssize(shelf.inner), shelf.in_files,
                    visit);
}

}  // namespace partingest::lake
