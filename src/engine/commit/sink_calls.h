#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "engine/commit/sink_gate.h"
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
  mutable SinkGate gate_;
};

// The only caller of a sink. It makes one call at a time unless the sink's traits allow more, gives
// the sink this run's log and stop signal, and turns an exception into kInternal. Thread-safe.
class SinkCalls {
 public:
  // The part of a Change that is one partition's.
  struct Part {
    std::string_view partition;
    int64_t commit = 0;
    std::span<const ChangedObject> objects;
    const BatchSource& batches;
  };

  // Both outlive it.
  SinkCalls(const SharedSink& shared, const RunContext& context)
      : shared_(shared), context_(context) {}

  const SinkTraits& traits() const;
  // How many commits may be under way. They divide the memory of one between them.
  size_t commits_at_once() const {
    return traits().commits_concurrently ? SinkGate::kCommitsAtOnce : 1;
  }

  // As in Sink, for this pipeline's source. The table is that of `spec`, or else of
  // RunContext::ruled_spec.
  absl::StatusOr<std::string> Open(bool create, SpecPtr spec = nullptr) const;
  absl::StatusOr<int64_t> Mark(std::string_view partition) const;
  absl::StatusOr<int64_t> Fence(std::string_view partition, int64_t commit) const;
  // Commit for one part, and CommitTogether for several. kCancelled, without calling the sink, once
  // the run is to stop.
  absl::Status Commit(const SpecPtr& spec, std::span<const Part> parts) const;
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
  // `work` gets the sink and its table. The claim counts only if the sink commits concurrently.
  template <typename Work>
  auto Call(SpecPtr spec, Work work, SinkGate::Claim claim = {}) const
      -> std::invoke_result_t<Work, Sink&, const TableSpec&>;
  std::shared_ptr<const TableSpec> TableOf(SpecPtr spec) const;

  const SharedSink& shared_;
  const RunContext& context_;
  mutable std::once_flag asked_for_traits_;
  mutable SinkTraits traits_;

  mutable std::mutex mutex_;
  // The last call's settings, and the table that it gave the sink.
  mutable SpecPtr spec_;
  mutable std::shared_ptr<const TableSpec> table_;
};

}  // namespace partingest
