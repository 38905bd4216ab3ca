#include "state/documents.h"

#include <concepts>
#include <utility>

#include "absl/strings/escaping.h"
#include "base/status.h"
#include "nlohmann/json.hpp"

namespace partingest {
namespace {

constexpr int kDocumentFormat = 1;

// Text that need not be UTF-8, such as a key.
struct AnyBytes {
  std::string& text;
};

template <typename Item>
concept Described = std::same_as<Item, ManifestMismatch> || std::same_as<Item, SweptStretch> ||
                    std::same_as<Item, SeenField>;

// Each document's stored names. `field(name, member)` reads or writes one.

void Describe(PartitionSummary& summary, auto field) {
  field("objects", summary.objects);
  field("bytes", summary.bytes);
  field("records", summary.records);
  field("rejects", summary.rejects);
  field("misplaced", summary.misplaced);
  field("failed", summary.failed);
  field("dismissed", summary.dismissed);
  field("late", summary.late);
  field("had_rows", summary.had_rows);
  field("listed_at", summary.listed_at);
  field("changed_at", summary.changed_at);
  field("scope", summary.scope);
  field("closed", summary.closed);
  field("had_closed", summary.had_closed);
  field("overdue", summary.overdue);
  field("markers", summary.markers);
  field("markers_seen_at", summary.markers_seen_at);
  field("built_set", summary.built_set);
  field("rows", summary.rows);
  field("had_completed", summary.had_completed);
  field("in_doubt", summary.in_doubt);
  field("refused_set", summary.refused_set);
  field("refusal", summary.refusal);
  field("manifest_inputs", summary.manifest.inputs);
  field("manifest_versions", summary.manifest.versions);
  field("manifest_seen_at", summary.manifest.seen_at);
  field("manifest_waiting", summary.manifest.waiting);
  field("manifest_overdue", summary.manifest.overdue);
  field("manifest_mismatches", summary.manifest.mismatches);
  field("manifest_more", summary.manifest.more);
  field("manifest_dismissed", summary.manifest.dismissed);
  field("manifest_verified_set", summary.manifest.verified_set);
  field("manifest_verified", summary.manifest.verified);
  field("backfill_round", summary.backfill.round);
  field("backfill_terms", summary.backfill.listing_terms);
  field("reprocessed", summary.backfill.reprocessed);
  field("reprocess_terms", summary.backfill.reprocess_terms);
  field("vanished", summary.vanished);
  field("min_objects", summary.min_objects);
  field("shortfall_dismissed", summary.shortfall_dismissed);
  field("unlisted", summary.unlisted);
  field("fault_since", summary.fault_since);
  field("retry_at", summary.retry_at);
}

void Describe(ManifestMismatch& mismatch, auto field) {
  field("key", AnyBytes{mismatch.key});
  field("reason", mismatch.reason);
  field("id", mismatch.id);
}

void Describe(BindingNote& note, auto field) {
  field("table", note.table);
  field("identity", note.identity);
  field("id", note.id);
  field("mode", note.mode);
  field("period", note.period);
  field("columns", note.columns);
  field("had_rows", note.had_rows);
}

void Describe(TermsNote& note, auto field) {
  field("keys", note.keys);
  field("merge", note.merge);
  field("merge_sampled", note.merge_sampled);
  field("table_ahead", note.table_ahead);
}

void Describe(FilledNote& note, auto field) { field("columns", note.columns); }

void Describe(SeenField& seen, auto field) {
  field("path", seen.path);
  field("kinds", seen.kinds);
  field("misfits", seen.misfits);
  field("last", seen.last);
  field("days", seen.days);
}

void Describe(FieldsNote& note, auto field) { field("fields", note.fields); }

void Describe(RulesNote& note, auto field) {
  field("applied", note.applied);
  field("notes", note.notes);
}

void Describe(ScheduleNote& note, auto field) {
  field("scope", note.scope);
  field("start", note.start);
  field("frontier", note.frontier);
  field("start_found", note.start_found);
  field("behind", note.behind);
  field("let_go", note.let_go);
}

void Describe(SweptStretch& stretch, auto field) {
  field("begin", stretch.begin);
  field("stamp", stretch.stamp);
  field("listed", stretch.listed);
}

void Describe(SweepNote& note, auto field) {
  field("scope", note.scope);
  field("stretches", note.stretches);
  field("end", note.end);
  field("stamp", note.stamp);
  field("gaps", note.gaps);
  field("page_size", note.page_size);
  field("pages_per_period", note.pages_per_period);
  field("steady_since", note.steady_since);
  for (const auto& [name, listing] : {std::pair{"steady_", &note.steady}, {"far_", &note.far}}) {
    const std::string own = name;
    field((own + "first").c_str(), listing->first);
    field((own + "last").c_str(), listing->last);
    field((own + "began").c_str(), listing->began);
    field((own + "prefix").c_str(), AnyBytes{listing->prefix});
    field((own + "after").c_str(), AnyBytes{listing->after});
    field((own + "page").c_str(), AnyBytes{listing->page});
  }
}

void Describe(BackfillNote& note, auto field) { field("round", note.round); }

// Leaves out what has its default. Times are microseconds since 1970.
struct FieldWriter {
  template <typename T>
  void operator()(const char* name, const T& member) const {
    if (member != T()) json[name] = member;
  }
  void operator()(const char* name, const std::optional<absl::Time>& time) const {
    if (time) json[name] = absl::ToUnixMicros(*time);
  }
  void operator()(const char* name, AnyBytes bytes) const {
    (*this)(name, absl::CHexEscape(bytes.text));
  }
  void operator()(const char* name, const absl::Time& time) const {
    json[name] = absl::ToUnixMicros(time);
  }
  template <Described Item>
  void operator()(const char* name, std::vector<Item>& list) const {
    for (Item& item : list) Describe(item, FieldWriter{json[name].emplace_back()});
  }

