#include "manifest.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "avro/byte_reader.h"
#include "avro/fields_by_id.h"
#include "avro/writer.h"
#include "base/status.h"
#include "fmt/format.h"
#include "lake/bounds.h"

namespace partingest::iceberg {

namespace {

using avro::AppendBytes;
using avro::AppendLong;

Json Field(const char* name, int id, Json type) {
  return {{"name", name}, {"field-id", id}, {"type", std::move(type)}};
}

Json Optional(const std::string& name, int64_t id, Json type) {
  return {{"name", name},
          {"field-id", id},
          {"type", Json::array({"null", std::move(type)})},
          {"default", nullptr}};
}

Json Record(const std::string& name, std::initializer_list<Json> fields) {
  return {{"type", "record"}, {"name", name}, {"fields", Json::array_t(fields)}};
}

// Its keys have the id `key`, and its values the next.
Json MapField(const char* name, int id, int key, const char* type) {
  const Json pair = Record("k" + std::to_string(key) + "_v" + std::to_string(key + 1),
                           {Field("key", key, "int"), Field("value", key + 1, type)});
  return Optional(name, id, {{"type", "array"}, {"logicalType", "map"}, {"items", pair}});
}

const Json& DayField(const TableSchema& schema) { return schema.spec["fields"][0]; }

Json EntrySchema(const TableSchema& schema) {
  const Json day = Optional("dt", IntegerIn(DayField(schema), "field-id"),
                            {{"type", "int"}, {"logicalType", "date"}});
  const Json file = Record(
      "r2",
      {Field("content", 134, "int"), Field("file_path", 100, "string"),
       Field("file_format", 101, "string"), Field("partition", 102, Record("r102", {day})),
       Field("record_count", 103, "long"), Field("file_size_in_bytes", 104, "long"),
       MapField("value_counts", 109, 119, "long"), MapField("null_value_counts", 110, 121, "long"),
       MapField("nan_value_counts", 137, 138, "long"), MapField("lower_bounds", 125, 126, "bytes"),
       MapField("upper_bounds", 128, 129, "bytes"),
       Optional("referenced_data_file", 143, "string")});
  return Record("manifest_entry",
                {Field("status", 0, "int"), Optional("snapshot_id", 1, "long"),
                 Optional("sequence_number", 3, "long"),
                 Optional("file_sequence_number", 4, "long"), Field("data_file", 2, file)});
}

Json ListSchema() {
  const Json summary = Record(
      "r508", {Field("contains_null", 509, "boolean"), Optional("contains_nan", 518, "boolean"),
               Optional("lower_bound", 510, "bytes"), Optional("upper_bound", 511, "bytes")});
  return Record(
      "manifest_file",
      {Field("manifest_path", 500, "string"), Field("manifest_length", 501, "long"),
       Field("partition_spec_id", 502, "int"), Field("content", 517, "int"),
       Field("sequence_number", 515, "long"), Field("min_sequence_number", 516, "long"),
       Field("added_snapshot_id", 503, "long"), Field("added_files_count", 504, "int"),
       Field("existing_files_count", 505, "int"), Field("deleted_files_count", 506, "int"),
       Field("added_rows_count", 512, "long"), Field("existing_rows_count", 513, "long"),
       Field("deleted_rows_count", 514, "long"),
       Optional("partitions", 507, {{"type", "array"}, {"element-id", 508}, {"items", summary}})});
}

void AppendValue(int64_t value, std::string& out) { AppendLong(value, out); }
void AppendValue(const std::string& value, std::string& out) { AppendBytes(value, out); }

template <typename T>
void AppendOptional(bool present, const T& value, std::string& out) {
  AppendLong(present ? 1 : 0, out);
  if (present) AppendValue(value, out);
}

template <typename T>
void AppendMetrics(const Entry::Metrics<T>& metrics, std::string& out) {
  AppendOptional(!metrics.empty(), std::ssize(metrics), out);
  for (const auto& [id, value] : metrics) {
    AppendLong(id, out);
    AppendValue(value, out);
  }
  if (!metrics.empty()) AppendLong(0, out);
}

void AppendEntry(const Entry& entry, std::string& out) {
  AppendLong(entry.status, out);
  AppendOptional(true, entry.snapshot, out);
  AppendOptional(entry.status != Entry::kAdded, entry.sequence, out);
  AppendOptional(entry.status != Entry::kAdded, entry.file_sequence, out);
  AppendLong(entry.content, out);
  AppendBytes(entry.path, out);
  AppendBytes(entry.format, out);
  AppendOptional(entry.day != kNoDay, int64_t{entry.day}, out);
  AppendLong(entry.rows, out);
  AppendLong(entry.size, out);
  for (const auto* counts : {&entry.values, &entry.nulls, &entry.nans}) AppendMetrics(*counts, out);
  AppendMetrics(entry.lower, out);
  AppendMetrics(entry.upper, out);
  AppendOptional(!entry.referenced.empty(), entry.referenced, out);
}

void AppendManifestFile(const ManifestFile& file, std::string& out) {
  AppendBytes(file.path, out);
  for (const int64_t number : {file.size, file.spec, int64_t{file.holds_deletes}, file.sequence,
                               file.least_sequence, file.snapshot}) {
    AppendLong(number, out);
  }
  for (const ManifestFile::Counts& counts : {file.files, file.rows}) {
    for (const Entry::Status status : {Entry::kAdded, Entry::kExisting, Entry::kDeleted})
      AppendLong(counts[status], out);
  }
  AppendOptional(file.has_no_day.has_value(), int64_t{1}, out);
  if (!file.has_no_day) return;
  out.push_back(*file.has_no_day ? 1 : 0);
  AppendLong(0, out);
  for (const Day day : {file.first_day, file.last_day})
    AppendOptional(day != kNoDay, lake::PlainBytes(day), out);
  AppendLong(0, out);
}

// `key` is the field id that a map's next value is about.
void SetEntryField(const avro::Leaf& leaf, int& key, Entry& entry) {
  switch (leaf.id) {
    case 0:
      entry.status = leaf.integer;
      break;
    case 1:
      entry.snapshot = leaf.integer;
      break;
    case 3:
      entry.sequence = leaf.integer;
      break;
    case 4:
      entry.file_sequence = leaf.integer;
      break;
    case 134:
      entry.content = leaf.integer;
      break;
    case 100:
      entry.path = leaf.bytes;
      break;
    case 101:
      entry.format = leaf.bytes;
      break;
    case 103:
      entry.rows = leaf.integer;
      break;
    case 104:
      entry.size = leaf.integer;
      break;
    case 143:
      entry.referenced = leaf.bytes;
      break;
    case 119:
    case 121:
    case 138:
    case 126:
    case 129:
      key = static_cast<int>(leaf.integer);
      break;
    case 120:
      entry.values.emplace_back(key, leaf.integer);
      break;
    case 122:
      entry.nulls.emplace_back(key, leaf.integer);
      break;
    case 139:
      entry.nans.emplace_back(key, leaf.integer);
      break;
    case 127:
      entry.lower.emplace_back(key, leaf.bytes);
      break;
    case 130:
      entry.upper.emplace_back(key, leaf.bytes);
      break;
    default:
      break;
  }
}

void SetManifestField(const avro::Leaf& leaf, ManifestFile& file) {
  switch (leaf.id) {
    case 500:
      file.path = leaf.bytes;
      break;
    case 501:
      file.size = leaf.integer;
      break;
    case 502:
      file.spec = leaf.integer;
      break;
    case 517:
      file.holds_deletes = leaf.integer != 0;
      break;
    case 515:
      file.sequence = leaf.integer;
      break;
    case 516:
      file.least_sequence = leaf.integer;
      break;
    case 503:
      file.snapshot = leaf.integer;
      break;
    case 504:
      file.files[Entry::kAdded] = leaf.integer;
      break;
    case 505:
      file.files[Entry::kExisting] = leaf.integer;
      break;
    case 506:
      file.files[Entry::kDeleted] = leaf.integer;
      break;
    case 512:
      file.rows[Entry::kAdded] = leaf.integer;
      break;
    case 513:
      file.rows[Entry::kExisting] = leaf.integer;
      break;
    case 514:
      file.rows[Entry::kDeleted] = leaf.integer;
      break;
    case 509:
      file.has_no_day = leaf.integer != 0;
      break;
    case 510:
      file.first_day = static_cast<Day>(avro::LittleEndian<uint32_t>(leaf.bytes));
      break;
    case 511:
      file.last_day = static_cast<Day>(avro::LittleEndian<uint32_t>(leaf.bytes));
      break;
    default:
      break;
  }
}

template <typename T>
absl::StatusOr<std::vector<T>> IfWhole(std::vector<T> records, int64_t live, int64_t expected) {
  if (live < expected)
    return absl::DataLossError(fmt::format("it has {} of its {} files", live, expected));
  if (std::ranges::none_of(records, [](const T& it) { return it.path.empty(); })) return records;
  return absl::DataLossError("one of its entries has no path");
}

}  // namespace

lake::TextRange Entry::RangeOf(int field_id) const {
  lake::TextRange range;
  const auto take = [&](const Metrics<std::string>& bounds, std::string& end) {
    const auto found = std::ranges::find(bounds, field_id, &std::pair<int, std::string>::first);
    if (found != bounds.end()) end = found->second;
  };
  take(lower, range.first);
  take(upper, range.last);
  return range;
}

bool ManifestFile::MayHave(const lake::FileFilter& filter) const {
  if (!has_no_day) return true;
  if (first_day == kNoDay || last_day == kNoDay)
    return !*has_no_day || filter.AdmitsDays(kNoDay, kNoDay);
  return filter.AdmitsDays(first_day, last_day) ||
         (*has_no_day && filter.AdmitsDays(kNoDay, kNoDay));
}

absl::StatusOr<std::vector<ManifestFile>> ParseManifestList(std::string_view bytes,
                                                            const Json& snapshot) {
  std::vector<ManifestFile> files;
  PARTINGEST_RETURN_IF_ERROR(avro::ReadFieldsById(
      bytes, [&] { files.emplace_back(); },
      [&](const avro::Leaf& leaf) { SetManifestField(leaf, files.back()); }));
  int64_t live = 0;
  for (const ManifestFile& file : files)
    live += file.holds_deletes ? 0 : ManifestFile::Live(file.files);
  int64_t total = 0;
  const bool has_total =
      absl::SimpleAtoi(TextIn(Member(snapshot, "summary"), "total-data-files"), &total);
  return IfWhole(std::move(files), live, has_total ? total : live);
}

absl::StatusOr<std::vector<Entry>> ParseManifest(std::string_view bytes, const ManifestFile& file,
                                                 const TableSchema& schema) {
  const int64_t day_id = IntegerIn(DayField(schema), "field-id");
  std::vector<Entry> entries;
  int key = 0;
  PARTINGEST_RETURN_IF_ERROR(avro::ReadFieldsById(
      bytes,
      [&] {
        entries.push_back(
            {.snapshot = file.snapshot, .sequence = file.sequence, .file_sequence = file.sequence});
      },
      [&](const avro::Leaf& leaf) {
        if (leaf.id == day_id) entries.back().day = static_cast<Day>(leaf.integer);
        SetEntryField(leaf, key, entries.back());
      }));
  const int64_t live =
      std::ssize(entries) - std::ranges::count(entries, Entry::kDeleted, &Entry::status);
  return IfWhole(std::move(entries), live,
                 file.path.empty() ? live : ManifestFile::Live(file.files));
}

std::string EncodeManifest(std::span<const Entry> entries, const TableSchema& schema,
                           ManifestFile& file) {
  file.spec = IntegerIn(schema.spec, "spec-id");
  file.least_sequence = file.sequence;
  file.has_no_day = false;
  std::string records;
  for (const Entry& entry : entries) {
    AppendEntry(entry, records);
    ++file.files.at(entry.status);
    file.rows.at(entry.status) += entry.rows;
    if (entry.status == Entry::kExisting)
      file.least_sequence = std::min(file.least_sequence, entry.sequence);
    if (entry.day == kNoDay) {
      file.has_no_day = true;
    } else {
      file.first_day = file.first_day == kNoDay ? entry.day : std::min(file.first_day, entry.day);
      file.last_day = std::max(file.last_day, entry.day);
    }
  }
  std::string bytes = avro::EncodeContainer({{"avro.schema", Dump(EntrySchema(schema))},
                                             {"schema", Dump(schema.schema)},
                                             {"schema-id", Dump(schema.schema["schema-id"])},
                                             {"partition-spec", Dump(schema.spec["fields"])},
                                             {"partition-spec-id", std::to_string(file.spec)},
                                             {"format-version", "2"},
                                             {"content", file.holds_deletes ? "deletes" : "data"}},
                                            entries.size(), records);
  file.size = std::ssize(bytes);
  return bytes;
}

std::string EncodeManifestList(std::span<const ManifestFile> files, const Json& snapshot) {
  std::string records;
  for (const ManifestFile& file : files) AppendManifestFile(file, records);
  std::map<std::string, std::string> header = {{"avro.schema", Dump(ListSchema())},
                                               {"format-version", "2"}};
  for (const char* name : {"snapshot-id", "parent-snapshot-id", "sequence-number"})
    header[name] = Dump(Member(snapshot, name));
  return avro::EncodeContainer(header, files.size(), records);
}

}  // namespace partingest::iceberg
