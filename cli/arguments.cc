#include "cli/arguments.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "fmt/format.h"
#include "partingest/pipeline_file.h"

namespace partingest::cli {
namespace {

// An empty value is most often a script's unset variable, and must not pass for "not given".
std::optional<std::string> AsText(const std::string& text) {
  if (text.empty()) return std::nullopt;
  return text;
}

std::optional<std::string> AsChoice(const std::string& text, std::string_view choices) {
  const std::vector<std::string> names = absl::StrSplit(internal::ToAbsl(choices), '|');
  if (std::ranges::find(names, text) == names.end()) return std::nullopt;
  return text;
}

std::optional<int64_t> AsCount(const std::string& text) {
  int64_t count = 0;
  if (!absl::SimpleAtoi(text, &count) || count < 0) return std::nullopt;
  return count;
}

std::optional<double> AsNumber(const std::string& text) {
  double number = 0;
  if (!absl::SimpleAtod(text, &number) || !std::isfinite(number) || number < 0) return std::nullopt;
  return number;
}

std::optional<int64_t> AsSize(const std::string& text) {
  const absl::StatusOr<size_t> size = ParseSize(text);
  if (!size.ok()) return std::nullopt;
  return static_cast<int64_t>(*size);
}

std::optional<absl::Duration> AsDuration(const std::string& text) {
  const absl::StatusOr<absl::Duration> duration = partingest::ParseDuration(text);
  if (!duration.ok()) return std::nullopt;
  return *duration;
}

std::optional<absl::Time> AsTime(const std::string& text) {
  absl::Time time;
  if (!absl::ParseTime(absl::RFC3339_full, text, &time, nullptr)) return std::nullopt;
  const absl::civil_year_t year = absl::ToCivilYear(time, absl::UTCTimeZone()).year();
  if (year < 1000 || year > 9998) return std::nullopt;
  return time;
}

}  // namespace

template <typename T>
absl::Status Arguments::Store(const Option& option, const std::string& text,
                              const std::optional<T>& value, std::string_view expected) {
  if (!value) {
    return absl::InvalidArgumentError(
        fmt::format("{} takes {}, not \"{}\"", option.name, expected, text));
  }
  if (!option.repeats) values_.erase(std::string(option.name));
  values_.emplace(option.name, *value);
  return absl::OkStatus();
}

std::vector<std::string> Arguments::Texts(std::string_view name) const {
  std::vector<std::string> texts;
  for (auto [at, end] = values_.equal_range(name); at != end; ++at)
    texts.push_back(std::get<std::string>(at->second));
  return texts;
}

absl::Status Arguments::Set(const Option& option, const std::string& text) {
  switch (option.kind) {
    case Option::kFlag:
      return Store(option, text, std::optional(text), "");
    case Option::kText:
      return Store(option, text, AsText(text), "a value");
    case Option::kChoice:
      return Store(option, text, AsChoice(text, option.value), option.value);
    case Option::kCount:
      return Store(option, text, AsCount(text), "a whole number from 0");
    case Option::kNumber:
      return Store(option, text, AsNumber(text), "a number from 0");
    case Option::kSize:
      return Store(option, text, AsSize(text), "a size such as 500MB or 2GiB");
    case Option::kDuration:
      return Store(option, text, AsDuration(text), "a duration such as 90s, 10m or 3d");
    case Option::kTime:
      return Store(option, text, AsTime(text), "an RFC 3339 time such as 2026-08-04T12:00:00Z");
  }
  return absl::InternalError("unknown kind of option");
}

}  // namespace partingest::cli