  nlohmann::json& json;
};

struct FieldReader {
  template <typename T>
  void operator()(const char* name, T& member) const {
    if (json.contains(name)) json[name].get_to(member);
  }
  void operator()(const char* name, std::optional<absl::Time>& time) const {
    if (json.contains(name)) time = absl::FromUnixMicros(json[name].get<int64_t>());
  }
  void operator()(const char* name, AnyBytes bytes) const {
    if (!absl::CUnescape(json.value(name, ""), &bytes.text)) bytes.text.clear();
  }
  void operator()(const char* name, absl::Time& time) const {
    time = absl::FromUnixMicros(json.value(name, int64_t{0}));
  }
  template <Described Item>
  void operator()(const char* name, std::vector<Item>& list) const {
    if (!json.contains(name)) return;
    for (const nlohmann::json& item : json[name]) Describe(list.emplace_back(), FieldReader{item});
  }

  const nlohmann::json& json;
};

}  // namespace

bool ManifestState::Dismiss(std::string_view key) {
  for (const ManifestMismatch& mismatch : mismatches) {
    if (mismatch.key == key) dismissed.push_back(mismatch.id);
  }
  if (std::erase_if(mismatches, [&](const auto& mismatch) { return mismatch.key == key; }) == 0) {
    return false;
  }
  // Those that were only counted can now be named.
  if (more > 0) inputs = 0;
  return true;
}

bool ManifestState::DismissAll() {
  if (mismatches.empty()) return false;
  for (const ManifestMismatch& mismatch : mismatches) dismissed.push_back(mismatch.id);
  mismatches.clear();
  more = 0;
  return true;
}

void PartitionSummary::Count(const ObjectRecord& record, int64_t sign) {
  if (record.state != ObjectState::kLoaded) {
    (IsFailure(record.state) ? failed : dismissed) += sign;
    return;
  }
  objects += sign;
  bytes += sign * record.size;
  records += sign * record.records;
  rejects += sign * record.rejects;
  misplaced += sign * record.misplaced;
  had_rows = had_rows || record.records > record.rejects;
}

PartitionState PartitionSummary::state() const {
  if (failed > 0 || !refusal.empty() || !manifest.mismatches.empty() || falls_short()) {
    return PartitionState::kFailed;
  }
  if (!closed) return PartitionState::kOpen;
  return objects + dismissed > 0 ? PartitionState::kComplete : PartitionState::kEmpty;
}

template <typename Document>
std::string Encode(const Document& document) {
  nlohmann::json json = {{"format", kDocumentFormat}};
  Document copy = document;
  Describe(copy, FieldWriter{json});
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

template <typename Document>
absl::Status Decode(std::string_view text, Document& document) {
  document = {};
  if (text.empty()) return absl::OkStatus();
  try {
    const nlohmann::json json = nlohmann::json::parse(text);
    if (const int format = json.at("format"); format > kDocumentFormat) {
      return absl::FailedPreconditionError(
          "the ledger holds an entry in format " + std::to_string(format) +
          ", which is newer than this release reads: upgrade partingest");
    }
    Describe(document, FieldReader{json});
  } catch (const nlohmann::json::exception& error) {
    return absl::DataLossError(std::string("the ledger holds a damaged entry: ") + error.what());
  }
  return absl::OkStatus();
}

template std::string Encode(const PartitionSummary&);
template std::string Encode(const BindingNote&);
template std::string Encode(const TermsNote&);
template std::string Encode(const FilledNote&);
template std::string Encode(const FieldsNote&);
template std::string Encode(const RulesNote&);
template std::string Encode(const ScheduleNote&);
template std::string Encode(const SweepNote&);
template std::string Encode(const BackfillNote&);
template absl::Status Decode(std::string_view, PartitionSummary&);
template absl::Status Decode(std::string_view, BindingNote&);
template absl::Status Decode(std::string_view, TermsNote&);
template absl::Status Decode(std::string_view, FilledNote&);
template absl::Status Decode(std::string_view, FieldsNote&);
template absl::Status Decode(std::string_view, RulesNote&);
template absl::Status Decode(std::string_view, ScheduleNote&);
template absl::Status Decode(std::string_view, SweepNote&);
template absl::Status Decode(std::string_view, BackfillNote&);

}  // namespace partingest
