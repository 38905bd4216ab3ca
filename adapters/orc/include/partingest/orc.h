#pragma once

#include "partingest/decoder.h"

namespace partingest {

// The format "orc", read by range, a stripe at a time. Add it to Host::formats or a Registry.
Format OrcFormat();

}  // namespace partingest
