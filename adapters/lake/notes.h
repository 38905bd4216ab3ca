#pragma once

// The table's notes. A counter holds their count, so that a commit and a note cannot cross.
//
// Those that the metadata has no room for lie in files under _partingest/notes/, named by the count
// that each makes. Like a node of a Fenwick tree, a file repeats the notes back to that count
// without its lowest bit. So reading n notes takes at most log2(n) files.

#include <cstdint>
#include <string_view>

#include "table.h"

namespace partingest::lake {

// As in Sink.
absl::Status AddNote(Table& table, int64_t number, std::string_view note);
absl::Status ReadNotes(Table& table, int64_t first,
                       absl::FunctionRef<absl::Status(std::string_view)> visit);

}  // namespace partingest::lake
