#include "model/pipeline_spec.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/fingerprint.h"
#include "base/text.h"
#include "model/shaping.h"

namespace partingest {
namespace {

TableSpec TableOf(const PipelineOptions& options) {
  TableSpec table{.name = options.sink.table,
                  .mode = *options.sink.mode,
                  .has_id = !options.records.id.empty(),
                  .columns = options.records.columns,
                  .memory = options.limits.memory / 4,
                  .temp_dir = options.limits.temp_dir,
                  .threads = options.limits.requests == 1 ? 1 : options.limits.threads,
                  .requests = options.limits.requests};
  for (size_t i = 0; i < table.columns.size(); ++i) {
    if (table.columns[i].name == options.records.order_by) table.order_by = i;
  }
  return table;
}

void AddList(Fingerprint& print, const std::vector<std::string>& texts) {
  print.Add(std::to_string(texts.size()));
  for (const std::string& text : texts) print.Add(text);
}

std::string LayoutIdentity(const SourceOptions& source) {
  return source.layout_policy ? source.layout_policy->Identity() : source.layout;
}

Fingerprint KeysOf(const SourceOptions& source) {
  return Fingerprint().Add(source.url).Add(LayoutIdentity(source)).Add(source.timezone);
}

uint64_t ScopeOf(const SourceOptions& source) {
  Fingerprint print = KeysOf(source);
  AddList(print, source.include);
  AddList(print, source.exclude);
  if (source.latest != Latest::kAll) print.Add(source.latest == Latest::kFile ? "file" : "folder");
  if (source.min_objects > 0) print.Add(std::to_string(source.min_objects));
  return print.value();
}

// The settings that split an object into records and find their fields.
// It adds nothing for settings that are not used, whose fingerprints ledgers hold.
void AddDialect(Fingerprint& print, const RecordOptions& records) {
  const CsvOptions& csv = records.csv;
  if (csv.escape.value_or('"') != '"') print.Add("escape").Add(std::string(1, *csv.escape));
  if (!csv.long_delimiter.empty()) print.Add("delimiter").Add(csv.long_delimiter);
  if (csv.skip_footer.value_or(0) > 0) print.Add("footer").Add(std::to_string(*csv.skip_footer));
  if (!csv.thousands.empty()) print.Add("thousands").Add(csv.thousands);
  if (csv.short_rows) print.Add(csv.short_rows == ShortRows::kNull ? "short null" : "no short");
  if (csv.long_rows == LongRows::kReject) print.Add("no long");
  if (records.json.lenient) print.Add("lenient");
  for (const std::string& glob : records.members) print.Add("member").Add(glob);
}

Fingerprint FramingOf(const PipelineOptions& options) {
  const RecordOptions& records = options.records;
  const CsvOptions& csv = records.csv;
  Fingerprint print;
  print.Add(records.format).Add(records.path).Add(records.time).Add(records.time_format);
  print.Add(csv.encoding).Add(options.source.timezone);
  AddList(print, records.id);
  AddList(print, csv.names);
  AddList(print, csv.null);
  for (const int number : {int{csv.delimiter.value_or('\0')}, csv.header ? int{*csv.header} : -1,
                           csv.skip_lines.value_or(-1), int{csv.quoting}, int{csv.decimal_comma}}) {
    print.Add(std::to_string(number));
  }
  AddDialect(print, records);
  if (records.transform) print.Add(records.transform->Version());
  // The id and the time can come from these.
  for (const Column& column : records.columns) {
    if (column.hash == Column::kPlain && column.from_document.empty()) continue;
    print.Add(column.name)
        .Add(column.from)
        .Add(column.from_document)
        .Add(std::to_string(column.hash));
  }
  return print;
}

// It adds nothing for settings that are not used, whose fingerprints ledgers hold.
void AddShaping(Fingerprint& print, const RecordOptions& records) {
  for (const auto& [name, conditions] :
       {std::pair{"keep_if", &records.keep_if}, {"drop_if", &records.drop_if}}) {
    for (const Condition& condition : *conditions) {
      print.Add(name);
      for (const auto& [field, values] : condition) {
        print.Add(field);
        for (const auto& value : values) print.Add(value ? "=" + *value : "null");
      }
    }
  }
  for (const std::string& path : records.omit) print.Add("omit").Add(path);
  if (!records.rest) print.Add("no rest");
  if (!records.hash_key.empty()) print.Add(KeyCheck(records));
  if (records.on_mismatch == OnMismatch::kRest) print.Add("on_mismatch");
  if (records.evolve) print.Add("evolve");
}

bool NamesIdPart(const RecordOptions& records, const Column& column) {
  return !column.from_key.empty() && std::ranges::count(records.id, column.name) > 0;
}

uint64_t MergeTermsOf(const PipelineOptions& options) {
  const RecordOptions& records = options.records;
  Fingerprint print = FramingOf(options);
  for (const Column& column : records.columns) {
    if (NamesIdPart(records, column))
      print.Add(column.from_key).Add(LayoutIdentity(options.source));
    if (column.name == records.order_by)
      print.Add(column.name).Add(column.from).Add(column.from_key);
    if (column.name == records.order_by || column.from == records.time) print.Add(column.format);
  }
  return print.value();
}

uint32_t SettingsOf(const PipelineOptions& options, const std::vector<Format>& formats) {
  const RecordOptions& records = options.records;
  Fingerprint print = FramingOf(options);
  for (const int64_t number : std::initializer_list<int64_t>{
           static_cast<int64_t>(records.max_rejected * 1e9),
           static_cast<int64_t>(options.limits.record_size), options.limits.nesting,
           options.limits.columns, options.limits.expansion}) {
    print.Add(std::to_string(number));
  }
  for (const Column& column : records.columns) {
    print.Add(column.name).Add(ToString(column.type)).Add(column.from).Add(column.from_key);
    print.Add(column.required ? "required" : "").Add(column.format);
  }
  AddShaping(print, records);
  for (const Format& format : formats) print.Add(format.name);
  return static_cast<uint32_t>(print.value());
}

}  // namespace

// With the sink's quarter these come to a little more than the whole, as they never peak together.
MemoryShares::MemoryShares(const Limits& limits)
    : spool(limits.memory * 3 / 8),
      commit(limits.memory / 4),
      reload(limits.memory / 8),
      prefetch(limits.memory / 16),
      read(std::clamp(limits.memory / 32 / static_cast<size_t>(limits.threads), size_t{256} << 10,
                      size_t{8} << 20)),
      listing(limits.memory / 64) {}

PipelineSpec::PipelineSpec(PipelineOptions resolved, Layout parsed, SourceBounds resolved_bounds,
                           std::vector<Format> host_formats)
    : options(std::move(resolved)),
      layout(std::move(parsed)),
      bounds(std::move(resolved_bounds)),
      filter(layout, options.source),
      formats(std::move(host_formats)),
      memory(options.limits),
      table(TableOf(options)),
      scope(ScopeOf(options.source)),
      settings(SettingsOf(options, formats)),
      id_from_key(std::ranges::any_of(
          options.records.columns,
          [this](const Column& column) { return NamesIdPart(options.records, column); })),
      key_terms(KeysOf(options.source).value()),
      merge_terms(MergeTermsOf(options)) {}

SpecPtr PipelineSpec::Under(TableRules table_rules) const {
  auto spec = std::make_shared<PipelineSpec>(*this);
  spec->rules = std::move(table_rules);
  std::vector<Column>& columns = spec->options.records.columns;
  const std::vector<std::string> hidden = HiddenPaths(options.records);
  for (const Column& column : spec->rules.evolved) {
    const auto declares = [&](const Column& own) { return EqualsFolded(own.name, column.name); };
    const auto hides = [&](const std::string& path) {
      return FoldName(path) == FoldName(column.from);
    };
    if (std::ranges::none_of(columns, declares) && std::ranges::none_of(hidden, hides)) {
      columns.push_back(column);
    }
  }
  spec->rules.evolved_in_use = columns.size() - table.columns.size();
  spec->table.columns = columns;
  return spec;
}

}  // namespace partingest
