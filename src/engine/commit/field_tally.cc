#include "engine/commit/field_tally.h"

#include "state/seen_fields.h"

namespace partingest {

absl::Status FieldTally::Add(const FieldSightings& sightings, internal::Day day) {
  if (sightings.empty()) return absl::OkStatus();
  const std::scoped_lock lock(mutex_);
  if (!known_) {
    PARTINGEST_ASSIGN_OR_RETURN(Note note, view_.ReadNote<FieldsNote>());
    known_ = std::move(note.document);
  }
  return AddSightings(sightings, day, *known_) ? StoreLocked() : absl::OkStatus();
}

absl::Status FieldTally::Store() {
  const std::scoped_lock lock(mutex_);
  return known_ ? StoreLocked() : absl::OkStatus();
}

absl::Status FieldTally::StoreLocked() {
  return view_.UpdateNote<FieldsNote>([this](FieldsNote& stored) { MergeFields(*known_, stored); });
}

}  // namespace partingest
