#include "engine/commit/sink_calls.h"

#include "base/guarded.h"
#include "base/status.h"
#include "base/stop.h"

namespace partingest {

namespace {

void PassSinkEvent(RunLog& log, LogEvent event) {
  log.Pulse();
  if (event.level >= LogEvent::kWarning) {
    std::string text = "the sink reports " + event.name;
    for (const auto& [name, value] : event.fields) text.append(", ").append(name + ": ") += value;
    log.Count({.warnings = {text}, .sink_warnings = 1});
  }
  log.Write(event.level, event.name, std::move(event.fields));
}

}  // namespace

template <typename Work>
auto SinkCalls::Call(SpecPtr spec, Work work) const -> decltype(work(std::declval<Sink&>())) {
  if (spec == nullptr) spec = context_.ruled_spec();
  const std::scoped_lock lock(shared_.mutex_);
  if (spec != spec_) {
    spec_ = std::move(spec);
    table_ = spec_->table;
    table_.stop = context_.control().stop();
    table_.log = [&log = context_.log()](LogEvent event) { PassSinkEvent(log, std::move(event)); };
  }
  context_.log().Pulse();
  return Guarded("the sink", [&] { return work(*shared_.sink_); });
}

SinkTraits SinkCalls::traits() const {
  return Guarded("the sink",
                 [&] { return absl::StatusOr<SinkTraits>(shared_.sink_->DeclaredTraits()); })
      .value_or(SinkTraits());
}

absl::StatusOr<std::string> SinkCalls::Open(bool create, SpecPtr spec) const {
  return Call(std::move(spec), [&](Sink& sink) { return sink.Open(table_, create); });
}

absl::StatusOr<int64_t> SinkCalls::Mark(std::string_view partition) const {
  return Call(nullptr,
              [&](Sink& sink) { return sink.Mark(table_, context_.options().name, partition); });
}

absl::StatusOr<int64_t> SinkCalls::Fence(std::string_view partition, int64_t commit) const {
  return Call(nullptr, [&](Sink& sink) {
    return sink.Fence(table_, context_.options().name, partition, commit);
  });
}

absl::Status SinkCalls::Commit(SpecPtr spec, std::string_view partition, int64_t commit,
                               std::span<const ChangedObject> objects,
                               const BatchSource& batches) const {
  return Call(std::move(spec), [&](Sink& sink) {
    PARTINGEST_RETURN_IF_ERROR(CheckStop(table_.stop));
    return sink.Commit({.table = table_,
                        .source = context_.options().name,
                        .partition = partition,
                        .commit = commit,
                        .objects = objects,
                        .batches = batches,
                        .notes = spec_->rules.notes});
  });
}

absl::Status SinkCalls::Read(const RowQuery& query,
                             absl::FunctionRef<absl::Status(const Row&)> visit) const {
  bool any = false;
  const absl::Status read = Call(nullptr, [&](Sink& sink) {
    return sink.Read(table_, query, [&](const Row& row) {
      any = true;
      return visit(row);
    });
  });
  return absl::IsNotFound(read) && !any ? absl::OkStatus() : read;
}

absl::Status SinkCalls::ReadNotes(int64_t first,
                                  absl::FunctionRef<absl::Status(std::string_view)> visit) const {
  const absl::Status read =
      Call(nullptr, [&](Sink& sink) { return sink.ReadNotes(table_, first, visit); });
  return absl::IsNotFound(read) ? absl::OkStatus() : read;
}

absl::Status SinkCalls::AddNote(int64_t number, std::string_view note) const {
  return Call(nullptr, [&](Sink& sink) { return sink.AddNote(table_, number, note); });
}

absl::StatusOr<int64_t> SinkCalls::RemoveRows(std::vector<Column> columns, const RowQuery& query,
                                              absl::FunctionRef<bool(const Row&)> selects) const {
  return Call(nullptr, [&](Sink& sink) {
    TableSpec narrow = table_;
    narrow.columns = std::move(columns);
    narrow.order_by.reset();
    return sink.RemoveRows(narrow, query, [&](const Row& row) {
      context_.log().Pulse();
      return selects(row);
    });
  });
}

absl::Status SinkCalls::PurgeRemoved() const {
  return Call(nullptr, [&](Sink& sink) { return sink.PurgeRemoved(table_); });
}

absl::StatusOr<std::vector<Column>> SinkCalls::WidenColumns(const Widening& how) const {
  return Call(nullptr, [&](Sink& sink) { return sink.WidenColumns(table_, how); });
}

}  // namespace partingest
