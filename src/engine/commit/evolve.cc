#include "engine/commit/evolve.h"

#include <algorithm>
#include <string>
#include <vector>

#include "engine/commit/rules.h"
#include "model/column_namer.h"
#include "state/table_notes.h"

namespace partingest {
namespace {

// Few enough that a row still fits in PostgreSQL.
constexpr size_t kMostEvolved = 100;
constexpr size_t kMostColumnsToEvolve = 250;

// The fields that can become columns, and whether there is no room for others.
struct Promotions {
  std::vector<Column> columns;
  bool left_out = false;
};

Promotions PromotionsOf(const PipelineSpec& spec, const DecodeCounts& counts) {
  const size_t most = std::min<size_t>(kMostColumnsToEvolve, spec.options.limits.columns);
  const size_t room = std::min(kMostEvolved - std::min(kMostEvolved, spec.rules.evolved.size()),
                               most - std::min(most, spec.table.columns.size()));
  ColumnNamer namer(spec.table.columns);
  Promotions found;
  // These are the fields that no setting mentions, so none is omitted.
  for (const auto& [field, records] : counts.undeclared_fields) {
    const auto seen = counts.fields->find(field);
    const bool had_its_turn = std::ranges::count(spec.rules.evolved, field, &Column::from) > 0;
    if (seen == counts.fields->end() || field.empty() || field == "*" || had_its_turn) continue;
    if (found.columns.size() < room) {
      found.columns.push_back({namer.Name(field), TypeForKinds(seen->second.kinds), field});
    } else {
      found.left_out = true;
    }
  }
  return found;
}

absl::Status OpenWith(const Session& session, const PipelineSpec& spec,
                      std::span<const Column> columns) {
  TableRules rules = spec.rules;
  rules.evolved.insert(rules.evolved.end(), columns.begin(), columns.end());
  return session.sink.Open(/*create=*/false, session.context.spec().Under(std::move(rules)))
      .status();
}

// Another worker or pipeline may have given the table a column of that name, whose type then
// stands.
absl::Status OpenAsItFits(const Session& session, const PipelineSpec& spec, Column& column) {
  absl::Status opened = OpenWith(session, spec, {&column, 1});
  for (const ColumnType::Kind kind :
       {ColumnType::kString, ColumnType::kInt64, ColumnType::kDouble, ColumnType::kBool,
        ColumnType::kJson, ColumnType::kTimestamp, ColumnType::kDate}) {
    if (!absl::IsFailedPrecondition(opened)) return opened;
    column.type = {kind};
    opened = OpenWith(session, spec, {&column, 1});
  }
  return internal::Annotate(opened, "records.evolve");
}

}  // namespace

absl::Status Evolve(Session& session, const SpecPtr& spec, const DecodeCounts& counts) {
  if (counts.undeclared_fields.empty()) return absl::OkStatus();
  RunContext& context = session.context;
  const Promotions first = PromotionsOf(*spec, counts);
  if (first.columns.empty()) {
    if (!first.left_out) return absl::OkStatus();
    context.log().Warn(
        "records.evolve adds no more columns, so new fields stay in _rest. `partingest drift` "
        "shows them");
    return absl::OkStatus();
  }
  const std::scoped_lock lock(session.evolving);
  // The table gets its columns first, so that no note names one that it refuses.
  PARTINGEST_RETURN_IF_ERROR(
      AddRule(context, session.sink, [&](const PipelineSpec& now) -> absl::StatusOr<std::string> {
        if (&now != spec.get()) return "";
        std::vector<Column> columns = first.columns;
        if (const absl::Status all = OpenWith(session, now, columns);
            !absl::IsFailedPrecondition(all)) {
          PARTINGEST_RETURN_IF_ERROR(all);
        } else {
          for (Column& column : columns)
            PARTINGEST_RETURN_IF_ERROR(OpenAsItFits(session, now, column));
        }
        for (const Column& column : columns) {
          context.log().Write(LogEvent::kInfo, "column_added",
                              {{"column", column.name}, {"type", ToString(column.type)}});
        }
        return ColumnsNoteText(context.options().name, columns);
      }));
  return RulesChanged();
}

}  // namespace partingest
