#pragma once

#include <memory>

#include "partingest/ledger.h"

namespace partingest {

// Turns the exceptions of a host's own ledger into kInternal.
std::shared_ptr<Ledger> WithGuards(std::shared_ptr<Ledger> ledger);

}  // namespace partingest
