#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "absl/status/statusor.h"
#include "base/spare_threads.h"
#include "partingest/decoder.h"

namespace partingest {

class TwinWriter;

// What the built-in decoders can ask of a writer that types records. After false, nothing happened.
class TryingWriter : public RecordWriter {
 public:
  // As AddJson if `text` is exactly one valid JSON object. It spares the decoder a pass of its own
  // over each line.
  virtual absl::StatusOr<bool> TryAddJson(std::string_view text) = 0;

  // Counts a row of the wrong width as filtered if a filter drops it, as it may a report's totals.
  virtual bool TryFilter(std::span<const std::optional<std::string_view>> fields) = 0;

  virtual const SpareThreads& spare_threads() const = 0;
  // For the current object only.
  virtual std::unique_ptr<TwinWriter> NewTwin() = 0;
};

// Types records on another thread just as the writer that made it would, and holds the outcome in
// runs of consecutive records, which that writer can take as its own.
class TwinWriter {
 public:
  virtual ~TwinWriter() = default;

  virtual TryingWriter& writer() = 0;
  virtual size_t held_bytes() const = 0;
  // Makes a run of the records since the last one. Runs are numbered from 0.
  virtual void EndRun() = 0;
  // On the thread of the first writer: makes the run's records its next ones.
  virtual absl::Status HandOver(size_t run) = 0;
  // Drops all runs.
  virtual void Clear() = 0;
};

}  // namespace partingest
