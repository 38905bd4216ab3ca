#include "data_file.h"

#include <algorithm>
#include <utility>
#include <variant>

#include "absl/strings/str_replace.h"
#include "base/percent_decode.h"
#include "base/time_text.h"
#include "fmt/format.h"
#include "partingest/sink_rules.h"

namespace partingest::delta {
namespace {

// "FIRST/LAST" of `_partition`. It also says that the file's greatest values are true bounds.
constexpr const char* kPartitionsTag = "partingest.partitions";
// Spark keeps 32 characters of a greatest value, and how engines round it up varies.
constexpr size_t kTrustedBoundBytes = 31;
constexpr size_t kTextInLog = 64;

// "2026-08-03".
std::string DayText(Day day) {
  internal::TimeText text;
  return std::string(internal::FormatDate(day, text));
}

Json PartitionValues(Day day) {
  Json values;
  values["dt"] = day == kNoDay ? Json() : Json(DayText(day));
  return values;
}

std::string IdentityOf(const std::string& key, const std::optional<DeletionVector>& vector) {
  return vector ? key + '\0' + vector->Id() : key;
}

// The log has milliseconds, so the greatest time is rounded up.
Json BoundInLog(const lake::Bounds::End& end, ColumnType::Kind kind, bool is_greatest) {
  if (kind == ColumnType::kDate) return DayText(static_cast<Day>(std::get<int64_t>(end)));
  if (kind != ColumnType::kTimestamp)
    return std::visit([](const auto& it) { return Json(it); }, end);
  internal::TimeText text;
  const int64_t micros = std::get<int64_t>(end) + (is_greatest ? 999 : 0);
  return std::string(internal::FormatTimestamp(micros, text).substr(0, 23)) + 'Z';
}

}  // namespace

std::string IdentityIn(const Json& body) {
  return IdentityOf(internal::PercentDecode(TextIn(body, "path")), DeletionVector::In(body));
}

absl::StatusOr<DataFile> DataFile::FromJson(const Json& add) {
  DataFile file;
  file.path = TextIn(add, "path");
  if (file.path.empty()) return absl::DataLossError("the log adds a file that has no path");
  file.key = internal::PercentDecode(file.path);
  file.size = IntegerIn(add, "size");
  file.modified_millis = IntegerIn(add, "modificationTime");
  file.stats = TextIn(add, "stats");
  file.tags = Member(add, "tags");
  file.vector = DeletionVector::In(add);
  const std::string day = TextIn(Member(add, "partitionValues"), "dt");
  if (day.empty() || day == "__HIVE_DEFAULT_PARTITION__") return file;
  file.day = internal::DayOfLabel(day);
  if (file.day != kNoDay) return file;
  return absl::DataLossError(fmt::format(R"(the log gives {} the day "{}")", file.path, day));
}

DataFile DataFile::New(const lake::WrittenFile& written, const TableSchema& schema,
                       absl::Time now) {
  DataFile file;
  file.day = written.day;
  file.size = written.size;
  file.modified_millis = absl::ToUnixMillis(now);
  file.key = file.path = fmt::format(
      "dt={}/part-{}.snappy.parquet",
      file.day == kNoDay ? "__HIVE_DEFAULT_PARTITION__" : DayText(file.day), RandomUuid());

  Json stats;
  stats["numRecords"] = written.rows;
  Json& lows = stats["minValues"] = Json::object();
  Json& highs = stats["maxValues"] = Json::object();
  bool complete = true;
  for (size_t i = 0; i < written.bounds.size(); ++i) {
    const bool locates = i == schema.own[lake::kKey] || i == schema.own[lake::kPartition] ||
                         i == schema.own[lake::kSource] || i == schema.own[lake::kId];
    if (!locates && !schema.indexed[i]) continue;
    const Column& column = schema.columns[i];
    const lake::Bounds& bounds = written.bounds[i];
    stats["nullCount"][column.name] = bounds.nulls();
    if (const auto ends = bounds.Ends(locates ? lake::Bounds::kLongestText : kTextInLog)) {
      lows[column.name] = BoundInLog(ends->first, column.type.kind, /*is_greatest=*/false);
      highs[column.name] = BoundInLog(ends->second, column.type.kind, /*is_greatest=*/true);
    } else if (schema.indexed[i] && bounds.nulls() < written.rows) {
      complete = false;
    }
  }
  // Where a file has bounds, delta-rs takes a missing one to mean that no row matches.
  file.stats = Dump(complete ? stats : Json::object({{"numRecords", written.rows}}));
  if (highs.contains("_partition")) {
    file.tags[kPartitionsTag] = TextIn(lows, "_partition") + '/' + TextIn(highs, "_partition");
  }
  return file;
}

// The statistics go on describing every row, and must say that they may now be too wide. They are
// edited as text, since parsing would round another engine's decimals.
DataFile DataFile::With(DeletionVector other, size_t rows) const {
  DataFile file = *this;
  file.vector = std::move(other);
  const auto parse = [&] { return Json::parse(file.stats, nullptr, /*allow_exceptions=*/false); };
  if (stats.starts_with('{') && !parse().contains("tightBounds")) {
    file.stats.insert(1, R"("tightBounds":false,)");
  } else {
    absl::StrReplaceAll({{R"("tightBounds":true)", R"("tightBounds":false)"}}, &file.stats);
  }
  if (Member(parse(), "tightBounds") != false || !file.Rows()) {
    file.stats = Dump(Json::object({{"numRecords", rows}, {"tightBounds", false}}));
  }
  return file;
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
  if (vector) add["deletionVector"] = vector->ToJson();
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
  if (vector) remove["deletionVector"] = vector->ToJson();
  return NewAction("remove", std::move(remove));
}

std::string DataFile::Identity() const { return IdentityOf(key, vector); }

TextRange DataFile::RangeOf(lake::Own column) const {
  if (column == lake::kPartition) {
    if (const std::string tag = TextIn(tags, kPartitionsTag); std::ranges::count(tag, '/') == 1) {
      return {tag.substr(0, tag.find('/')), tag.substr(tag.find('/') + 1)};
    }
  }
  const std::string_view name = kSystemColumns[column].name;
  const Json parsed = Json::parse(stats, nullptr, /*allow_exceptions=*/false);
  TextRange range{TextIn(Member(parsed, "minValues"), name),
                  TextIn(Member(parsed, "maxValues"), name)};
  if (range.last.empty() || !Member(tags, kPartitionsTag).is_string()) {
    range.last = range.last.substr(0, kTrustedBoundBytes) + '\xff';
  }
  return range;
}

std::optional<int64_t> DataFile::Rows() const {
  const int64_t rows = IntegerIn(Json::parse(stats, nullptr, false), "numRecords", -1);
  return rows < 0 ? std::nullopt : std::optional(rows);
}

absl::StatusOr<std::vector<bool>> DataFile::ReadMarks(ObjectStore& store, size_t rows) const {
  return vector.value().Read(store, key, rows);
}

}  // namespace partingest::delta
