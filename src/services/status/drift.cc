#include "partingest/drift.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <span>
#include <utility>

#include "absl/strings/str_replace.h"
#include "absl/time/civil_time.h"
#include "base/json_output.h"
#include "base/status.h"
#include "base/text.h"
#include "model/column_namer.h"
#include "model/field_kinds.h"
#include "model/shaping.h"
#include "state/ledger_view.h"

namespace partingest {
namespace {

// Fewer days than this do not show that a field comes every day.
constexpr int kSteadyDays = 2;
constexpr int kDaysToBeGone = 30;

std::string DateOfDay(int32_t day) {
  return absl::FormatCivilTime(absl::CivilDay(1970, 1, 1) + day);
}

std::vector<std::pair<int32_t, std::string>> KindsByAge(const SeenField& field) {
  std::vector<std::pair<int32_t, std::string>> kinds;
  kinds.reserve(field.kinds.size());
  for (const auto& [kind, day] : field.kinds) kinds.emplace_back(day, kind);
  std::ranges::sort(kinds);
  return kinds;
}

unsigned KindBits(const SeenField& field) {
  unsigned bits = 0;
  for (size_t bit = 0; bit < kFieldKindNames.size(); ++bit) {
    if (field.kinds.contains(std::string(kFieldKindNames[bit]))) bits |= 1U << bit;
  }
  return bits;
}

// A header matches whatever its case and spacing.
bool IsSameField(std::string_view a, std::string_view b) {
  return a == b || FoldName(a) == FoldName(b);
}

class DriftJudge {
 public:
  DriftJudge(const RecordOptions& records, const SeenField& any)
      : records_(records),
        any_(any),
        first_day_(KindsByAge(any).front().first),
        mentioned_(HiddenPaths(records)) {
    mentioned_.insert(mentioned_.end(), records.id.begin(), records.id.end());
    mentioned_.push_back(records.time);
    for (const Column& column : records.columns) mentioned_.push_back(column.from);
  }

  std::optional<int32_t> NewOn(const SeenField& field) const {
    if (field.kinds.empty()) return std::nullopt;
    const int32_t first = KindsByAge(field).front().first;
    const std::string path = absl::StrReplaceAll(field.path, {{"[]", ""}});
    const bool known = std::ranges::any_of(mentioned_, [&](const std::string& one) {
      return IsSameField(one, path) || IsAtOrBelow(one, path);
    });
    return first > first_day_ && !known ? std::optional(first) : std::nullopt;
  }

  std::optional<int32_t> GoneAfter(const SeenField& field) const {
    const int32_t absent = any_.last - field.last;
    if (absent <= 0) return std::nullopt;
    if (absent >= kDaysToBeGone) return field.last;
    // The days with any record, from the field's last back to its first.
    const int span = std::bit_width(field.days);
    const uint64_t mask = span == 64 ? ~uint64_t{0} : (uint64_t{1} << span) - 1;
    const uint64_t with_records = (any_.days >> absent) & mask;
    const bool steady = (with_records & ~field.days) == 0 &&
                        (std::popcount(field.days) >= kSteadyDays || field.last == first_day_);
    return steady ? std::optional(field.last) : std::nullopt;
  }

  std::optional<int32_t> RetypedOn(const SeenField& field) const {
    bool declared = false;
    for (const Column& column : records_.columns) {
      if (!IsSameField(column.from, field.path)) continue;
      declared = true;
      const auto misfit = field.misfits.find(ToString(column.type));
      if (misfit != field.misfits.end()) return misfit->second;
    }
    if (declared) return std::nullopt;
    const auto kinds = KindsByAge(field);
    for (const auto& [day, kind] : kinds) {
      // A whole number among fractions is no news.
      const bool fits =
          kind == "integer" && field.kinds.contains("fraction") && field.kinds.at("fraction") < day;
      if (day > kinds.front().first && !fits) return day;
    }
    return std::nullopt;
  }

 private:
  const RecordOptions& records_;
  const SeenField& any_;
  const int32_t first_day_;
  std::vector<std::string> mentioned_;
};

// An object's members get the columns, unless they are data.
bool CanHaveColumn(const SeenField& field, std::span<const SeenField> all,
                   const RecordOptions& records) {
  const bool hidden = std::ranges::any_of(
      HiddenPaths(records), [&](const std::string& path) { return IsAtOrBelow(field.path, path); });
  if (hidden || field.path.find_first_of("[*") != std::string::npos) return false;
  const std::string below = field.path + ".";
  return KindBits(field) != kObjectField || std::ranges::none_of(all, [&](const SeenField& other) {
           return other.path.starts_with(below) && other.path[below.size()] != '*';
         });
}

}  // namespace

std::string_view ToString(FieldDrift::Change change) {
  if (change == FieldDrift::kNew) return "new";
  return change == FieldDrift::kGone ? "gone" : "retyped";
}

absl::StatusOr<Drift> ReadDrift(const PipelineOptions& options, Ledger& ledger) {
  PARTINGEST_ASSIGN_OR_RETURN(const PipelineOptions resolved, ResolveOptions(options));
  PARTINGEST_ASSIGN_OR_RETURN(const Note note,
                              LedgerView(ledger, resolved.name).ReadNote<FieldsNote>());
  const std::span<const SeenField> seen = note.document.fields;
  Drift drift;
  if (seen.empty() || !seen.front().path.empty() || seen.front().kinds.empty()) return drift;
  const DriftJudge judge(resolved.records, seen.front());
  ColumnNamer namer(resolved.records.columns);
  for (const SeenField& field : seen.subspan(1)) {
    const auto add = [&](FieldDrift::Change change, std::optional<int32_t> day) {
      if (!day) return false;
      FieldDrift& added =
          drift.fields.emplace_back(FieldDrift{field.path, change, DateOfDay(*day)});
      for (auto& [first, kind] : KindsByAge(field)) added.kinds.push_back(std::move(kind));
      return true;
    };
    const bool gone = add(FieldDrift::kGone, judge.GoneAfter(field));
    if (!gone && add(FieldDrift::kNew, judge.NewOn(field)) &&
        CanHaveColumn(field, seen, resolved.records)) {
      drift.columns.push_back({namer.Name(field.path), TypeForKinds(KindBits(field)), field.path});
    }
    add(FieldDrift::kRetyped, judge.RetypedOn(field));
  }
  return drift;
}

std::string ToJson(const Drift& drift) {
  JsonOutput fields = JsonOutput::array();
  for (const FieldDrift& field : drift.fields) {
    fields.push_back({{"field", field.field},
                      {"change", ToString(field.change)},
                      {"date", field.date},
                      {"kinds", field.kinds}});
  }
  JsonOutput columns = JsonOutput::array();
  for (const Column& column : drift.columns) {
    columns.push_back(
        {{"name", column.name}, {"type", ToString(column.type)}, {"from", column.from}});
  }
  return Dump({{"fields", fields}, {"columns", columns}});
}

}  // namespace partingest
