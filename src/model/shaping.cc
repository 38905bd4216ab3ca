#include "model/shaping.h"

#include <algorithm>

#include "base/digest.h"
#include "base/status.h"
#include "base/text.h"
#include "fmt/format.h"
#include "model/setting_checks.h"

namespace partingest {
namespace {

absl::Status CheckConditions(std::string_view setting, const std::vector<Condition>& conditions) {
  for (const Condition& condition : conditions) {
    if (condition.empty())
      return BadSetting(setting, "names no field, so every record would meet it");
    for (const auto& [field, values] : condition) {
      if (field.empty()) return BadSetting(setting, "holds an empty name");
      if (values.empty()) return BadSetting(setting, fmt::format(R"(gives "{}" no value)", field));
    }
  }
  return absl::OkStatus();
}

// A header matches whatever its case and spacing, so two spellings can be one field.
bool NamesHidden(const std::vector<std::string>& hidden, const std::string& path) {
  return !path.empty() && std::ranges::any_of(hidden, [&](const std::string& one) {
    return one == path || (path.find('.') == std::string::npos &&
                           one.find('.') == std::string::npos && FoldName(one) == FoldName(path));
  });
}

absl::Status CheckShapedColumn(const std::string& setting, const Column& column,
                               const RecordOptions& records) {
  if (!column.from_document.empty() && records.path.empty()) {
    return BadSetting(setting + ".from_document", "needs records.path, the array in the document");
  }
  if (column.hash == Column::kPlain) {
    if (!NamesHidden(HiddenPaths(records), column.from) &&
        !NamesHidden(HiddenPaths(records, /*of_document=*/true), column.from_document)) {
      return absl::OkStatus();
    }
    return BadSetting(setting,
                      "reads a field that is omitted or hashed; remove the column, or hash it");
  }
  if (column.type.kind != ColumnType::kString) {
    return BadSetting(setting + ".hash", "is only for string columns");
  }
  if (!column.from_key.empty()) {
    return BadSetting(setting + ".hash",
                      "cannot hide a part of the key, which every row has in _key");
  }
  if (column.hash == Column::kHmacSha256 && records.hash_key.empty()) {
    return BadSetting(setting + ".hash", R"(needs records.hash_key, such as "${HASH_KEY}")");
  }
  return absl::OkStatus();
}

absl::Status CheckIdAndTime(const RecordOptions& records) {
  const std::vector<std::string> hidden = HiddenPaths(records);
  for (const std::string& part : records.id) {
    const bool hashed = std::ranges::any_of(records.columns, [&](const Column& column) {
      return column.hash != Column::kPlain && (column.from == part || column.name == part);
    });
    if (hashed || !NamesHidden(hidden, part)) continue;
    return BadSetting(
        "records.id",
        fmt::format(R"("{}" is hidden, and _id would hold it; name a hashed column)", part));
  }
  if (!NamesHidden(hidden, records.time)) return absl::OkStatus();
  return BadSetting("records.time", "is hidden, and _time would hold it");
}

// What is hidden in every element of an array is hidden in the element that `path` goes through.
void HideInElements(std::string_view path, std::vector<std::string>& hidden) {
  for (size_t dot = path.find('.'); dot != std::string_view::npos; dot = path.find('.', dot + 1)) {
    const std::string_view array = path.substr(0, dot + 1);
    const std::string_view index = FirstStep(path.substr(dot + 1));
    for (size_t i = 0, count = IsArrayIndex(index) ? hidden.size() : 0; i < count; ++i) {
      if (!hidden[i].starts_with(array)) continue;
      const std::string below = hidden[i].substr(array.size());
      std::string variant = fmt::format("{}{}.{}", array, index, below);
      if (IsArrayIndex(FirstStep(below)) || std::ranges::count(hidden, variant) > 0) continue;
      hidden.push_back(std::move(variant));
    }
  }
}

}  // namespace

std::vector<std::string> HiddenPaths(const RecordOptions& records, bool of_document) {
  std::vector<std::string> paths = records.omit;
  for (const Column& column : records.columns) {
    if (column.hash == Column::kPlain) continue;
    if (!of_document && !column.from.empty()) paths.push_back(column.from);
    if (of_document && !column.from_document.empty()) paths.push_back(column.from_document);
  }
  // A column that takes the whole array must not bring its records' fields back.
  if (of_document) {
    for (const std::string& path : HiddenPaths(records)) paths.push_back(records.path + "." + path);
  }
  for (const Column& column : records.columns) {
    HideInElements(of_document ? column.from_document : column.from, paths);
  }
  for (const std::string& part : records.id) HideInElements(part, paths);
  HideInElements(records.time, paths);
  return paths;
}

bool HidesValues(const RecordOptions& records) {
  return !records.rest || !records.omit.empty() || !records.hash_key.empty() ||
         std::ranges::any_of(records.columns,
                             [](const Column& column) { return column.hash != Column::kPlain; });
}

bool ReadsDocuments(const RecordOptions& records) {
  return std::ranges::any_of(records.columns,
                             [](const Column& column) { return !column.from_document.empty(); });
}

std::string KeyCheck(const RecordOptions& records) {
  if (records.hash_key.empty()) return "";
  return std::string(TextHasher(records.hash_key).HexOf("partingest key check").substr(0, 16));
}

absl::Status ResolveShaping(PipelineOptions& options) {
  const RecordOptions& records = options.records;
  PARTINGEST_RETURN_IF_ERROR(CheckConditions("records.keep_if", records.keep_if));
  PARTINGEST_RETURN_IF_ERROR(CheckConditions("records.drop_if", records.drop_if));
  if (std::ranges::count(records.omit, "") > 0)
    return BadSetting("records.omit", "holds an empty name");
  constexpr size_t kShortestKey = 16;
  if (!records.hash_key.empty() && records.hash_key.size() < kShortestKey) {
    return BadSetting("records.hash_key", "must have at least 16 characters, or it can be guessed");
  }
  for (size_t i = 0; i < records.columns.size(); ++i) {
    PARTINGEST_RETURN_IF_ERROR(
        CheckShapedColumn(fmt::format("records.columns[{}]", i), records.columns[i], records));
  }
  PARTINGEST_RETURN_IF_ERROR(CheckIdAndTime(records));
  if (!records.rest && (records.on_mismatch == OnMismatch::kRest || records.evolve)) {
    return BadSetting(records.evolve ? "records.evolve" : "records.on_mismatch",
                      "needs _rest for the values that do not fit, and records.rest is false");
  }

  SourceOptions& source = options.source;
  const bool replaces = options.sink.mode == Mode::kReplace;
  if (source.latest != Latest::kAll && !replaces) {
    return BadSetting("source.latest", R"(needs the sink.mode "replace")");
  }
  // AWS names the manifest of a cost report so, and restates the month under it.
  if (replaces && source.latest == Latest::kAll && source.manifest.ends_with("-Manifest.json")) {
    source.latest = Latest::kFolder;
  }
  return absl::OkStatus();
}

}  // namespace partingest
