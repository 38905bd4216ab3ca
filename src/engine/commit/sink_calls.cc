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

std::shared_ptr<const TableSpec> SinkCalls::TableOf(SpecPtr spec) const {
  const std::scoped_lock lock(mutex_);
  if (spec == spec_) return table_;
  spec_ = std::move(spec);
  TableSpec table = spec_->table;
  table.memory /= commits_at_once();
  table.stop = context_.control().stop();
  table.log = [&log = context_.log()](LogEvent event) { PassSinkEvent(log, std::move(event)); };
  table_ = std::make_shared<const TableSpec>(std::move(table));
  return table_;
}

template <typename Work>
auto SinkCalls::Call(SpecPtr spec, Work work, SinkGate::Claim claim) const
    -> std::invoke_result_t<Work, Sink&, const TableSpec&> {
  const std::shared_ptr<const TableSpec> table =
      TableOf(spec == nullptr ? context_.ruled_spec() : std::move(spec));
  const SinkGate::Entry entry(shared_.gate_,
                              traits().commits_concurrently ? claim : SinkGate::Claim());
  context_.log().Pulse();
  return Guarded("the sink", [&] { return work(*shared_.sink_, *table); });
}

const SinkTraits& SinkCalls::traits() const {
  std::call_once(asked_for_traits_, [this] {
    const auto ask = [this] { return absl::StatusOr<SinkTraits>(shared_.sink_->DeclaredTraits()); };
    traits_ = Guarded("the sink", ask).value_or(SinkTraits());
  });
  return traits_;
}

absl::StatusOr<std::string> SinkCalls::Open(bool create, SpecPtr spec) const {
  return Call(std::move(spec),
              [&](Sink& sink, const TableSpec& table) { return sink.Open(table, create); });
}

absl::StatusOr<int64_t> SinkCalls::Mark(std::string_view partition) const {
  const auto mark = [&](Sink& sink, const TableSpec& table) {
    return sink.Mark(table, context_.options().name, partition);
  };
  return Call(nullptr, mark, {.partitions = {&partition, 1}});
}

absl::StatusOr<int64_t> SinkCalls::Fence(std::string_view partition, int64_t commit) const {
  const auto fence = [&](Sink& sink, const TableSpec& table) {
    return sink.Fence(table, context_.options().name, partition, commit);
  };
  return Call(nullptr, fence, {.partitions = {&partition, 1}});
}

absl::Status SinkCalls::Commit(const SpecPtr& spec, std::span<const Part> parts) const {
  const auto commit = [&](Sink& sink, const TableSpec& table) {
    PARTINGEST_RETURN_IF_ERROR(CheckStop(table.stop));
    std::vector<Change> changes;
    changes.reserve(parts.size());
    for (const Part& part : parts) {
      changes.push_back({.table = table,
                         .source = context_.options().name,
                         .partition = part.partition,
                         .commit = part.commit,
                         .objects = part.objects,
                         .batches = part.batches,
                         .notes = spec->rules.notes});
    }
    return changes.size() == 1 ? sink.Commit(changes.front()) : sink.CommitTogether(changes);
  };
  std::vector<std::string_view> partitions;
  partitions.reserve(parts.size());
  for (const Part& part : parts) partitions.push_back(part.partition);
  return Call(spec, commit, {.partitions = partitions, .commits = true});
}

absl::Status SinkCalls::Read(const RowQuery& query,
                             absl::FunctionRef<absl::Status(const Row&)> visit) const {
  bool any = false;
  const absl::Status read = Call(nullptr, [&](Sink& sink, const TableSpec& table) {
    return sink.Read(table, query, [&](const Row& row) {
      any = true;
      return visit(row);
    });
  });
  return absl::IsNotFound(read) && !any ? absl::OkStatus() : read;
}

absl::Status SinkCalls::ReadNotes(int64_t first,
                                  absl::FunctionRef<absl::Status(std::string_view)> visit) const {
  const absl::Status read = Call(nullptr, [&](Sink& sink, const TableSpec& table) {
    return sink.ReadNotes(table, first, visit);
  });
  return absl::IsNotFound(read) ? absl::OkStatus() : read;
}

absl::Status SinkCalls::AddNote(int64_t number, std::string_view note) const {
  return Call(nullptr, [&](Sink& sink, const TableSpec& table) {
    return sink.AddNote(table, number, note);
  });
}

absl::StatusOr<int64_t> SinkCalls::RemoveRows(std::vector<Column> columns, const RowQuery& query,
                                              absl::FunctionRef<bool(const Row&)> selects) const {
  return Call(nullptr, [&](Sink& sink, const TableSpec& table) {
    TableSpec narrow = table;
    narrow.columns = std::move(columns);
    narrow.order_by.reset();
    return sink.RemoveRows(narrow, query, [&](const Row& row) {
      context_.log().Pulse();
      return selects(row);
    });
  });
}

absl::Status SinkCalls::PurgeRemoved() const {
  return Call(nullptr,
              [&](Sink& sink, const TableSpec& table) { return sink.PurgeRemoved(table); });
}

absl::StatusOr<std::vector<Column>> SinkCalls::WidenColumns(const Widening& how) const {
  return Call(nullptr,
              [&](Sink& sink, const TableSpec& table) { return sink.WidenColumns(table, how); });
}

}  // namespace partingest
