#include "format/erased_rows.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "model/shaping.h"

namespace partingest {
namespace {

class NoTarget final : public DecodeTarget {
 public:
  absl::Status Add(const Batch& /*batch*/) override { return absl::OkStatus(); }
  absl::Status Reject(int64_t /*row*/, std::string_view /*reason*/,
                      std::string_view /*raw*/) override {
    return absl::OkStatus();
  }
};

std::vector<Column> ColumnsThatMayHold(const PipelineSpec& spec, const Column& erased) {
  if (erased.name == "_id") return {};
  std::vector<Column> columns = {erased};
  for (const Column& column : spec.table.columns) {
    if (column.name != erased.name && column.hash == Column::kPlain && !column.from.empty() &&
        IsAtOrBelow(erased.from, column.from)) {
      columns.push_back(column);
    }
  }
  return columns;
}

PipelineOptions WithFirstColumnAlone(PipelineOptions options, const std::vector<Column>& columns) {
  options.records = {
      .csv = options.records.csv, .rest = false, .hash_key = options.records.hash_key};
  if (!columns.empty()) options.records.columns = {columns.front()};
  return options;
}

TableRules ErasuresOf(const Column& column, const TableRules& rules) {
  return {.erased = {*rules.erased.find(absl::AsciiStrToLower(column.name))}};
}

// The record from which `column` alone would get `value`.
std::string RecordWith(const Column& column, const Value& value) {
  std::string record;
  const std::vector<std::string> steps = absl::StrSplit(column.from, '.');
  for (const std::string& step : steps) {
    record.push_back('{');
    AppendJsonString(step, record);
    record.push_back(':');
  }
  const auto* stored = std::get_if<std::string_view>(&value);
  const std::string text = stored == nullptr ? ToString(value, column.type) : std::string(*stored);
  if (column.type.kind == ColumnType::kJson) {
    record += text;
  } else {
    AppendJsonString(text, record);
  }
  return record.append(steps.size(), '}');
}

}  // namespace

ErasedRowFinder::ErasedRowFinder(const PipelineSpec& spec, const Column& column)
    : spec_(spec),
      columns_(ColumnsThatMayHold(spec, column)),
      options_(WithFirstColumnAlone(spec.options, columns_)),
      rules_(ErasuresOf(column, spec.rules)),
      keyed_(options_.records.hash_key),
      writer_(options_, rules_, absl::UTCTimeZone(), {}) {}

bool ErasedRowFinder::IsErased(const Row& row) {
  const ErasedSet& erased = *rules_.erased.begin()->second.set;
  if (columns_.empty()) return erased.Holds(HashToErase(keyed_, row.id.value_or(""), {}));
  const auto has = [&](size_t i) { return !std::holds_alternative<std::monostate>(row.values[i]); };
  const Column& column = columns_.front();
  if (has(0) && erased.Holds(HashToErase(keyed_, row.values[0], column.type))) return true;

  // Another pipeline's fields and keys may mean something else.
  if (row.source != spec_.options.name) return false;
  if (!column.from_key.empty()) return IsErasedRecord("{}", row.key);
  for (size_t i = 1; i < columns_.size(); ++i) {
    if (has(i) && IsErasedRecord(RecordWith(columns_[i], row.values[i]))) return true;
  }
  if (column.from.empty() || !row.rest) return false;
  // Few rows need parsing: the name must be there, unless an escape hides it.
  const auto mentions = [&](std::string_view text) { return row.rest->find(text) != text.npos; };
  return (mentions(FirstStep(column.from)) || mentions("\\")) && IsErasedRecord(*row.rest);
}

bool ErasedRowFinder::IsErasedRecord(std::string_view record, std::string_view key) {
  std::vector<std::pair<std::string, std::string>> key_fields;
  if (!key.empty()) key_fields = spec_.layout.Fields(key);
  NoTarget target;
  writer_.Start(key_fields, target);
  return writer_.AddJson(record).ok() && writer_.Finish().value_or(DecodeCounts()).erased > 0;
}

}  // namespace partingest
