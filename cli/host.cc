#include "cli/host.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "cli/text.h"
#include "fmt/format.h"

namespace partingest::cli {
namespace {

// In the order of LogEvent::Level.
constexpr std::array<std::string_view, 4> kLevelNames = {"debug", "info", "warning", "error"};

// None if no log was asked for.
std::optional<LogEvent::Level> LowestLevel(const Arguments& arguments, bool warns) {
  const auto* named = std::ranges::find(kLevelNames, arguments.Text("--log-level"));
  if (named != kLevelNames.end()) return static_cast<LogEvent::Level>(named - kLevelNames.begin());
  if (arguments.Has("--verbose")) return LogEvent::kDebug;
  if (arguments.Has("--log")) return LogEvent::kInfo;
  if (warns) return LogEvent::kWarning;
  return std::nullopt;
}

std::string LogTime(absl::Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", time, absl::UTCTimeZone());
}

std::string TextLogLine(const LogEvent& event) {
  std::string line =
      fmt::format("{} {:7} {}", LogTime(event.time), kLevelNames[event.level], event.name);
  for (const auto& [name, value] : event.fields) {
    const bool plain = !value.empty() && value.find_first_of(" \"") == std::string::npos;
    line += fmt::format(" {}={}", name, plain ? value : JsonString(value));
  }
  return Printable(line);
}

std::string JsonLogLine(const LogEvent& event) {
  std::string line = fmt::format(R"({{"time":"{}","level":"{}","event":{})", LogTime(event.time),
                                 kLevelNames[event.level], JsonString(event.name));
  for (const auto& [name, value] : event.fields) {
    line += fmt::format(",{}:{}", JsonString(name), JsonString(value));
  }
  return line + '}';
}

std::string ProgressLine(const Progress& progress) {
  return fmt::format("{}/{} partitions, {}/{} objects, {}, {}",
                     FormatCount(progress.partitions_done), FormatCount(progress.partitions_total),
                     FormatCount(progress.objects_done), FormatCount(progress.objects_total),
                     FormatBytes(progress.bytes_read),
                     FormatCount(progress.records_read, "record"));
}

}  // namespace

Host MakeHost(const Arguments& arguments, Console& console, bool warns) {
  Host host;
  if (const std::optional<LogEvent::Level> lowest = LowestLevel(arguments, warns)) {
    const auto format = arguments.Text("--log") == "json" ? JsonLogLine : TextLogLine;
    host.log = [&console, format, lowest](const LogEvent& event) {
      if (event.level >= *lowest) console.TellVerbatim(format(event));
    };
  }
  if (console.interactive()) {
    host.progress = [&console](const Progress& progress) {
      console.ShowProgress(ProgressLine(progress));
    };
  }
  return host;
}

}  // namespace partingest::cli
