#pragma once

#include "absl/status/status.h"
#include "engine/load/candidate.h"
#include "partingest/sink.h"
#include "source/reading/object_reader.h"

namespace partingest {

// What an audit does with a source's objects. Calls come one at a time, on the reading thread.
class SourceVisitor {
 public:
  virtual ~SourceVisitor() = default;

  // Whether to read a listed object.
  virtual absl::StatusOr<bool> Wants(const Partition& partition, const Candidate& candidate) = 0;
  // How reading it went. If it was accepted, its records follow.
  virtual absl::Status TakeObject(const Partition& partition, const Candidate& candidate,
                                  const ReadResult& result) = 0;
  // Ranked as a run would rank it now, so above what earlier commits took from its key.
  virtual absl::Status TakeRecord(const Row& record) = 0;

  // Whether records with erased values come too.
  virtual bool wants_erased() const { return false; }
};

}  // namespace partingest
