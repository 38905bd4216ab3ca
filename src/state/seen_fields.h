#pragma once

#include "base/event_day.h"
#include "model/field_kinds.h"
#include "state/documents.h"

namespace partingest {

// Adds what an object of that day had. Returns whether a field, a kind or a misfit is new. The
// order of the calls makes no difference, short of a thousand fields.
bool AddSightings(const FieldSightings& sightings, internal::Day day, FieldsNote& note);
void MergeFields(const FieldsNote& other, FieldsNote& note);

}  // namespace partingest
