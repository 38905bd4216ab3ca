#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/run/run_context.h"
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
  // Both outlive it.
  SinkCalls(const SharedSink& shared, const RunContext& context)
      : shared_(shared), context_(context) {}

  SinkTraits traits() const;

  // As in Sink, for this pipeline's source. The table is that of `spec`, or else of
  // RunContext::ruled_spec.
  absl::StatusOr<std::string> Open(bool create, SpecPtr spec = nullptr) const;
  absl::StatusOr<int64_t> Mark(std::string_view partition) const;
  absl::StatusOr<int64_t> Fence(std::string_view partition, int64_t commit) const;
  // kCancelled, without calling the sink, once the run is to stop.
  absl::Status Commit(SpecPtr spec, std::string_view partition, int64_t commit,
                      std::span<const ChangedObject> objects, const BatchSource& batches) const;
  // A table that is missing has no rows, and no notes.
  absl::Status Read(const RowQuery& query, absl::FunctionRef<absl::Status(const Row&)> visit) const;
  absl::Status ReadNotes(int64_t first,
                         absl::FunctionRef<absl::Status(std::string_view)> visit) const;
  absl::Status AddNote(int64_t number, std::string_view note) const;
  // `selects` sees the values of `columns` alone.
  absl::StatusOr<int64_t> RemoveRows(std::vector<Column> columns, const RowQuery& query,
                                     absl::FunctionRef<bool(const Row&)> selects) const;
  absl::Status PurgeRemoved() const;
  absl::StatusOr<std::vector<Column>> WidenColumns(const Widening& how) const;

 private:
  template <typename Work>
  auto Call(SpecPtr spec, Work work) const -> decltype(work(std::declval<Sink&>()));

  const SharedSink& shared_;
  const RunContext& context_;
  // Under the sink's mutex: the last call's settings, and the table that it gave the sink.
  mutable SpecPtr spec_;
  mutable TableSpec table_;
};

}  // namespace partingest
