#include "engine/commit/sink_calls.h"

#include "base/guarded.h"
#include "base/status.h"
#include "base/stop.h"

namespace partingest {

SinkCalls::SinkCalls(const SharedSink& shared, const PipelineSpec& spec, RunLog& log,
                     std::stop_token stop)
    : shared_(shared), log_(log), source_(spec.options.name), table_(spec.table) {
  table_.stop = std::move(stop);
  table_.log = [&log](LogEvent event) {
    log.Pulse();
    if (event.level >= LogEvent::kWarning) {
      std::string text = "the sink reports " + event.name;
      for (const auto& [name, value] : event.fields) text.append(", ").append(name + ": ") += value;
      log.Count({.warnings = {text}, .sink_warnings = 1});
    }
    log.Write(event.level, event.name, std::move(event.fields));
  };
}

template <typename Work>
auto SinkCalls::Call(Work work) const -> decltype(work(std::declval<Sink&>())) {
  const std::scoped_lock lock(shared_.mutex_);
  log_.Pulse();
  return Guarded("the sink", [&] { return work(*shared_.sink_); });
}

SinkTraits SinkCalls::traits() const {
  return Guarded("the sink",
                 [&] { return absl::StatusOr<SinkTraits>(shared_.sink_->DeclaredTraits()); })
      .value_or(SinkTraits());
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
  bool any = false;
  const absl::Status read = Call([&](Sink& sink) {
    return sink.Read(table_, query, [&](const Row& row) {
      any = true;
      return visit(row);
    });
  });
  return absl::IsNotFound(read) && !any ? absl::OkStatus() : read;
}

}  // namespace partingest
