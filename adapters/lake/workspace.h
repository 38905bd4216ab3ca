#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "bounds.h"
#include "day_turns.h"
#include "stored_file.h"
#include "workers.h"

namespace partingest::lake {

// A file that has just been encoded.
struct WrittenFile {
  Day day = kNoDay;
  int64_t size = 0;
  int64_t rows = 0;
  // For each column of its schema.
  std::span<const Bounds> bounds;
};

// What one call of a sink reads and writes files with. It borrows from the sink and the call.
struct Workspace {
  Workers::Limit computing() const { return {Workers::kComputing, spec.threads}; }
  Workers::Limit requesting() const { return {Workers::kRequesting, spec.requests}; }

  ObjectStore& store;
  Workers& workers;
  DayTurns& turns;
  const TableSpec& spec;
  std::shared_ptr<const FileSchema> schema;
  // Gives a new file a key that nothing else has, and the table format's description. Called from
  // any thread.
  std::function<FilePtr(const WrittenFile&)> describe;
};

}  // namespace partingest::lake
