#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>

#include "model/pipeline_spec.h"
#include "model/run_log.h"
#include "partingest/sink.h"

namespace partingest {

// A pipeline's sink, which all its calls share. Only SinkCalls can reach it.
class SharedSink {
 public:
  explicit SharedSink(std::shared_ptr<Sink> sink) : sink_(std::move(sink)) {}

 private:
  friend class SinkCalls;

  const std::shared_ptr<Sink> sink_;
  mutable std::mutex mutex_;
};

// The only caller of a sink. It makes one call at a time, gives the sink this run's log and stop
// signal, and turns an exception into kInternal. Thread-safe.
class SinkCalls {
 public:
  // The references outlive it.
  SinkCalls(const SharedSink& shared, const PipelineSpec& spec, RunLog& log, std::stop_token stop);

  SinkTraits traits() const;

  // As in Sink, for this pipeline's table and source.
  absl::StatusOr<std::string> Open(bool create) const;
  absl::StatusOr<int64_t> Mark(std::string_view partition) const;
  absl::StatusOr<int64_t> Fence(std::string_view partition, int64_t commit) const;
  // kCancelled, without calling the sink, once the run is to stop.
  absl::Status Commit(std::string_view partition, int64_t commit,
                      std::span<const ChangedObject> objects, const BatchSource& batches) const;
  // A table that is missing has no rows.
  absl::Status Read(const RowQuery& query, absl::FunctionRef<absl::Status(const Row&)> visit) const;

 private:
  template <typename Work>
  auto Call(Work work) const -> decltype(work(std::declval<Sink&>()));

  const SharedSink& shared_;
  RunLog& log_;
  const std::string& source_;
  TableSpec table_;
};

}  // namespace partingest
