#pragma once

#include <span>
#include <string>

#include "partingest/object_store.h"
#include "services/init/words.h"

namespace partingest {

// The layout that most of the objects' keys follow, checked against them all. Flat if no date fits
// half of them. Always a valid template.
std::string GuessLayout(std::span<const ObjectInfo> objects, Doubts& doubts);

}  // namespace partingest
