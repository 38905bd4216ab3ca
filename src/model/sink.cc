#include "partingest/sink.h"

#include <tuple>
#include <utility>

#include "base/status.h"

namespace partingest {
namespace {

class CallbackSink final : public Sink {
 public:
  explicit CallbackSink(std::function<absl::Status(const Change&)> commit)
      : commit_(std::move(commit)) {}

  absl::Status Commit(const Change& change) override { return commit_(change); }

 private:
  std::function<absl::Status(const Change&)> commit_;
};

std::optional<std::string_view> OptionalText(const ColumnView& column, size_t row) {
  if (column.is_null(row)) return std::nullopt;
  return column.text(row);
}

}  // namespace

std::string_view ToString(Mode mode) {
  if (mode == Mode::kMerge) return "merge";
  return mode == Mode::kAppend ? "append" : "replace";
}

bool Outranks(const TableSpec& table, const Row& a, const Row& b) {
  if (table.order_by) {
    const size_t column = *table.order_by;
    const auto order = Compare(a.values[column], b.values[column], table.columns[column].type);
    if (std::is_neq(order)) return std::is_gt(order);
  }
  if (a.rank_time != b.rank_time) return a.rank_time > b.rank_time;
  return std::tie(a.source, a.key, a.commit, a.number) >
         std::tie(b.source, b.key, b.commit, b.number);
}

absl::Status Change::ForEachRow(absl::FunctionRef<absl::Status(const Row&)> visit) const {
  std::vector<Value> values(table.columns.size());
  Row row{.values = values, .source = source, .partition = partition, .commit = commit};
  return batches.Scan([&](std::span<const Batch> group) {
    for (const Batch& batch : group) {
      const ChangedObject& object = objects[batch.object];
      row.key = object.key;
      row.version = object.version;
      row.rank_time = object.rank_time;
      for (size_t i = 0; i < batch.size; ++i) {
        for (size_t c = 0; c < values.size(); ++c) {
          values[c] = batch.columns[c].value(i, table.columns[c].type);
        }
        row.number = batch.numbers[i];
        row.id = OptionalText(batch.id, i);
        row.rest = OptionalText(batch.rest, i);
        row.time.reset();
        if (!batch.time.is_null(i)) row.time = absl::FromUnixMicros(batch.time.integer(i));
        PARTINGEST_RETURN_IF_ERROR(visit(row));
      }
    }
    return absl::OkStatus();
  });
}

absl::StatusOr<std::string> Sink::Open(const TableSpec& /*table*/, bool /*create*/) {
  return std::string();
}

absl::StatusOr<int64_t> Sink::Mark(const TableSpec& /*table*/, std::string_view /*source*/,
                                   std::string_view /*partition*/) {
  return absl::UnimplementedError("a sink whose Open returns an identity must implement Mark");
}

absl::StatusOr<int64_t> Sink::Fence(const TableSpec& /*table*/, std::string_view /*source*/,
                                    std::string_view /*partition*/, int64_t /*commit*/) {
  return absl::UnimplementedError("a sink whose Open returns an identity must implement Fence");
}

absl::Status Sink::Read(const TableSpec& /*table*/, const RowQuery& /*query*/,
                        absl::FunctionRef<absl::Status(const Row&)> /*visit*/) {
  return absl::UnimplementedError("this sink cannot read its rows back");
}

absl::Status Sink::AddNote(const TableSpec& /*table*/, int64_t /*number*/,
                           std::string_view /*note*/) {
  return absl::UnimplementedError(
      "this sink keeps no notes, which erasing, retracting and evolving need");
}

absl::Status Sink::ReadNotes(const TableSpec& /*table*/, int64_t /*first*/,
                             absl::FunctionRef<absl::Status(std::string_view)> /*visit*/) {
  return absl::UnimplementedError(
      "this sink keeps no notes, which erasing, retracting and evolving need");
}

absl::StatusOr<int64_t> Sink::RemoveRows(const TableSpec& /*table*/, const RowQuery& /*query*/,
                                         absl::FunctionRef<bool(const Row&)> /*selects*/) {
  return absl::UnimplementedError("this sink cannot remove rows");
}

absl::Status Sink::CommitTogether(std::span<const Change> changes) {
  for (const Change& change : changes) PARTINGEST_RETURN_IF_ERROR(Commit(change));
  return absl::OkStatus();
}

absl::Status Sink::PurgeRemoved(const TableSpec& /*table*/) { return absl::OkStatus(); }

absl::StatusOr<std::vector<Column>> Sink::WidenColumns(const TableSpec& /*table*/,
                                                       const Widening& /*how*/) {
  return absl::UnimplementedError("this sink cannot widen a column");
}

std::shared_ptr<Sink> NewCallbackSink(std::function<absl::Status(const Change&)> commit) {
  return std::make_shared<CallbackSink>(std::move(commit));
}

}  // namespace partingest
