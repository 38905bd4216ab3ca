#include "format/typing/row_builder.h"

#include <algorithm>

#include "base/text.h"
#include "fmt/format.h"

namespace partingest {
namespace {

// The number 1.0 is the id 1: a column of integers turns into floats once it has held a null.
std::string_view IdText(const Cell& cell) {
  if (cell.kind != Cell::kNumber || !cell.text.ends_with('0')) return cell.text;
  const size_t last = cell.text.find_last_not_of('0');
  return last != std::string_view::npos && cell.text[last] == '.' ? cell.text.substr(0, last)
                                                                  : cell.text;
}

}  // namespace

RowBuilder::RowBuilder(const PipelineOptions& options, absl::TimeZone zone, FieldMap& fields)
    : json_(options.limits),
      time_column_{
          .type = {.kind = ColumnType::kTimestamp}, .from = options.records.time, .required = true},
      key_cells_(options.records.columns.size()) {
  const auto output = [&](const Column& column, const Cell& cell) {
    return Output{.column = &column, .cell = &cell, .converter = {column, options, zone, json_}};
  };
  const std::vector<Column>& columns = options.records.columns;
  for (const std::string& path : options.records.id) {
    const auto column = std::ranges::find(columns, path, &Column::name);
    const bool from_key = column != columns.end() && !column->from_key.empty();
    id_parts_.push_back(
        {path, from_key ? &key_cells_[column - columns.begin()] : &fields.AddPath(path).cell});
  }
  if (!time_column_.from.empty()) {
    // A column that reads the same field knows its spelling.
    for (const Column& column : options.records.columns) {
      if (column.from == time_column_.from && options.records.time_format.empty() &&
          !column.format.empty()) {
        time_column_.format = column.format;
      }
    }
    time_ = output(time_column_, fields.AddPath(time_column_.from).cell);
  }
  for (const Column& column : options.records.columns) {
    if (column.from_key.empty()) {
      Slot& slot = fields.AddPath(column.from);
      slot.taken = true;
      columns_.push_back(output(column, slot.cell));
      columns_.back().is_time = time_ && time_->cell == &slot.cell &&
                                column.type == time_column_.type &&
                                column.format == time_column_.format;
    } else {
      columns_.push_back(output(column, key_cells_[columns_.size()]));
    }
  }
}

void RowBuilder::SetKeyFields(std::span<const std::pair<std::string, std::string>> key_fields) {
  for (size_t i = 0; i < columns_.size(); ++i) {
    key_cells_[i] = {};
    for (const auto& [name, text] : key_fields) {
      if (name != columns_[i].column->from_key) continue;
      key_cells_[i] = {.kind = Cell::kKeyText, .text = text};
      break;
    }
  }
}

bool RowBuilder::Fail(std::string problem) {
  problem_ = std::move(problem);
  return false;
}

bool RowBuilder::CheckIdPart(const IdPart& part) {
  std::string_view problem;
  if (!part.cell->has_value()) {
    problem = part.cell->kind == Cell::kNull ? "null" : "missing";
  } else if (part.cell->kind == Cell::kNested) {
    problem = "an object or array";
  } else if (part.cell->text.empty()) {
    problem = "empty";
  } else if (part.cell->kind == Cell::kKeyText && !IsStorableText(part.cell->text)) {
    problem = "not valid UTF-8";
  }
  return problem.empty() || Fail(fmt::format("the id field \"{}\" is {}", part.path, problem));
}

bool RowBuilder::ConvertId() {
  constexpr size_t kLongestId = 1024;
  for (const IdPart& part : id_parts_) {
    if (!CheckIdPart(part)) return false;
  }
  id_ = IdText(*id_parts_[0].cell);
  if (id_parts_.size() > 1) {
    composite_id_.clear();
    for (const IdPart& part : id_parts_) {
      composite_id_.push_back(composite_id_.empty() ? '[' : ',');
      AppendJsonString(IdText(*part.cell), composite_id_);
    }
    composite_id_.push_back(']');
    id_ = composite_id_;
  }
  if (id_.size() <= kLongestId) return true;
  std::string paths;
  for (const IdPart& part : id_parts_)
    paths += (paths.empty() ? "" : ", ") + QuoteExcerpt(part.path);
  return Fail(fmt::format("the id from {} is longer than 1,024 bytes", paths));
}

bool RowBuilder::ConvertOutput(Output& output) {
  const Column& column = *output.column;
  const Cell& cell = *output.cell;
  const bool storable = cell.kind != Cell::kKeyText || IsStorableText(cell.text);
  const bool fits = storable && output.converter.Convert(cell, output.value);
  if (fits && !(column.required && std::holds_alternative<std::monostate>(output.value))) {
    return true;
  }

  std::string subject = column.from_key.empty() ? fmt::format("field \"{}\"", column.from)
                                                : fmt::format("key field \"{}\"", column.from_key);
  if (&column == &time_column_) {
    subject.insert(0, "time ");
  } else if (column.name != column.from) {
    subject += fmt::format(" (column \"{}\")", column.name);
  }
  if (!storable) return Fail(fmt::format("the {} holds NUL or invalid UTF-8", subject));
  if (!fits) return Fail(fmt::format("{}: {}", subject, output.converter.Explain(cell)));
  return Fail(fmt::format("the required {} is {}", subject,
                          cell.kind == Cell::kAbsent ? "missing" : "null"));
}

bool RowBuilder::Convert() {
  if (!id_parts_.empty() && !ConvertId()) return false;
  if (time_ && !ConvertOutput(*time_)) return false;
  for (Output& column : columns_) {
    if (column.is_time) {
      column.value = time_->value;
    } else if (!ConvertOutput(column)) {
      return false;
    }
  }
  return true;
}

size_t RowBuilder::AppendTo(BatchBuilder& batch, int64_t number, std::string_view rest) const {
  constexpr size_t kCellSize = sizeof(int64_t) + 1;
  size_t size = ((columns_.size() + 4) * kCellSize) + id_.size() + rest.size();
  batch.numbers.push_back(number);
  id_.empty() ? batch.id.AddNull() : batch.id.AddText(id_);
  time_ ? batch.time.AddValue(time_->value) : batch.time.AddNull();
  rest.empty() ? batch.rest.AddNull() : batch.rest.AddText(rest);
  for (size_t i = 0; i < columns_.size(); ++i) {
    batch.columns[i].AddValue(columns_[i].value);
    if (const auto* text = std::get_if<std::string_view>(&columns_[i].value)) size += text->size();
  }
  return size;
}

}  // namespace partingest
