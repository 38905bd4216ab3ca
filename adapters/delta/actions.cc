#include "actions.h"

#include <algorithm>
#include <utility>

#include "base/percent_decode.h"
#include "base/time_text.h"
#include "fmt/format.h"

namespace partingest::delta {
namespace {

// Spark keeps 32 characters of a greatest value, and how engines round it up varies.
constexpr size_t kTrustedBoundBytes = 31;

Json PartitionValues(Day day) {
  Json values;
  values["dt"] = day == kNoDay ? Json() : Json(DayText(day));
  return values;
}

}  // namespace

const Json& Member(const Json& object, std::string_view name) {
  static const Json kAbsent;
  const auto found = object.find(name);
  return found == object.end() ? kAbsent : *found;
}

std::string TextIn(const Json& object, std::string_view name) {
  const Json& member = Member(object, name);
  return member.is_string() ? member.get<std::string>() : "";
}

int64_t IntegerIn(const Json& object, std::string_view name, int64_t otherwise) {
  const Json& member = Member(object, name);
  return member.is_number_integer() ? member.get<int64_t>() : otherwise;
}

std::string Dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json NewAction(const char* kind, Json body) {
  Json action;
  action[kind] = std::move(body);
  return action;
}

Json TxnAction(const std::string& app_id, int64_t version, absl::Time now) {
  Json txn;
  txn["appId"] = app_id;
  txn["version"] = version;
  txn["lastUpdated"] = absl::ToUnixMillis(now);
  return NewAction("txn", std::move(txn));
}

std::string DayText(Day day) {
  internal::TimeText text;
  return std::string(internal::FormatDate(day, text));
}

absl::StatusOr<DataFile> DataFile::FromJson(const Json& add) {
  DataFile file{.path = TextIn(add, "path"),
                .size = IntegerIn(add, "size"),
                .modified_millis = IntegerIn(add, "modificationTime"),
                .stats = TextIn(add, "stats"),
                .tags = Member(add, "tags")};
  if (file.path.empty()) return absl::DataLossError("the log adds a file that has no path");
  file.key = internal::PercentDecode(file.path);
  const std::string day = TextIn(Member(add, "partitionValues"), "dt");
  if (day.empty() || day == "__HIVE_DEFAULT_PARTITION__") return file;
  file.day = internal::DayOfLabel(day);
  if (file.day != kNoDay) return file;
  return absl::DataLossError(fmt::format(R"(the log gives {} the day "{}")", file.path, day));
}

Json DataFile::AddAction(bool changes_data) const {
  Json add;
  add["path"] = path;
  add["partitionValues"] = PartitionValues(day);
  add["size"] = size;
  add["modificationTime"] = modified_millis;
  add["dataChange"] = changes_data;
  if (!stats.empty()) add["stats"] = stats;
  if (tags.is_object()) add["tags"] = tags;
  return NewAction("add", std::move(add));
}

Json DataFile::RemoveAction(bool changes_data, absl::Time now) const {
  Json remove;
  remove["path"] = path;
  remove["deletionTimestamp"] = absl::ToUnixMillis(now);
  remove["dataChange"] = changes_data;
  remove["extendedFileMetadata"] = true;
  remove["partitionValues"] = PartitionValues(day);
  remove["size"] = size;
  return NewAction("remove", std::move(remove));
}

TextRange DataFile::RangeOf(std::string_view column) const {
  const Json parsed = Json::parse(stats, nullptr, /*allow_exceptions=*/false);
  TextRange range{TextIn(Member(parsed, "minValues"), column),
                  TextIn(Member(parsed, "maxValues"), column)};
  if (range.last.empty() || !Member(tags, kPartitionsTag).is_string()) {
    range.last = range.last.substr(0, kTrustedBoundBytes) + '\xff';
  }
  return range;
}

TextRange DataFile::Partitions() const {
  const std::string tag = TextIn(tags, kPartitionsTag);
  if (std::ranges::count(tag, '/') != 1) return RangeOf("_partition");
  const size_t slash = tag.find('/');
  return {tag.substr(0, slash), tag.substr(slash + 1)};
}

std::optional<int64_t> DataFile::Rows() const {
  const int64_t rows = IntegerIn(Json::parse(stats, nullptr, false), "numRecords", -1);
  return rows < 0 ? std::nullopt : std::optional(rows);
}

bool FileFilter::AdmitsDays(Day first, Day last) const {
  if (!days) return true;
  const auto next = days->lower_bound(first);
  return next != days->end() && *next <= last;
}

bool FileFilter::Admits(const DataFile& file) const {
  return AdmitsDays(file.day, file.day) && (!partitions || partitions->Overlaps(file.Partitions()));
}

}  // namespace partingest::delta
