#pragma once

#include <string>

#include "engine/inspection.h"
#include "partingest/audit.h"

namespace partingest {

// Finds out whether two pipelines read the very same files, as when a flat source's prefix also
// holds the new export's folders. Such a file would be compared with itself.
class SharedFiles {
 public:
  // Both outlive it.
  SharedFiles(const Inspection& old_source, const Inspection& new_source);

  // Takes each object of the old source.
  absl::Status See(const ObjectInfo& object);

  // Adds a reason that says what to set, if they share a file.
  void Judge(CutoverResult& result) const;

 private:
  const Inspection& old_;
  const Inspection& new_;
  const std::string old_root_;
  const std::string new_root_;
  int lookups_ = 0;
  // The first one's key on each side.
  std::string old_key_;
  std::string new_key_;
};

}  // namespace partingest
