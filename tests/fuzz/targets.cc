#include "fuzz/targets.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "conformance/decoded_object.h"
#include "conformance/stored_change.h"
#include "format/content_input.h"
#include "format/typing/time_parser.h"
#include "partingest/layout.h"
#include "partingest/pipeline_file.h"
#include "partingest/testing/fake_clock.h"
#include "partingest/testing/memory_store.h"
#include "services/watch/event_parsers.h"
#include "services/watch/event_root.h"
#include "source/manifest/entry_keys.h"
#include "source/manifest/manifest_file.h"

#if __has_include("partingest/avro.h")
#include "avro/fields_by_id.h"
#include "partingest/avro.h"
#endif
#if __has_include("partingest/orc.h")
#include "partingest/orc.h"
#endif
#if __has_include("partingest/xlsx.h")
#include "partingest/xlsx.h"
#include "support/packed.h"
#endif
#if __has_include("partingest/delta.h")
#include "base/urls.h"
#include "partingest/delta.h"
#endif

namespace partingest::fuzz {
namespace {

void Require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

// Removes the first line from `input`, and returns it.
std::string_view TakeLine(std::string_view& input) {
  const std::string_view line = input.substr(0, input.find('\n'));
  input.remove_prefix(std::min(input.size(), line.size() + 1));
  return line;
}

// A column of each type, named after it, and limits that a small input can reach.
PipelineOptions EveryType(RecordOptions records) {
  for (const char* type : {"string", "int64", "double", "bool", "timestamp", "date", "json"}) {
    records.columns.push_back({.name = type, .type = *ParseColumnType(type)});
  }
  records.columns.push_back({.name = "decimal", .type = *ParseColumnType("decimal(10,2)")});
  records.columns.push_back({.name = "nested", .from = "a.b"});
  return *ResolveOptions({.name = "fuzz",
                          .records = std::move(records),
                          .limits = {.record_size = 1024, .nesting = 16, .columns = 64}});
}

bool DecodeTwice(const PipelineOptions& options, std::span<const Format> formats,
                 std::string_view input) {
  const auto decoder = *ObjectDecoder::Create(options, formats);
  const auto decode = [&](size_t piece_size) {
    testing::MemoryBytes bytes(input, piece_size);
    auto object = std::make_unique<testing::DecodedObject>(options.records.columns);
    object->counts = decoder->Decode(bytes, {}, *object);
    return object;
  };
  const auto whole = decode(SIZE_MAX);
  const auto in_pieces = decode(1 + input.size() % 61);
  Require(whole->counts.ok() == in_pieces->counts.ok(), "pieces do not decide whether it fails");
  if (!whole->counts.ok()) {
    const absl::Status& error = whole->counts.status();
    Require(absl::IsDataLoss(error) || absl::IsUnimplemented(error), "bad content is kDataLoss");
    return false;
  }
  Require(whole->rows == in_pieces->rows, "pieces do not decide the rows");
  Require(whole->rejects.size() == in_pieces->rejects.size(), "pieces do not decide the rejects");
  Require(std::cmp_equal(whole->counts->records, whole->rows.size() + whole->rejects.size()),
          "every record is a row or a reject");
  return whole->counts->records > 0;
}

// By content, so that compression and the choice of format are covered too.
bool Json(std::string_view input) {
  static const PipelineOptions plain = EveryType({.id = {"id"}});
  static const PipelineOptions under_a_path = EveryType({.format = "json", .path = "Records"});
  static const PipelineOptions lenient =
      EveryType({.id = {"a.0.b"}, .omit = {"a.c", "json.0", "json.a.b"}, .json = {true}});
  const bool taken = DecodeTwice(plain, {}, input);
  DecodeTwice(lenient, {}, input);
  return DecodeTwice(under_a_path, {}, input) || taken;
}

bool Csv(std::string_view input) {
  static const PipelineOptions detected = EveryType({.format = "csv"});
  static const PipelineOptions declared = EveryType({.format = "csv",
                                                     .csv = {.delimiter = ';',
                                                             .header = false,
                                                             .names = {"double", "date"},
                                                             .null = {"-"},
                                                             .encoding = "windows-1252",
                                                             .decimal_comma = true}});
  static const auto dialects =
      std::to_array({EveryType({.csv = {.null = {"\\N"},
                                        .encoding = "shift_jis",
                                        .escape = '\\',
                                        .long_delimiter = "||",
                                        .skip_footer = 2,
                                        .thousands = ",",
                                        .short_rows = ShortRows::kNull},
                                .members = {"*.csv", "*.zip/a"}}),
                     EveryType({.csv = {.delimiter = ' ', .names = {"string", "a", "int64"}}})});
  const bool taken = DecodeTwice(detected, {}, input);
  for (const PipelineOptions& options : dialects) DecodeTwice(options, {}, input);
  return DecodeTwice(declared, {}, input) || taken;
}

// A template, a key and a label, a line each.
bool LayoutAndKey(std::string_view input) {
  const auto layout = Layout::Parse(TakeLine(input), "America/New_York");
  if (!layout.ok()) return false;
  const std::string_view key = TakeLine(input);
  if (const auto range = layout->Resolve(TakeLine(input)); range.ok()) {
    Require(range->first <= range->last, "a range is in order");
  }
  layout->Fields(key);
  const std::optional<KeyMatch> match = layout->Match(key);
  if (!match) return false;
  Require(match->length <= key.size(), "a match lies within its key");
  Require(key.starts_with(layout->Pattern(match->partition).front()),
          "listing a key's partition finds the key");
  return true;
}

// A strptime pattern, which may be empty, and a text.
bool Time(std::string_view input) {
  static const absl::TimeZone zone = Layout::Parse("", "America/New_York")->timezone();
  const TimeParser parser(zone, TakeLine(input));
  const std::string_view text = TakeLine(input);
  parser.Advice(text);
  parser.Timestamp(text, /*is_number=*/true);
  if (const std::optional<int64_t> day = parser.Date(text)) {
    Require(TimeParser(zone, "").Date(ToString(*day, {ColumnType::kDate})) == day,
            "a date reads back from the table's text");
  }
  const std::optional<int64_t> micros = parser.Timestamp(text);
  if (!micros) return false;
  Require(TimeParser(zone, "").Timestamp(ToString(*micros, {ColumnType::kTimestamp})) == micros,
          "a timestamp reads back from the table's text");
  return true;
}

bool PipelineFile(std::string_view input) {
  const absl::StatusOr<PipelineOptions> options = ParsePipelineFile(input, "/folder");
  Require(options.ok() || absl::IsInvalidArgument(options.status()), "errors blame a setting");
  Require(!options.ok() || ResolveOptions(*options).ok(), "resolved options stay valid");
  return options.ok();
}

void RequireBelowTheRoot(const std::optional<std::string>& key) {
  Require(!key || ("/" + *key + "/").find("/../") == std::string::npos,
          "a key cannot leave the source's root");
}

bool Event(std::string_view input) {
  bool parsed = false;
  for (const char* root :
       {"s3://vendor/exports/", "gs://vendor/exports/", "az://vendor/exports/"}) {
    const auto urls = BundledEventParser(root)({.body = std::string(input)});
    if (!urls.ok()) continue;
    parsed = true;
    for (const std::string& url : *urls) RequireBelowTheRoot(EventRoot(root).KeyOf(url));
  }
  return parsed;
}

bool Manifest(std::string_view input) {
  testing::MemoryBytes bytes(input, /*piece_size=*/50);
  StoredStream stream(bytes);
  const absl::Status status = ReadManifest(stream, [](const ManifestEntry& entry) {
    for (const char* root : {"s3://vendor/exports/", "/exports"}) {
      RequireBelowTheRoot(EntryKeys(root).KeyOf(entry.name, "day=1/"));
    }
    WithoutCredentials(entry.name);
    return absl::OkStatus();
  });
  Require(status.ok() || absl::IsDataLoss(status), "damage is kDataLoss");
  return status.ok();
}

#if __has_include("partingest/avro.h")
bool Avro(std::string_view input) {
  static const PipelineOptions options = EveryType({.format = "avro"});
  static const Format format = AvroFormat();
  // As an Iceberg manifest is read.
  avro::ReadFieldsById(input, [] {}, [](const avro::Leaf&) {}).IgnoreError();
  return DecodeTwice(options, {&format, 1}, input);
}
#endif

#if __has_include("partingest/xlsx.h")
// A workbook; or else its styles, strings and sheet, a line each, as checksums would stop changes.
bool Xlsx(std::string_view input) {
  static const PipelineOptions options = EveryType({.format = "xlsx"});
  static const Format format = XlsxFormat();
  if (input.starts_with("PK")) return DecodeTwice(options, {&format, 1}, input);
  testing::WorkbookParts parts;
  parts.styles = TakeLine(input);
  parts.strings = TakeLine(input);
  parts.sheets = {{"S", std::string(input)}};
  return DecodeTwice(options, {&format, 1}, testing::Workbook(parts));
}
#endif

#if __has_include("partingest/orc.h")
bool Orc(std::string_view input) {
  static const PipelineOptions options = EveryType({.format = "orc"});
  static const Format format = OrcFormat();
  return DecodeTwice(options, {&format, 1}, input);
}
#endif

#if __has_include("partingest/delta.h")
// The input is a table's only commit. Its data files are missing.
bool DeltaLog(std::string_view input) {
  const auto store = std::make_shared<testing::MemoryStore>();
  store->Put("_delta_log/00000000000000000000.json", std::string(input));
  const auto sink =
      NewDeltaSink(store, {.clock = std::make_shared<testing::FakeClock>(absl::UnixEpoch())});
  const TableSpec table = {
      .name = "events", .mode = Mode::kMerge, .has_id = true, .columns = {{"status"}}};
  if (!sink->Open(table, /*create=*/false).ok()) return false;
  sink->Read(table, {}, [](const Row&) { return absl::OkStatus(); }).IgnoreError();
  sink->Vacuum({.dry_run = true}).IgnoreError();
  sink->Compact({}).IgnoreError();
  testing::StoredChange change(table, "events", "2026-08-03", 7);
  change.Add({.id = "a", .key = "a.json", .version = "1", .number = 1});
  if (!change.CommitTo(*sink).ok()) return false;
  Require(NewDeltaSink(store)->Mark(table, "events", "2026-08-03").value_or(0) == 14,
          "a commit is read back");
  return true;
}
#endif

}  // namespace

std::map<std::string, Target> Targets() {
  std::map<std::string, Target> targets = {
      {"csv", Csv},           {"event", Event},           {"json", Json}, {"layout", LayoutAndKey},
      {"manifest", Manifest}, {"pipeline", PipelineFile}, {"time", Time}};
#if __has_include("partingest/avro.h")
  targets["avro"] = Avro;
#endif
#if __has_include("partingest/delta.h")
  targets["delta"] = DeltaLog;
#endif
#if __has_include("partingest/orc.h")
  targets["orc"] = Orc;
#endif
#if __has_include("partingest/xlsx.h")
  targets["xlsx"] = Xlsx;
#endif
  return targets;
}

}  // namespace partingest::fuzz
