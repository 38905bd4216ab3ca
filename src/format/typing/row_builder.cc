#include "format/typing/row_builder.h"

#include <algorithm>

#include "base/text.h"
#include "fmt/format.h"
#include "model/shaping.h"

namespace partingest {

RowBuilder::RowBuilder(const PipelineOptions& options, const TableRules& rules, absl::TimeZone zone,
                       FieldMap& fields, Shaper& shaper)
    : census_(fields.census()),
      json_(options.limits),
      time_column_{.type = {.kind = ColumnType::kTimestamp},
                   .from = options.records.time,
                   .required = true} {
  const RecordOptions& records = options.records;
  const auto output = [&](const Column& column, const Cell& cell) {
    return Output{.column = &column,
                  .cell = &cell,
                  .converter = {column, options, zone, json_},
                  .required = column.required};
  };
  for (const std::string& path : records.id) id_parts_.push_back({path, &shaper.IdCellOf(path)});
  if (!records.time.empty()) {
    const Cell& cell = shaper.TimeCellOf(records.time);
    // A column that reads the same field knows its spelling.
    for (size_t i = 0; i < records.columns.size(); ++i) {
      const std::string& format = records.columns[i].format;
      if (&shaper.CellOf(i) == &cell && records.time_format.empty() && !format.empty()) {
        time_column_.format = format;
      }
    }
    time_ = output(time_column_, cell);
  }
  const std::vector<std::string> hidden = HiddenPaths(records);
  for (const Column& column : records.columns) {
    whole_.columns.push_back(columns_.size());
    Output& added = columns_.emplace_back(output(column, shaper.CellOf(columns_.size())));
    added.is_time = time_ && time_->cell == added.cell && column.type == time_column_.type &&
                    column.format == time_column_.format;
    const bool evolved = columns_.size() + rules.evolved_in_use > records.columns.size();
    const bool reaches_rest =
        !column.from.empty() && std::ranges::none_of(hidden, [&](const std::string& path) {
          return IsAtOrBelow(column.from, path);
        });
    added.rescuable = reaches_rest && !column.required;
    if ((evolved || records.on_mismatch == OnMismatch::kRest) && added.rescuable) {
      added.rescue = &fields.AddPath(column.from);
    }
  }
  AddErasures(rules, shaper);
  if (!erasures_.empty()) keyed_.emplace(records.hash_key);
}

void RowBuilder::AddErasures(const TableRules& rules, const Shaper& shaper) {
  for (const auto& [name, erased] : rules.erased) {
    if (name == "_id") erasures_.push_back({erased.set.get(), nullptr, nullptr});
    for (size_t i = 0; i < columns_.size(); ++i) {
      const Column& column = *columns_[i].column;
      if (!EqualsFolded(column.name, name)) continue;
      const bool same_hash = erased.hashes == 1U << column.hash;
      erasures_.push_back(
          {erased.set.get(), &columns_[i], same_hash ? nullptr : &shaper.PlainCellOf(i)});
    }
  }
}

std::vector<RowBuilder::Reader> RowBuilder::ReadersOf(const Cell& cell) {
  const bool in_id = std::ranges::count(id_parts_, &cell, &IdPart::cell) > 0;
  const bool erasable = std::ranges::any_of(erasures_, [&](const Erasure& erasure) {
    return erasure.output == nullptr ? in_id : erasure.output->cell == &cell;
  });
  if (erasable || (in_id && id_parts_.size() > 1)) return {};
  std::vector<Reader> readers;
  if (in_id) readers.push_back({.place = kIdPlace, .required = true});
  const auto add = [&](size_t place, Output& output) {
    if (output.cell != &cell) return;
    readers.push_back({place, output.column->type, output.required, &output.converter});
  };
  if (time_) add(kTimePlace, *time_);
  for (size_t i = 0; i < columns_.size(); ++i) add(i, columns_[i]);
  return readers;
}

bool RowBuilder::HasErasedValue() {
  return std::ranges::any_of(erasures_, [this](const Erasure& erasure) {
    const auto holds = [&](const Value& value, const ColumnType& type) {
      return !std::holds_alternative<std::monostate>(value) &&
             erasure.set->Holds(HashToErase(*keyed_, value, type));
    };
    if (erasure.output == nullptr) return holds(id_, {});
    return holds(erasure.output->value, erasure.output->column->type) ||
           (erasure.plain != nullptr && erasure.plain->has_value() &&
            holds(erasure.plain->IdText(), {}));
  });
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
  for (const IdPart& part : id_parts_) {
    if (!CheckIdPart(part)) return false;
  }
  id_ = id_parts_[0].cell->IdText();
  if (id_parts_.size() > 1) {
    composite_id_.clear();
    for (const IdPart& part : id_parts_) {
      composite_id_.push_back(composite_id_.empty() ? '[' : ',');
      AppendJsonString(part.cell->IdText(), composite_id_);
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

[[gnu::always_inline]] inline bool RowBuilder::ConvertOutput(Output& output) {
  const Cell& cell = *output.cell;
  const bool storable = cell.kind != Cell::kKeyText || IsStorableText(cell.text);
  const bool fits = storable && output.converter.Convert(cell, output.value);
  if (fits && !(output.required && std::holds_alternative<std::monostate>(output.value))) {
    return true;
  }
  return RescueOrFail(output, storable, fits);
}

[[gnu::noinline]] bool RowBuilder::RescueOrFail(Output& output, bool storable, bool fits) {
  const Column& column = *output.column;
  const Cell& cell = *output.cell;
  if (!fits && !column.from.empty()) census_.NoteMisfit(column.from, column.type);
  if (!fits && output.rescue != nullptr) {
    output.value = std::monostate();
    output.rescue->rescued = true;
    rescued_.push_back(output.rescue);
    return true;
  }

  std::string subject =
      fmt::format("field \"{}\"", column.from + column.from_key + column.from_document);
  if (column.from.empty()) subject.insert(0, column.from_key.empty() ? "document " : "key ");
  if (&column == &time_column_) {
    subject.insert(0, "time ");
  } else if (column.name != column.from) {
    subject += fmt::format(" (column \"{}\")", column.name);
  }
  if (!storable) return Fail(fmt::format("the {} holds NUL or invalid UTF-8", subject));
  if (!fits) {
    return Fail(fmt::format("{}: {}", subject, output.converter.Explain(cell, output.rescuable)));
  }
  return Fail(fmt::format("the required {} is {}", subject,
                          cell.kind == Cell::kAbsent ? "missing" : "null"));
}

bool RowBuilder::Convert(const Part& part) {
  for (; !rescued_.empty(); rescued_.pop_back()) rescued_.back()->rescued = false;
  if (part.id && !id_parts_.empty() && !ConvertId()) return false;
  if (part.time && time_ && !ConvertOutput(*time_)) return false;
  for (const size_t place : part.columns) {
    Output& column = columns_[place];
    if (column.is_time) {
      column.value = time_->value;
    } else if (!ConvertOutput(column)) {
      return false;
    }
  }
  return true;
}

[[gnu::flatten]] size_t RowBuilder::AppendTo(BatchBuilder& batch, const Part& part, int64_t number,
                                             std::string_view rest) const {
  size_t size = ((part.columns.size() + 4) * kCellSize) + rest.size();
  batch.numbers.push_back(number);
  if (part.id) {
    id_.empty() ? batch.id.AddNull() : batch.id.AddText(id_);
    size += id_.size();
  }
  if (part.time) time_ ? batch.time.AddValue(time_->value) : batch.time.AddNull();
  rest.empty() ? batch.rest.AddNull() : batch.rest.AddText(rest);
  for (const size_t i : part.columns) {
    batch.columns[i].AddValue(columns_[i].value);
    if (const auto* text = std::get_if<std::string_view>(&columns_[i].value)) size += text->size();
  }
  return size;
}

}  // namespace partingest
