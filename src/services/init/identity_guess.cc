#include "services/init/identity_guess.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "base/text.h"
#include "fmt/format.h"
#include "format/typing/json_parser.h"
#include "format/typing/numbers.h"
#include "format/typing/time_parser.h"
#include "services/init/column_guess.h"

namespace partingest {
namespace {

// Names by likelihood, as JoinedWordsOf spells them. Other names rank from kOtherName on.
constexpr std::string_view kIdNames =
    "eventid sgeventid eventuuid uuid insertid id messageid rayid recordid guid metadataeventid "
    "metadataid metaid";
constexpr std::string_view kTimeNames =
    "eventtime eventtimestamp eventts occurredat timestamp ts time datetime edgestarttimestamp "
    "sentat createdat start starttime";
constexpr size_t kOtherName = 100;

// Fields with their ranks, lowest first and then in their own order.
using RankedFields = std::multimap<size_t, const SampledField*>;

std::optional<size_t> IdRank(const SampledField& field) {
  const std::string name = JoinedWordsOf(field.path);
  // A number may count one device's events, as Amplitude's does, so a UUID beside it is safer.
  if (name == "eventid" && !field.values.empty() && field.values[0].kind == Cell::kNumber) {
    return PlaceIn(kIdNames, "insertid");
  }
  if (const auto place = PlaceIn(kIdNames, name)) {
    // {"message": {"id": ...}} is shared by all the events of that message.
    return field.top_level || !field.path.starts_with("message") ? place : std::nullopt;
  }
  const std::vector<std::string> words = WordsOf(field.path);
  if (!field.top_level || words.empty() || !IsIn("id uuid guid", words.back())) return std::nullopt;
  // These name something that many events share, however unique they are in a small sample.
  constexpr std::string_view kShared =
      "user customer account session device anonymous distinct visitor client campaign canvas "
      "project app tenant org organization group parent trace interface instance product external";
  if (HasWordIn(kShared, field.path)) return std::nullopt;
  return kOtherName;
}

// What keeps a field from being the id, if anything.
std::string_view IdFlaw(const SampledField& field, const RecordSample& sample) {
  constexpr size_t kLongestId = 1024;
  if (field.values.size() < sample.records()) return "is null or missing in some records";
  std::map<std::string_view, size_t> contents;
  for (const SampledValue& value : field.values) {
    if (value.kind == Cell::kNested || value.kind == Cell::kBool) return "is not text or a number";
    if (TrimSpace(value.text).empty()) return "is empty in some records";
    if (value.text.size() > kLongestId) return "is too long in some records";
    const size_t content = sample.content_hashes[value.record];
    if (contents.emplace(value.text, content).first->second != content) {
      return "repeats with different content (if those are updates, set it with records.order_by; "
             "if it is unique within a folder, add that folder's column to it)";
    }
  }
  return "";
}

// Numbers are times only under a time's name, and between the years 2000 and 2100.
bool HoldsEpochs(const SampledField& field) {
  if (!HasWordIn("time timestamp ts at epoch date start created", field.path)) return false;
  const TimeParser parser(absl::UTCTimeZone(), "");
  return std::ranges::all_of(field.values, [&](const SampledValue& value) {
    const int64_t seconds =
        parser.Timestamp(value.text, value.kind == Cell::kNumber).value_or(0) / 1'000'000;
    return ParseScaled(value.text, 0) && seconds >= 946'684'800 && seconds < 4'102'444'800;
  });
}

std::optional<size_t> TimeRank(const SampledField& field, std::span<const Column> columns) {
  if (HasWordIn("birth birthday birthdate dob expires expiry expiration due", field.path)) {
    return std::nullopt;
  }
  const TypeGuess guess = GuessType(field, {});
  const bool is_date = guess.type.kind == ColumnType::kDate;
  if (!is_date && guess.type.kind != ColumnType::kTimestamp && !HoldsEpochs(field)) {
    return std::nullopt;
  }
  // `time` learns its format from the column that reads the same field.
  if (!guess.format.empty() &&
      std::ranges::find(columns, field.path, &Column::from) == columns.end()) {
    return std::nullopt;
  }
  if (const auto place = PlaceIn(kTimeNames, JoinedWordsOf(field.path))) return place;
  const bool about_handling =
      HasWordIn("updated modified received processed upload ingested loaded arrival", field.path);
  return kOtherName + (about_handling ? 1 : 0) + (is_date ? 2 : 0) + (field.top_level ? 0 : 4);
}

bool DependsOnZone(const SampledField& field) {
  const SampledValue& value = field.values.front();
  const std::string format = GuessType(field, {}).format;
  const bool is_number = value.kind == Cell::kNumber;
  return TimeParser(absl::UTCTimeZone(), format).Timestamp(TrimSpace(value.text), is_number) !=
         TimeParser(absl::FixedTimeZone(3600), format).Timestamp(TrimSpace(value.text), is_number);
}

}  // namespace

std::string GuessId(const RecordSample& sample, Doubts& doubts) {
  // Fewer distinct records than this say little about a name that is not a usual one.
  constexpr size_t kConvincing = 20;
  const size_t distinct =
      std::set(sample.content_hashes.begin(), sample.content_hashes.end()).size();
  RankedFields candidates;
  for (const SampledField& field : sample.fields) {
    const std::optional<size_t> rank = IdRank(field);
    if (rank && IsStorableText(field.path)) candidates.emplace(*rank, &field);
  }
  std::string passed_over;
  for (const auto& [rank, field] : candidates) {
    std::string_view flaw = IdFlaw(*field, sample);
    if (flaw.empty() && rank >= kOtherName && distinct < kConvincing) {
      flaw = "is unique, but in too few records to tell";
    }
    if (flaw.empty()) {
      // Some producers give each event a message id, and others each email.
      const bool may_be_shared = rank >= kOtherName || HasWordIn("message", field->path);
      if (may_be_shared || distinct < kConvincing || !passed_over.empty()) {
        doubts.push_back(
            fmt::format("records.id: \"{}\" is unique in the {} distinct records sampled. Make "
                        "sure that no two "
                        "events share it, or only one of them is kept.{}",
                        field->path, distinct, passed_over));
      }
      return field->path;
    }
    if (passed_over.empty()) passed_over = fmt::format(" \"{}\" {}.", field->path, flaw);
  }
  doubts.push_back(fmt::format(
      "records.id: no field is safe as an id, so every record is kept, repeats included.{}",
      passed_over));
  return "";
}

std::string GuessTime(const RecordSample& sample, std::span<const Column> columns, Doubts& doubts) {
  RankedFields candidates;
  for (const SampledField& field : sample.fields) {
    const bool everywhere =
        field.values.size() == sample.records() &&
        std::ranges::none_of(field.values, [](const auto& v) { return TrimSpace(v.text).empty(); });
    if (!everywhere || !IsStorableText(field.path)) continue;
    if (const auto rank = TimeRank(field, columns)) candidates.emplace(*rank, &field);
  }
  if (candidates.empty()) {
    doubts.emplace_back("records.time: no field holds a time in every record, so _time is null.");
    return "";
  }
  const SampledField& best = *candidates.begin()->second;
  candidates.erase(candidates.begin());
  std::vector<std::string> others;
  for (const auto& [rank, field] : candidates) others.push_back(field->path);
  if (!others.empty()) {
    doubts.push_back(
        fmt::format("records.time: \"{}\" was chosen over {}.", best.path, QuotedList(others)));
  }
  if (DependsOnZone(best)) {
    doubts.push_back(fmt::format(
        "source.timezone: \"{}\" names no zone and is read as UTC. Set the zone if it is another.",
        best.path));
  }
  return best.path;
}

}  // namespace partingest
