#include "partingest/pipeline_file.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "base/urls.h"
#include "fmt/format.h"
#include "partingest/registry.h"
#include "services/pipeline_file/schemes.h"
#include "services/pipeline_file/section.h"
#include "services/pipeline_file/settings_document.h"

namespace partingest {
namespace {

void ReadSource(Section& in, SourceOptions& source, std::optional<std::string>& layout) {
  in.Read("url", source.url);
  in.Read("layout", layout);
  in.Read("timezone", source.timezone);
  in.ReadChoice("partitioned_by", source.partitioned_by,
                {{"arrival", PartitionedBy::kArrival}, {"event", PartitionedBy::kEvent}});
  in.Read("start", source.start);
  in.Read("end", source.end);
  in.Read("lateness", source.lateness);
  in.Read("retention", source.retention);
  in.Read("sweep", source.sweep);
  in.Read("sweep_every", source.sweep_every);
  in.Read("min_objects", source.min_objects);
  in.Read("marker", source.marker);
  in.Read("manifest", source.manifest);
  in.Read("include", source.include);
  in.Read("exclude", source.exclude);
  in.Read("options", source.options);
  in.ReadChoice("latest", source.latest, {{"folder", Latest::kFolder}, {"file", Latest::kFile}});
}

void ReadCsv(Section& in, CsvOptions& csv) {
  std::optional<std::string> delimiter;
  in.Read("delimiter", delimiter);
  if (delimiter) delimiter = absl::StrReplaceAll(*delimiter, {{"\\t", "\t"}});
  if (delimiter && delimiter->size() > 1) {
    csv.long_delimiter = *delimiter;
  } else if (delimiter) {
    csv.delimiter = (*delimiter)[0];  // NUL if it is empty, which is refused.
  }
  in.Read("header", csv.header);
  in.Read("names", csv.names);
  in.Read("skip_lines", csv.skip_lines);
  in.Read("null", csv.null);
  in.Read("quoting", csv.quoting);
  in.Read("encoding", csv.encoding);
  in.Read("decimal_comma", csv.decimal_comma);
  in.Read("escape", csv.escape);
  in.Read("skip_footer", csv.skip_footer);
  in.Read("thousands", csv.thousands);
  in.ReadChoice("short_rows", csv.short_rows,
                {{"reject", ShortRows::kReject}, {"null", ShortRows::kNull}});
  in.ReadChoice("long_rows", csv.long_rows,
                {{"rest", LongRows::kRest}, {"reject", LongRows::kReject}});
}

void ReadColumn(Section& in, Column& column) {
  in.Read("name", column.name);
  in.Read("type", column.type);
  in.Read("from", column.from);
  in.Read("from_key", column.from_key);
  in.Read("required", column.required);
  in.Read("format", column.format);
  in.ReadChoice("hash", column.hash,
                {{"sha256", Column::kSha256}, {"hmac-sha256", Column::kHmacSha256}});
  in.Read("from_document", column.from_document);
}

void ReadRecords(Section& in, RecordOptions& records) {
  in.Read("format", records.format);
  in.Read("path", records.path);
  in.ReadSection("csv", [&](Section& csv) { ReadCsv(csv, records.csv); });
  in.ReadSection("json", [&](Section& json) { json.Read("lenient", records.json.lenient); });
  in.Read("members", records.members);
  in.Read("id", records.id);
  in.Read("time", records.time);
  in.Read("time_format", records.time_format);
  in.Read("order_by", records.order_by);
  in.ReadSections("columns",
                  [&](Section& column) { ReadColumn(column, records.columns.emplace_back()); });
  in.Read("max_rejected", records.max_rejected);
  in.Read("keep_if", records.keep_if);
  in.Read("drop_if", records.drop_if);
  in.Read("omit", records.omit);
  in.Read("rest", records.rest);
  in.Read("hash_key", records.hash_key);
  in.ReadChoice("on_mismatch", records.on_mismatch,
                {{"reject", OnMismatch::kReject}, {"rest", OnMismatch::kRest}});
  in.Read("evolve", records.evolve);
}

void ReadSink(Section& in, SinkOptions& sink) {
  in.Read("url", sink.url);
  in.Read("table", sink.table);
  in.ReadChoice("mode", sink.mode,
                {{"merge", Mode::kMerge}, {"append", Mode::kAppend}, {"replace", Mode::kReplace}});
  in.Read("options", sink.options);
}

void ReadLimits(Section& in, Limits& limits) {
  in.Read("threads", limits.threads);
  in.Read("requests", limits.requests);
  in.Read("memory", limits.memory);
  in.Read("record_size", limits.record_size);
  in.Read("nesting", limits.nesting);
  in.Read("expansion", limits.expansion);
  in.Read("columns", limits.columns);
  in.Read("temp_dir", limits.temp_dir);
  in.Read("lease", limits.lease);
}

absl::Status Require(bool given, std::string_view setting, std::string_view example) {
  if (given) return absl::OkStatus();
  return absl::InvalidArgumentError(fmt::format("{}: is required, such as {}", setting, example));
}

absl::StatusOr<PipelineOptions> ReadOptions(const nlohmann::json& document,
                                            SettingsContext& context) {
  PipelineOptions options;
  // Flat is a choice with a cost, so it has to be written down.
  std::optional<std::string> layout;
  Section::Visit(&document, "", context, [&](Section& top) {
    top.Read("name", options.name);
    top.Skip("extends");
    top.ReadSection("source", [&](Section& in) { ReadSource(in, options.source, layout); });
    top.ReadSection("records", [&](Section& in) { ReadRecords(in, options.records); });
    top.ReadSection("sink", [&](Section& in) { ReadSink(in, options.sink); });
    top.ReadSection("ledger", [&](Section& in) { in.Read("url", options.ledger.url); });
    top.ReadSection("limits", [&](Section& in) { ReadLimits(in, options.limits); });
  });
  PARTINGEST_RETURN_IF_ERROR(context.Verdict());
  PARTINGEST_RETURN_IF_ERROR(Require(!options.name.empty(), "name", R"("deliveries")"));
  PARTINGEST_RETURN_IF_ERROR(
      Require(!options.source.url.empty(), "source.url", R"("s3://bucket/exports/" or a path)"));
  PARTINGEST_RETURN_IF_ERROR(Require(layout.has_value(), "source.layout",
                                     R"("dt={YYYY}-{MM}-{DD}/", or "" for keys with no date)"));
  PARTINGEST_RETURN_IF_ERROR(
      Require(!options.sink.url.empty(), "sink.url", R"("sqlite:warehouse.db")"));
  options.source.layout = *std::move(layout);
  return options;
}

void AnchorOptions(PipelineOptions& options, const Schemes& schemes,
                   const SettingsDocument& document) {
  if (!schemes.HoldsLedger(options.sink.url)) options.ledger.url = schemes.LedgerUrl(options);
  options.source.url = schemes.Anchor(options.source.url, document.FolderOf("source.url"));
  options.sink.url = schemes.Anchor(options.sink.url, document.FolderOf("sink.url"));
  options.ledger.url = schemes.Anchor(options.ledger.url, document.FolderOf("ledger.url"));
  const auto anchor_files = [&](AdapterOptions& settings, const std::string& section) {
    for (auto& [name, value] : settings) {
      if (!name.ends_with("_file")) continue;
      value = AnchorPath(value, document.FolderOf(absl::StrCat(section, name)));
    }
  };
  anchor_files(options.source.options, "source.options.");
  anchor_files(options.sink.options, "sink.options.");
  options.limits.temp_dir =
      AnchorPath(options.limits.temp_dir, document.FolderOf("limits.temp_dir"));
}

}  // namespace

absl::StatusOr<PipelineOptions> Registry::ParsePipelineFile(std::string_view text,
                                                            const std::string& folder) const {
  SettingsContext context;
  const absl::StatusOr<SettingsDocument> document =
      ReadWithBases(text, folder, context.environment);
  absl::StatusOr<PipelineOptions> options =
      document.ok() ? ReadOptions(document->settings, context) : document.status();
  if (options.ok()) {
    AnchorOptions(*options, Schemes(rules_), *document);
    options = ResolveOptions(*std::move(options));
  }
  if (!options.ok()) return context.environment.Conceal(options.status());
  return options;
}

absl::StatusOr<PipelineOptions> Registry::LoadPipelineFile(const std::string& path) const {
  const absl::StatusOr<std::string> text = ReadSettingsFile(path);
  if (!text.ok()) return internal::Annotate(text.status(), path);
  absl::StatusOr<PipelineOptions> options = ParsePipelineFile(*text, FolderOfFile(path));
  if (!options.ok()) return internal::Annotate(options.status(), path);
  return options;
}

absl::StatusOr<PipelineOptions> ParsePipelineFile(std::string_view text,
                                                  const std::string& folder) {
  return Registry().ParsePipelineFile(text, folder);
}

absl::StatusOr<PipelineOptions> LoadPipelineFile(const std::string& path) {
  return Registry().LoadPipelineFile(path);
}

}  // namespace partingest
