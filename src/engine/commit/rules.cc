#include "engine/commit/rules.h"

#include <algorithm>

#include "absl/strings/cord.h"
#include "base/text.h"
#include "engine/commit/binding.h"
#include "fmt/format.h"
#include "model/shaping.h"
#include "state/table_notes.h"

namespace partingest {
namespace {

constexpr const char* kRulesChangedTag = "partingest/rules-changed";

bool HashesWithKey(const RecordOptions& records) {
  return std::ranges::count(records.columns, Column::kHmacSha256, &Column::hash) > 0;
}

absl::Status CheckRules(const PipelineSpec& spec) {
  const RecordOptions& records = spec.options.records;
  bool needs_key = HashesWithKey(records);
  for (const auto& entry : spec.rules.erased) {
    const std::string& name = entry.first;
    const bool declared =
        name == "_id" || std::ranges::any_of(records.columns, [&](const Column& column) {
          return EqualsFolded(column.name, name);
        });
    needs_key = needs_key || declared;
    if (declared || !entry.second.own) continue;
    return absl::FailedPreconditionError(fmt::format(
        R"(values of the column "{}" were erased from the table "{}", and their records would come )"
        "back without that column. Declare it again in records.columns",
        name, spec.table.name));
  }
  if (!needs_key || spec.rules.key_check.empty() || spec.rules.key_check == KeyCheck(records)) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(fmt::format(
      R"(records.hash_key is not the key that the table "{}" has its hashes and erasures under. )"
      "Set that key; or {} {}. Erasures do not carry over to a new table",
      spec.table.name, kNewTableAdvice, kResetAdvice));
}

absl::Status AddNoteToLedger(const LedgerView& view, int64_t number, const std::string& text) {
  PARTINGEST_ASSIGN_OR_RETURN(Note note, view.ReadNote<RulesNote>());
  if (std::ssize(note.document.notes) != number) return absl::AbortedError("there is a newer note");
  note.document.notes.push_back(text);
  PARTINGEST_ASSIGN_OR_RETURN(const bool written, view.WriteNote(note));
  return written ? absl::OkStatus() : absl::AbortedError("the notes have changed");
}

}  // namespace

absl::Status ReadRules(const RunContext& context, const SinkCalls& sink) {
  const SpecPtr before = context.ruled_spec();
  RulesReader reader(before->rules, context.options().name);
  const absl::Status read =
      sink.ReadNotes(before->rules.notes, [&](std::string_view note) { return reader.Add(note); });
  if (!absl::IsUnimplemented(read)) {
    PARTINGEST_RETURN_IF_ERROR(read);
  } else {
    PARTINGEST_ASSIGN_OR_RETURN(const Note kept, context.view().ReadNote<RulesNote>());
    for (int64_t i = before->rules.notes; i < std::ssize(kept.document.notes); ++i) {
      PARTINGEST_RETURN_IF_ERROR(reader.Add(kept.document.notes[i]));
    }
  }
  TableRules rules = std::move(reader).Finish();
  if (rules.notes == before->rules.notes) return absl::OkStatus();
  SpecPtr spec = context.spec().Under(std::move(rules));
  PARTINGEST_RETURN_IF_ERROR(CheckRules(*spec));
  context.SetRuledSpec(std::move(spec));
  return absl::OkStatus();
}

absl::Status AddRule(const RunContext& context, const SinkCalls& sink,
                     absl::FunctionRef<absl::StatusOr<std::string>(const PipelineSpec&)> text_for) {
  for (bool added = false; !added;) {
    PARTINGEST_RETURN_IF_ERROR(context.control().CheckStop());
    const SpecPtr spec = context.ruled_spec();
    PARTINGEST_ASSIGN_OR_RETURN(const std::string text, text_for(*spec));
    if (text.empty()) break;
    absl::Status status = sink.AddNote(spec->rules.notes, text);
    if (absl::IsUnimplemented(status))
      status = AddNoteToLedger(context.view(), spec->rules.notes, text);
    if (!absl::IsAborted(status)) PARTINGEST_RETURN_IF_ERROR(status);
    added = status.ok();
    PARTINGEST_RETURN_IF_ERROR(ReadRules(context, sink));
    if (context.ruled_spec() == spec) {
      return absl::UnavailableError(
          "the table's notes cannot be added to; was it replaced or reset?");
    }
  }
  return absl::OkStatus();
}

absl::Status BindRules(const RunContext& context, const SinkCalls& sink, bool uses_key) {
  PARTINGEST_RETURN_IF_ERROR(ReadRules(context, sink));
  const RecordOptions& records = context.options().records;
  if (uses_key || HashesWithKey(records)) {
    PARTINGEST_RETURN_IF_ERROR(
        AddRule(context, sink, [&](const PipelineSpec& spec) -> absl::StatusOr<std::string> {
          if (spec.rules.key_check.empty()) return KeyNoteText(KeyCheck(records));
          if (spec.rules.key_check == KeyCheck(records)) return "";
          return absl::FailedPreconditionError(
              "records.hash_key is not the key that the table has");
        }));
  }
  const SpecPtr spec = context.ruled_spec();
  return spec->rules.evolved_in_use > 0 ? sink.Open(/*create=*/false).status() : absl::OkStatus();
}

absl::Status RulesChanged() {
  absl::Status status = absl::UnavailableError("the table's notes have changed");
  status.SetPayload(kRulesChangedTag, absl::Cord());
  return status;
}

bool IsRulesChanged(const absl::Status& status) {
  return status.GetPayload(kRulesChangedTag).has_value();
}

}  // namespace partingest
