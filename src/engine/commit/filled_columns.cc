#include "engine/commit/filled_columns.h"

#include <algorithm>
#include <string>

#include "fmt/format.h"

namespace partingest {

void FilledColumns::Add(const std::vector<bool>& filled) {
  const std::scoped_lock lock(mutex_);
  filled_.resize(std::max(filled_.size(), filled.size()));
  for (size_t i = 0; i < filled.size(); ++i) filled_[i] = filled_[i] || filled[i];
}

absl::Status FilledColumns::Report(const RunContext& context) {
  const std::scoped_lock lock(mutex_);
  if (filled_.empty()) return absl::OkStatus();
  PARTINGEST_ASSIGN_OR_RETURN(Note note, context.view().ReadNote<FilledNote>());
  std::map<std::string, std::string>& ever = note.document.columns;
  for (size_t i = 0; i < context.spec().table.columns.size(); ++i) {
    const Column& column = context.spec().table.columns[i];
    const std::string_view setting =
        column.from_key.empty() ? (column.from.empty() ? "from_document" : "from") : "from_key";
    const std::string origin =
        fmt::format(R"("{}": "{}")", setting, column.from + column.from_key + column.from_document);
    if (filled_[i]) ever[column.name] = origin;
    // The records that have a value may be the very ones that are dropped.
    const auto tests_it = [&](const Condition& condition) {
      return condition.contains(column.from.empty() ? column.name : column.from);
    };
    if (std::ranges::any_of(context.options().records.drop_if, tests_it)) continue;
    if (const auto found = ever.find(column.name); found == ever.end() || found->second != origin) {
      context.log().Warn(fmt::format(
          R"(no record has had a value for the column "{}", so it is null; check its {})",
          column.name, origin));
    }
  }
  // If another worker has changed the note, a later run adds to it.
  return context.view().WriteNote(note).status();
}

}  // namespace partingest
