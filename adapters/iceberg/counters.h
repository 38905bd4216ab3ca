#pragma once

// The table's counters, which are its marks above all.
//
// They are properties, because no other engine carries a snapshot's summary forward. Every commit
// writes every property again, so a source's marks of one year are packed into one.

#include <cstdint>
#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "lake/table.h"
#include "metadata.h"

namespace partingest::iceberg {

// Keeps what it has unpacked. For one thread.
class PackedCounters {
 public:
  absl::StatusOr<int64_t> Get(const Json& properties, const std::string& name);
  // The properties to set.
  absl::StatusOr<Json> Set(const Json& properties, const lake::Counters& changes);

 private:
  struct Pack {
    std::string text;
    lake::Counters counters;
  };

  absl::StatusOr<const Pack*> Find(const Json& properties, const std::string& property);

  std::map<std::string, Pack> packs_;
};

}  // namespace partingest::iceberg
