#include "services/init/render.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/span_text.h"
#include "fmt/format.h"
#include "nlohmann/json.hpp"
#include "partingest/suggest.h"

namespace partingest {
namespace {

using Settings = nlohmann::ordered_json;

// Names from the store must not be taken for variables.
std::string Verbatim(const std::string& text) { return absl::StrReplaceAll(text, {{"${", "$${"}}); }

void SetText(Settings& section, const char* key, const std::string& text) {
  if (!text.empty()) section[key] = Verbatim(text);
}

Settings CsvSettings(const CsvOptions& csv) {
  Settings section = Settings::object();
  if (csv.delimiter) section["delimiter"] = std::string(1, *csv.delimiter);
  SetText(section, "delimiter", csv.long_delimiter);
  if (csv.escape) section["escape"] = std::string(1, *csv.escape);
  if (csv.header) section["header"] = *csv.header;
  for (const std::string& name : csv.names) section["names"].push_back(Verbatim(name));
  if (csv.skip_lines) section["skip_lines"] = *csv.skip_lines;
  if (csv.skip_footer) section["skip_footer"] = *csv.skip_footer;
  if (!csv.null.empty()) section["null"] = csv.null;
  if (!csv.quoting) section["quoting"] = false;
  SetText(section, "encoding", csv.encoding);
  if (csv.decimal_comma) section["decimal_comma"] = true;
  SetText(section, "thousands", csv.thousands);
  if (csv.short_rows == ShortRows::kNull) section["short_rows"] = "null";
  if (csv.long_rows == LongRows::kRest) section["long_rows"] = "rest";
  return section;
}

Settings RecordSettings(const RecordOptions& records) {
  Settings section;
  SetText(section, "format", records.format);
  SetText(section, "path", records.path);
  if (records.csv != CsvOptions()) section["csv"] = CsvSettings(records.csv);
  if (records.json.lenient) section["json"]["lenient"] = true;
  for (const std::string& glob : records.members) section["members"].push_back(Verbatim(glob));
  if (!records.id.empty()) SetText(section, "id", records.id.front());
  SetText(section, "time", records.time);
  section["columns"] = Settings::array();
  for (const Column& column : records.columns) {
    Settings& entry = section["columns"].emplace_back();
    SetText(entry, "name", column.name);
    SetText(entry, "type", ToString(column.type));
    if (column.from != column.name) SetText(entry, "from", column.from);
    SetText(entry, "from_key", column.from_key);
    SetText(entry, "format", column.format);
  }
  return section;
}

Settings AllSettings(const PipelineOptions& options, FilePart part) {
  const bool shared = part != FilePart::kExtending;
  const bool own = part != FilePart::kBase;
  Settings source;
  if (shared) {
    SetText(source, "url", options.source.url);
    for (const auto& [name, value] : options.source.options)
      source["options"][name] = Verbatim(value);
  }
  if (own) source["layout"] = Verbatim(options.source.layout);
  if (shared) source["timezone"] = "UTC";
  if (own) source["lateness"] = FormatSpan(options.source.lateness);
  if (options.source.sweep != SourceOptions().sweep) source["sweep"] = options.source.sweep;
  if (options.source.latest == Latest::kFolder) source["latest"] = "folder";
  if (options.source.latest == Latest::kFile) source["latest"] = "file";
  for (const std::string& glob : options.source.include)
    source["include"].push_back(Verbatim(glob));
  for (const std::string& glob : options.source.exclude)
    source["exclude"].push_back(Verbatim(glob));

  Settings all;
  if (!shared) all["extends"] = SuggestedFiles::kBaseName;
  SetText(all, "name", options.name);
  all["source"] = std::move(source);
  if (own) all["records"] = RecordSettings(options.records);
  if (!options.sink.url.empty()) all["sink"]["url"] = options.sink.url;
  if (own) all["sink"]["mode"] = options.records.id.empty() ? "append" : "merge";
  if (options.sink.mode == Mode::kReplace) all["sink"]["mode"] = "replace";
  return all;
}

std::string DumpSettings(const Settings& value, int indent = -1) {
  return value.dump(indent, ' ', false, Settings::error_handler_t::replace);
}

std::string_view NoteOn(std::string_view key) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 11> kNotes = {{
      {"name", "Names the table, and this pipeline's entries in the ledger."},
      {"layout", "How keys start. Keys that differ are not loaded: write {*} for what may vary."},
      {"timezone", "Of the dates in keys, and of times that name no zone."},
      {"lateness", "How long after its period a partition can still receive files."},
      {"sweep", "List requests that a run spends on looking for files later than that."},
      {"path", "The array that holds the records."},
      {"csv", "What is not set here is detected in each file."},
      {"id", "Records with equal ids become one row."},
      {"time", "Fills _time. A record without it is a reject."},
      {"columns", "A value that does not fit its type is a reject. Other fields go to _rest."},
      {"mode", "merge: a row per id. append: a row per record. replace: for rewritten partitions."},
  }};
  for (const auto& [name, note] : kNotes) {
    if (name == key) return note;
  }
  return "";
}

// Wrapped. Keys and names in `text` may hold anything, so control characters go.
std::string CommentLines(std::string text, std::string_view first_lead, std::string_view lead) {
  constexpr size_t kWidth = 100;
  std::ranges::replace_if(text, absl::ascii_iscntrl, ' ');
  std::string lines;
  std::string line(first_lead);
  for (const absl::string_view word : absl::StrSplit(text, ' ', absl::SkipEmpty())) {
    if (line.size() > lead.size() && line.size() + 1 + word.size() > kWidth) {
      lines.append(std::exchange(line, std::string(lead))).append("\n");
    }
    line.append(" ").append(word.data(), word.size());
  }
  return lines + line + "\n";
}

std::string OnOneLine(const Settings& value) {
  if (!value.is_structured()) return DumpSettings(value);
  std::string text;
  for (const auto& item : value.items()) {
    if (!text.empty()) text += ", ";
    if (value.is_object()) text += DumpSettings(item.key()) + ": ";
    text += OnOneLine(item.value());
  }
  return value.is_object() ? "{" + text + "}" : "[" + text + "]";
}

// The file and its sections have a line for each setting, and `columns` one for each column.
std::string Block(const Settings& value, size_t depth) {
  const std::string indent(2 * (depth + 1), ' ');
  std::string text = value.is_object() ? "{" : "[";
  std::string_view separator = "\n";
  for (const auto& item : value.items()) {
    text += std::exchange(separator, ",\n");
    const std::string key = value.is_object() ? item.key() : "";
    if (!NoteOn(key).empty()) text += fmt::format("{}// {}\n", indent, NoteOn(key));
    text += indent;
    if (value.is_object()) text += DumpSettings(key) + ": ";
    const bool open = depth == 0 ? item.value().is_object() : key == "columns";
    text +=
        open && !item.value().empty() ? Block(item.value(), depth + 1) : OnOneLine(item.value());
  }
  return fmt::format("{}\n{}{}", text, indent.substr(2), value.is_object() ? '}' : ']');
}

}  // namespace

std::string RenderJson(const PipelineOptions& options, FilePart part) {
  return DumpSettings(AllSettings(options, part), 2) + "\n";
}

std::string RenderCommented(const PipelineOptions& options, FilePart part, std::string_view summary,
                            const Doubts& doubts) {
  std::string text = CommentLines(std::string(summary), "//", "//");
  if (!doubts.empty()) text += "//\n// To check:\n";
  for (const std::string& doubt : doubts) text += CommentLines(doubt, "//  -", "//   ");
  return text + Block(AllSettings(options, part), 0) + "\n";
}

}  // namespace partingest
