#include <sched.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string_view>
#include <system_error>
#include <thread>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/nearest_name.h"
#include "base/status.h"
#include "fmt/format.h"
#include "model/dialect.h"
#include "model/layout/ranges.h"
#include "model/setting_checks.h"
#include "model/shaping.h"
#include "partingest/layout.h"
#include "partingest/options.h"

namespace partingest {
namespace {

constexpr size_t kLeastMemory = size_t{16} << 20;
constexpr size_t kMemoryPerThread = size_t{32} << 20;
constexpr size_t kLargestRecordSize = size_t{1} << 30;

absl::Status CheckName(std::string_view setting, std::string_view name) {
  if (name.empty()) return BadSetting(setting, "must not be empty");
  if (name.find('\0') != std::string_view::npos) return BadSetting(setting, "must not hold a NUL");
  return absl::OkStatus();
}

absl::Status CheckDistinctNames(std::string_view setting, const std::vector<std::string>& names) {
  std::set<std::string_view> seen;
  for (const std::string& name : names) {
    if (name.empty()) return BadSetting(setting, "holds an empty name");
    if (!seen.insert(name).second) {
      return BadSetting(setting, fmt::format("holds \"{}\" twice", name));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckGlobs(std::string_view setting, const std::vector<std::string>& globs) {
  for (const std::string& glob : globs) {
    if (glob.empty() || glob.starts_with('/') || glob.ends_with('/')) {
      return BadSetting(setting,
                        fmt::format("\"{}\" can match nothing, since a glob is matched against a "
                                    "whole file name or key; for a folder write \"NAME/*\"",
                                    glob));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckLayoutAndDates(const SourceOptions& source) {
  PARTINGEST_RETURN_IF_ERROR(
      internal::Annotate(Layout::Parse("", source.timezone).status(), "source.timezone"));
  const absl::StatusOr<Layout> layout = LayoutOf(source);
  PARTINGEST_RETURN_IF_ERROR(internal::Annotate(layout.status(), "source.layout"));
  if (source.min_objects > 0 && layout->period() == Period::kAll) {
    return BadSetting("source.min_objects",
                      "needs a source.layout with a date, since others never close");
  }
  const auto resolve = [&](const std::string& label, std::string_view otherwise) {
    return layout->Resolve(label.empty() ? otherwise : label);
  };
  const absl::StatusOr<PartitionRange> start = resolve(source.start, "0001-01");
  PARTINGEST_RETURN_IF_ERROR(internal::Annotate(start.status(), "source.start"));
  const absl::StatusOr<PartitionRange> end = resolve(source.end, "9999-12");
  PARTINGEST_RETURN_IF_ERROR(internal::Annotate(end.status(), "source.end"));
  if (start->first > end->last) {
    return BadSetting("source.end",
                      fmt::format("{} is before source.start, {}", source.end, source.start));
  }
  return absl::OkStatus();
}

// A file that stands in each folder where the layout ends.
absl::Status CheckFolderFile(const std::string& what, std::string_view name,
                             std::string_view layout) {
  if (name.find('/') != std::string_view::npos) {
    return BadSetting("source." + what, "must be a file name, without '/'");
  }
  if (name.empty() || layout.empty() || layout.ends_with('/')) return absl::OkStatus();
  return BadSetting("source." + what,
                    fmt::format("needs a source.layout that ends in '/', the {}'s folder", what));
}

absl::Status CheckSource(const SourceOptions& source) {
  PARTINGEST_RETURN_IF_ERROR(CheckLayoutAndDates(source));
  if (source.lateness < absl::ZeroDuration()) {
    return BadSetting("source.lateness", "must not be negative");
  }
  if (source.retention && *source.retention <= absl::ZeroDuration()) {
    return BadSetting("source.retention", "must be more than zero; leave it out for no limit");
  }
  PARTINGEST_RETURN_IF_ERROR(CheckRange("source.sweep", source.sweep, 0, 1'000'000'000));
  if (source.sweep_every && *source.sweep_every <= absl::ZeroDuration()) {
    return BadSetting("source.sweep_every", "must be more than zero; leave it out for none");
  }
  const std::string template_text = source.layout_policy ? "" : source.layout;
  PARTINGEST_RETURN_IF_ERROR(
      CheckRange("source.min_objects", source.min_objects, 0, 1'000'000'000));
  PARTINGEST_RETURN_IF_ERROR(CheckFolderFile("marker", source.marker, template_text));
  if (source.manifest == "*") {
    return BadSetting("source.manifest",
                      R"(needs the end of a name after its '*', as in "*manifest")");
  }
  PARTINGEST_RETURN_IF_ERROR(CheckFolderFile("manifest", source.manifest, template_text));
  PARTINGEST_RETURN_IF_ERROR(CheckGlobs("source.include", source.include));
  return CheckGlobs("source.exclude", source.exclude);
}

// The letters of a strptime pattern's conversions, without their flags and modifiers.
std::string Conversions(std::string_view format) {
  std::string letters;
  for (size_t at = format.find('%'); at != std::string_view::npos; at = format.find('%', at + 1)) {
    at = format.find_first_not_of("EO*:-_^#0123456789", at + 1);
    if (at == std::string_view::npos) break;
    if (format[at] != '%') letters.push_back(format[at]);
  }
  return letters;
}

// A pattern that leaves part of the date to a default would misread every value.
absl::Status CheckTimeFormat(std::string_view setting, std::string_view format) {
  if (format.empty() || format == kSpreadsheetTime || EpochScale(format)) return absl::OkStatus();
  const std::string letters = Conversions(format);
  const auto has = [&](std::string_view any) {
    return letters.find_first_of(any) != std::string::npos;
  };
  std::string_view problem;
  if (letters.empty()) {
    problem = R"(is not a strptime pattern such as "%d/%m/%Y", nor "spreadsheet", "epoch_s", )"
              R"("epoch_ms" or "epoch_us")";
  } else if (has("jUWVGg")) {
    problem =
        "counts days or weeks of the year, which is not supported; read the field as a string";
  } else if (!has("YyFDcxs")) {
    problem = "has no year; read the field as a string";
  } else if (has("de") && !has("mbBhFDcxs")) {
    problem = "has a day but no month; %m is the month and %M the minute";
  } else if (has("Il") && !has("pP")) {
    problem = "has a 12-hour clock but no %p; %H is the hour of 24";
  }
  if (problem.empty()) return absl::OkStatus();
  return BadSetting(setting, fmt::format("\"{}\" {}", format, problem));
}

absl::Status ResolveColumn(const std::string& setting, Column& column) {
  PARTINGEST_RETURN_IF_ERROR(CheckName(setting + ".name", column.name));
  if (column.name.starts_with('_')) {
    return BadSetting(setting + ".name",
                      fmt::format("names that start with '_' are the table's own; choose another "
                                  "and add \"from\": \"{}\"",
                                  column.name));
  }
  PARTINGEST_RETURN_IF_ERROR(
      internal::Annotate(ParseColumnType(ToString(column.type)).status(), setting + ".type"));
  const int origins = int{!column.from.empty()} + int{!column.from_key.empty()} +
                      int{!column.from_document.empty()};
  if (origins > 1) {
    return BadSetting(
        setting,
        fmt::format("has both {} and {}; keep one", column.from.empty() ? "from_key" : "from",
                    column.from_document.empty() ? "from_key" : "from_document"));
  }
  if (!column.format.empty() && column.type.kind != ColumnType::kTimestamp &&
      column.type.kind != ColumnType::kDate) {
    return BadSetting(setting + ".format", "is only for timestamp and date columns");
  }
  if (origins == 0) column.from = column.name;
  return CheckTimeFormat(setting + ".format", column.format);
}

absl::Status ResolveColumns(std::vector<Column>& columns, int limit) {
  if (columns.size() > static_cast<size_t>(limit)) {
    return BadSetting("records.columns", fmt::format("{} columns are more than limits.columns, {}",
                                                     columns.size(), limit));
  }
  // Databases fold the case of names.
  std::map<std::string, size_t> seen;
  for (size_t i = 0; i < columns.size(); ++i) {
    const std::string setting = fmt::format("records.columns[{}]", i);
    PARTINGEST_RETURN_IF_ERROR(ResolveColumn(setting, columns[i]));
    const auto [first, added] = seen.emplace(absl::AsciiStrToLower(columns[i].name), i);
    if (!added) {
      return BadSetting(setting + ".name",
                        fmt::format("\"{}\" repeats \"{}\"; names must differ in more than case",
                                    columns[i].name, columns[first->second].name));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckOrderBy(const RecordOptions& records) {
  if (records.order_by.empty()) return absl::OkStatus();
  std::vector<std::string_view> names;
  for (const Column& column : records.columns) {
    if (column.name == records.order_by) return absl::OkStatus();
    names.emplace_back(column.name);
  }
  return BadSetting("records.order_by",
                    fmt::format("\"{}\" is not declared in records.columns{}", records.order_by,
                                DidYouMean(records.order_by, names)));
}

absl::Status ResolveRecords(RecordOptions& records, const Limits& limits) {
  PARTINGEST_RETURN_IF_ERROR(CheckName("records.format", records.format));
  PARTINGEST_RETURN_IF_ERROR(ResolveCsv(records.csv));
  PARTINGEST_RETURN_IF_ERROR(CheckDistinctNames("records.csv.names", records.csv.names));
  PARTINGEST_RETURN_IF_ERROR(CheckGlobs("records.members", records.members));
  PARTINGEST_RETURN_IF_ERROR(CheckDistinctNames("records.id", records.id));
  PARTINGEST_RETURN_IF_ERROR(CheckTimeFormat("records.time_format", records.time_format));
  const bool is_share = records.max_rejected >= 0 && records.max_rejected <= 1;  // Not NaN either.
  if (!is_share) {
    return BadSetting("records.max_rejected",
                      fmt::format("must be a share from 0 to 1, not {}", records.max_rejected));
  }
  PARTINGEST_RETURN_IF_ERROR(ResolveColumns(records.columns, limits.columns));
  return CheckOrderBy(records);
}

absl::Status ResolveSink(PipelineOptions& options) {
  SinkOptions& sink = options.sink;
  if (sink.table.empty()) sink.table = options.name;
  const bool has_id = !options.records.id.empty();
  if (!sink.mode) sink.mode = has_id ? Mode::kMerge : Mode::kAppend;
  if (sink.mode == Mode::kMerge && !has_id) {
    return BadSetting("sink.mode", "merge needs records.id; set it, or choose append or replace");
  }
  return CheckName("sink.table", sink.table);
}

int UsableCores() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return static_cast<int>(std::thread::hardware_concurrency());
}

absl::Status ResolveLimits(Limits& limits) {
  if (limits.memory < kLeastMemory) {
    return BadSetting("limits.memory",
                      fmt::format("must be at least 16MiB, not {} bytes", limits.memory));
  }
  if (limits.record_size == 0 || limits.record_size > kLargestRecordSize) {
    return BadSetting("limits.record_size", "must be from 1 byte to 1GiB");
  }
  constexpr int kMostThreads = 1024;
  PARTINGEST_RETURN_IF_ERROR(CheckRange("limits.threads", limits.threads, 0, kMostThreads));
  PARTINGEST_RETURN_IF_ERROR(CheckRange("limits.requests", limits.requests, 1, 4096));
  PARTINGEST_RETURN_IF_ERROR(CheckRange("limits.nesting", limits.nesting, 1, 1000));
  PARTINGEST_RETURN_IF_ERROR(CheckRange("limits.columns", limits.columns, 1, 1'000'000));
  PARTINGEST_RETURN_IF_ERROR(CheckRange("limits.expansion", limits.expansion, 1, 1'000'000));
  if (limits.lease <= absl::ZeroDuration()) {
    return BadSetting("limits.lease", "must be more than zero");
  }
  if (limits.threads == 0) {
    const size_t affordable = std::min<size_t>(limits.memory / kMemoryPerThread, kMostThreads);
    limits.threads = std::max(1, std::min(UsableCores(), static_cast<int>(affordable)));
  }
  if (limits.temp_dir.empty()) {
    std::error_code error;
    limits.temp_dir = std::filesystem::temp_directory_path(error).string();
    if (error) limits.temp_dir = "/tmp";
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<PipelineOptions> ResolveOptions(PipelineOptions options) {
  PARTINGEST_RETURN_IF_ERROR(CheckName("name", options.name));
  PARTINGEST_RETURN_IF_ERROR(CheckSource(options.source));
  PARTINGEST_RETURN_IF_ERROR(ResolveLimits(options.limits));
  PARTINGEST_RETURN_IF_ERROR(ResolveRecords(options.records, options.limits));
  PARTINGEST_RETURN_IF_ERROR(ResolveSink(options));
  PARTINGEST_RETURN_IF_ERROR(ResolveShaping(options));
  return options;
}

}  // namespace partingest
