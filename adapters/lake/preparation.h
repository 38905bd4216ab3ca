#pragma once

// A commit has two steps. *Preparing* reads, encodes and stores files, outside every lock.
// *Publishing* is the table format's, and is short and serial:
//
//   until it has landed:
//     list the files in Scope() at the table's newest version
//     if HoldsFor(them): try to commit Result() as the very next version
//     else: Advance(them), outside the lock

#include <cstddef>
#include <vector>

#include "absl/status/status.h"
#include "workspace.h"

namespace partingest::lake {

// A file that stays in the table with more of its rows marked.
struct MarkedFile {
  FilePtr file;
  // For each of its rows, with those that were marked before.
  std::vector<bool> marks;
};

// What one version does to a table's files.
struct Edit {
  // Files of new rows, and files of rows that `removed` had.
  Files added;
  Files rewritten;
  Files removed;
  std::vector<MarkedFile> marked;
};

// An edit in the making. For one thread at a time.
class Preparation {
 public:
  virtual ~Preparation() = default;

  // The files that it depends on.
  virtual FileFilter Scope() const = 0;

  // Whether Result() is right for a version with these files in scope. It is quick, without I/O.
  virtual bool HoldsFor(const Files& files) const = 0;

  // Works towards that, and keeps what is still right of its earlier work. It may take several
  // calls. Discard it after an error, and before a call with another schema.
  virtual absl::Status Advance(const Workspace& space, const Files& files) = 0;

  virtual const Edit& Result() const = 0;

  // Forgets its work and deletes its files. Never call it while a commit may yet add them.
  virtual void Discard() = 0;
};

}  // namespace partingest::lake
