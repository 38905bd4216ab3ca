#pragma once

#include "partingest/decoder.h"

namespace partingest {

// The format "xlsx": Excel workbooks, whose sheets are read as CSV is. Add it to Host::formats or a
// Registry.
Format XlsxFormat();

}  // namespace partingest
