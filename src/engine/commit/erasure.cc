#include "engine/commit/erasure.h"

#include <algorithm>
#include <set>
#include <vector>

#include "absl/strings/ascii.h"
#include "base/nearest_name.h"
#include "base/text.h"
#include "engine/commit/partition_writer.h"
#include "engine/commit/rules.h"
#include "fmt/format.h"
#include "format/erased_rows.h"
#include "format/hashed_id.h"
#include "format/typing/json_parser.h"
#include "format/typing/numbers.h"
#include "state/table_notes.h"

namespace partingest {
namespace {

constexpr size_t kHashesInANote = 250'000;
constexpr std::string_view kScrubbedReason =
    "an erasure took out its text and reason; `partingest rejects --replay` gives the reason again";

absl::StatusOr<Column> ColumnToErase(const PipelineSpec& spec, std::string_view name) {
  if (name == "_id" && spec.table.has_id) return Column{.name = "_id"};
  std::vector<std::string_view> names;
  for (const Column& column : spec.table.columns) {
    names.emplace_back(column.name);
    if (!EqualsFolded(column.name, name)) continue;
    if (column.type.kind <= ColumnType::kDecimal) return column;
    return absl::InvalidArgumentError(
        fmt::format(R"(the column "{}" is a {}, and only text and numbers can be erased by)", name,
                    ToString(column.type)));
  }
  return absl::InvalidArgumentError(
      fmt::format(R"("{}" is not declared in records.columns{})", name, DidYouMean(name, names)));
}

// Nothing if the text is no value of the type. `scratch` may hold the result's text.
std::optional<Value> ValueToErase(std::string_view text, const ColumnType& type,
                                  std::string& scratch) {
  if (type.kind == ColumnType::kInt64) return ParseInt64(text);
  if (type.kind == ColumnType::kDouble) return ParseDouble(text);
  if (type.kind == ColumnType::kString)
    return IsStorableText(text) && !text.empty() ? std::optional(text) : std::nullopt;
  return ParseDecimal(text, type, scratch) ? std::optional<std::string_view>(scratch)
                                           : std::nullopt;
}

// In order, so that a note does not tell in which they were given.
absl::StatusOr<std::vector<ErasedHash>> HashesToErase(const Column& column,
                                                      const RecordOptions& records,
                                                      std::span<const std::string> values) {
  const TextHasher keyed(records.hash_key);
  TextHasher as_stored(column.hash == Column::kSha256 ? "" : records.hash_key);
  std::vector<ErasedHash> hashes;
  std::string scratch;
  for (size_t i = 0; i < values.size(); ++i) {
    const std::optional<Value> value = ValueToErase(values[i], column.type, scratch);
    if (!value) {
      return absl::InvalidArgumentError(fmt::format(
          R"(value {} is empty, not UTF-8, or no {} as the column "{}" has; nothing was erased)",
          i + 1, ToString(column.type), column.name));
    }
    hashes.push_back(HashToErase(keyed, *value, column.type));
    if (column.hash != Column::kPlain)
      hashes.push_back(HashToErase(keyed, as_stored.HexOf(values[i]), {}));
    if (const auto id = column.name == "_id" ? HashedId(records, values[i]) : std::nullopt) {
      hashes.push_back(HashToErase(keyed, *id, {}));
    }
  }
  std::ranges::sort(hashes);
  hashes.erase(std::ranges::unique(hashes).begin(), hashes.end());
  return hashes;
}

// Returns whether it changed anything. Rejects and reasons from before records.hash_key was set can
// quote any value.
absl::StatusOr<bool> Scrub(const RunContext& context, PartitionWriter& writer) {
  const LedgerView view = context.view();
  const std::string& label = writer.facts().record.label;
  std::set<std::string> with_text;
  PARTINGEST_RETURN_IF_ERROR(view.ForEachReject(label, [&](const Reject& reject) {
    if (!reject.raw.empty()) with_text.insert(reject.key);
    return absl::OkStatus();
  }));
  bool changed = false;
  PARTINGEST_RETURN_IF_ERROR(view.ForEachObject(label, ObjectQuery::kAll, [&](ObjectRecord record) {
    const bool may_quote = record.reason.find('"') != std::string::npos &&
                           record.state != ObjectState::kUnreadable &&
                           record.settings != context.spec().settings;
    if (!may_quote && !with_text.contains(record.key)) return absl::OkStatus();
    if (may_quote) record.reason = kScrubbedReason;
    changed = true;
    return writer.AddRevised(std::move(record));
  }));
  PARTINGEST_RETURN_IF_ERROR(view.ForEachReject(label, [&](const Reject& reject) {
    if (!with_text.contains(reject.key)) return absl::OkStatus();
    return writer.AddRevised(
        Reject{reject.key, reject.version, reject.row, std::string(kScrubbedReason)});
  }));
  return changed;
}

// With `waits`, it waits for partitions that others hold, and always purges the ledger.
absl::Status CatchUpWithErasures(Session& session, bool waits) {
  RunContext& context = session.context;
  const SpecPtr spec = context.ruled_spec();
  if (spec->rules.erasures.empty()) return absl::OkStatus();
  PARTINGEST_ASSIGN_OR_RETURN(const Note note, context.view().ReadNote<RulesNote>());
  if (note.document.applied > spec->rules.erasures.back().note && !waits) return absl::OkStatus();
  std::set<std::string> lost_rows;
  bool anywhere = false;
  for (const ErasedRows& rows : spec->rules.erasures) {
    if (rows.note < note.document.applied) continue;
    lost_rows.insert(rows.partitions.begin(), rows.partitions.end());
    anywhere = anywhere || rows.anywhere;
  }
  bool all = true;
  bool purges = waits;
  PARTINGEST_RETURN_IF_ERROR(
      context.view().ForEachPartition({}, [&](const PartitionFacts& facts) -> absl::Status {
        const PartitionSummary& summary = facts.summary;
        const bool revised =
            lost_rows.contains(facts.record.label) || (anywhere && summary.had_rows);
        const bool may_quote = summary.rejects + summary.failed + summary.dismissed > 0 ||
                               facts.record.pending_commit != 0;
        if (!revised && !may_quote) return absl::OkStatus();
        const auto writer = waits ? PartitionWriter::Await(session, facts.record.label)
                                  : PartitionWriter::Open(session, facts.record.label);
        all = all && writer.ok();
        if (!writer.ok())
          return absl::IsAborted(writer.status()) && !waits ? absl::OkStatus() : writer.status();
        PARTINGEST_ASSIGN_OR_RETURN(const bool scrubbed,
                                    may_quote ? Scrub(context, **writer) : false);
        purges = purges || scrubbed;
        return revised || scrubbed ? (*writer)->Revise((*writer)->facts().summary)
                                   : absl::OkStatus();
      }));
  if (purges) PARTINGEST_RETURN_IF_ERROR(context.ledger().PurgeReplaced());
  if (!all) return absl::OkStatus();
  return context.view().UpdateNote<RulesNote>(
      [&](RulesNote& rules) { rules.applied = std::max(rules.applied, spec->rules.notes); });
}

absl::Status NoteHashes(Session& session, const Column& column, std::vector<ErasedHash> hashes) {
  const std::string name = absl::AsciiStrToLower(column.name);
  const SpecPtr spec = session.context.ruled_spec();
  if (const auto known = spec->rules.erased.find(name); known != spec->rules.erased.end()) {
    std::erase_if(hashes, [&](const ErasedHash& hash) { return known->second.set->Holds(hash); });
  }
  // Even with none, a note says that an erasure has begun.
  std::span<const ErasedHash> rest = hashes;
  do {
    const std::span part = rest.first(std::min(rest.size(), kHashesInANote));
    rest = rest.subspan(part.size());
    PARTINGEST_RETURN_IF_ERROR(AddRule(session.context, session.sink, [&](const PipelineSpec& now) {
      return EraseNoteText(now.options.name, column, part);
    }));
  } while (!rest.empty());
  return absl::OkStatus();
}

absl::StatusOr<bool> HasLostErasures(const RunContext& context, const SinkCalls& sink) {
  PARTINGEST_ASSIGN_OR_RETURN(const Note note, context.view().ReadNote<RulesNote>());
  const auto behind = [&] {
    const SpecPtr spec = context.ruled_spec();
    return note.document.applied > (spec->rules.erasures.empty() ? 0 : spec->rules.notes);
  };
  // Another worker may have erased since the rules were read.
  if (behind()) PARTINGEST_RETURN_IF_ERROR(ReadRules(context, sink));
  return behind();
}

absl::Status AcceptLostErasures(const RunContext& context) {
  context.log().Warn(
      "the table was replaced or restored after an erasure; only the erasures that it has now, and "
      "those that you repeat, keep records out");
  return context.view().UpdateNote<RulesNote>([](RulesNote& rules) { rules.applied = 0; });
}

}  // namespace

absl::Status CheckErasuresRemain(const RunContext& context, const SinkCalls& sink) {
  PARTINGEST_ASSIGN_OR_RETURN(const bool lost, HasLostErasures(context, sink));
  if (!lost) return absl::OkStatus();
  if (context.run().force) return AcceptLostErasures(context);
  return absl::FailedPreconditionError(fmt::format(
      R"(the table "{}" was replaced or restored after an erasure, so the erased records would )"
      "come back. Repeat every `partingest erase` first; or, to load them, run once with --force",
      context.spec().table.name));
}

absl::StatusOr<EraseResult> EraseValues(Session& session, std::string_view name,
                                        std::span<const std::string> values) {
  RunContext& context = session.context;
  const RecordOptions& records = context.options().records;
  PARTINGEST_ASSIGN_OR_RETURN(const Column column, ColumnToErase(*context.ruled_spec(), name));
  if (values.empty()) return absl::InvalidArgumentError("there is no value to erase");
  if (records.hash_key.empty()) {
    return absl::InvalidArgumentError(
        R"(records.hash_key: an erasure needs a secret such as "${HASH_KEY}", since the table keeps )"
        "only keyed hashes of the values");
  }
  PARTINGEST_ASSIGN_OR_RETURN(std::vector<ErasedHash> hashes,
                              HashesToErase(column, records, values));
  // Before anything is promised: can this sink keep notes and remove rows?
  PARTINGEST_RETURN_IF_ERROR(session.sink.ReadNotes(
      context.ruled_spec()->rules.notes, [](std::string_view) { return absl::OkStatus(); }));
  PARTINGEST_ASSIGN_OR_RETURN(const bool lost, HasLostErasures(context, session.sink));
  PARTINGEST_RETURN_IF_ERROR(BindRules(context, session.sink, /*uses_key=*/true));
  const std::string lower = absl::AsciiStrToLower(column.name);
  const bool resumes = std::ranges::count(context.ruled_spec()->rules.erasing, lower) > 0;
  PARTINGEST_RETURN_IF_ERROR(NoteHashes(session, column, std::move(hashes)));
  if (lost) PARTINGEST_RETURN_IF_ERROR(AcceptLostErasures(context));

  const SpecPtr spec = context.ruled_spec();
  ErasedRowFinder finder(*spec, column);
  PartitionsBySource partitions;
  EraseResult result;
  PARTINGEST_ASSIGN_OR_RETURN(result.rows_erased,
                              session.sink.RemoveRows(finder.columns(), {}, [&](const Row& row) {
                                if (!finder.IsErased(row)) return false;
                                partitions[std::string(row.source)].emplace(row.partition);
                                return true;
                              }));
  PARTINGEST_RETURN_IF_ERROR(session.sink.PurgeRemoved());
  PARTINGEST_RETURN_IF_ERROR(AddRule(context, session.sink, [&](const PipelineSpec&) {
    return ErasedNoteText(column.name, partitions, resumes);
  }));
  PARTINGEST_RETURN_IF_ERROR(CatchUpWithErasures(session, /*waits=*/true));
  return result;
}

absl::Status FollowErasures(Session& session) {
  const SpecPtr spec = session.context.ruled_spec();
  for (const std::string& column : spec->rules.erasing) {
    session.context.log().Warn(fmt::format(
        R"(an erasure by the column "{}" has not finished, so rows may remain. If it is not still )"
        "running, repeat it",
        column));
  }
  return CatchUpWithErasures(session, /*waits=*/false);
}

}  // namespace partingest
