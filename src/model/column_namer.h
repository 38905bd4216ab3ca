#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>

#include "partingest/schema.h"

namespace partingest {

// Gives names that every sink takes: distinct beyond case, short enough for PostgreSQL, none of a
// database's own, and without the characters that Delta Lake refuses.
class ColumnNamer {
 public:
  explicit ColumnNamer(std::span<const Column> taken = {});

  std::string Name(std::string_view field);

 private:
  std::set<std::string> taken_ = {"rowid", "oid",  "tableoid", "ctid", "xmin",
                                  "xmax",  "cmin", "cmax",     "dt"};
};

}  // namespace partingest
