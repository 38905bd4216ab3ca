#include "engine/commit/sink_calls.h"

#include <exception>

#include "base/status.h"
#include "base/stop.h"

namespace partingest {

SinkCalls::SinkCalls(const SharedSink& shared, const PipelineSpec& spec, RunLog& log,
                     std::stop_token stop)
    : shared_(shared), source_(spec.options.name), table_(spec.table) {
  table_.stop = std::move(stop);
  table_.log = [&log](LogEvent event) {
    log.Write(event.level, event.name, std::move(event.fields));
  };
}

template <typename Work>
auto SinkCalls::Call(Work work) const -> decltype(work(std::declval<Sink&>())) {
  const std::scoped_lock lock(shared_.mutex_);
  try {
    return work(*shared_.sink_);
  } catch (const std::exception& error) {
    // A host's own sink, on a thread where the host could not catch this.
    return absl::InternalError(std::string("the sink threw: ") + error.what());
  }
}

absl::StatusOr<std::string> SinkCalls::Open(bool create) const {
  return Call([&](Sink& sink) { return sink.Open(table_, create); });
}

absl::StatusOr<int64_t> SinkCalls::Mark(std::string_view partition) const {
  return Call([&](Sink& sink) { return sink.Mark(table_, source_, partition); });
}

absl::StatusOr<int64_t> SinkCalls::Fence(std::string_view partition, int64_t commit) const {
  return Call([&](Sink& sink) { return sink.Fence(table_, source_, partition, commit); });
}

absl::Status SinkCalls::Commit(std::string_view partition, int64_t commit,
                               std::span<const ChangedObject> objects,
                               const BatchSource& batches) const {
  return Call([&](Sink& sink) {
    PARTINGEST_RETURN_IF_ERROR(CheckStop(table_.stop));
    return sink.Commit({.table = table_,
                        .source = source_,
                        .partition = partition,
                        .commit = commit,
                        .objects = objects,
                        .batches = batches});
  });
}

absl::Status SinkCalls::Read(const RowQuery& query,
                             absl::FunctionRef<absl::Status(const Row&)> visit) const {
  return Call([&](Sink& sink) { return sink.Read(table_, query, visit); });
}

}  // namespace partingest
