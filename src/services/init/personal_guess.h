#pragma once

#include "services/init/record_sample.h"
#include "services/init/words.h"

namespace partingest {

// Names the fields that look like personal data, by their names or values. It quotes no value.
void NotePersonalData(const RecordSample& sample, Doubts& doubts);

}  // namespace partingest
