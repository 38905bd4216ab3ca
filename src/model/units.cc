#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "base/status.h"
#include "fmt/format.h"
#include "partingest/pipeline_file.h"

namespace partingest {
namespace {

struct Unit {
  std::string_view name;
  double factor;
};

std::string_view TakeRun(std::string_view& text, std::string_view characters) {
  const std::string_view run = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(run.size());
  return run;
}

// Takes a number and its unit from the start of `text`.
std::optional<double> TakeQuantity(std::string_view& text, std::span<const Unit> units) {
  double number = 0;
  if (!absl::SimpleAtod(internal::ToAbsl(TakeRun(text, "0123456789.")), &number)) {
    return std::nullopt;
  }
  TakeRun(text, " ");
  const std::string_view name = TakeRun(text, "abcdefghijklmnopqrstuvwxyz");
  TakeRun(text, " ");
  const auto unit = std::ranges::find(units, name, &Unit::name);
  if (unit == units.end()) return std::nullopt;
  return number * unit->factor;
}

}  // namespace

absl::StatusOr<absl::Duration> ParseDuration(std::string_view text) {
  constexpr std::array<Unit, 6> kMillis = {
      {{"ms", 1}, {"s", 1e3}, {"m", 60e3}, {"h", 3600e3}, {"d", 86400e3}, {"w", 7 * 86400e3}}};
  // A thousand years: times plus such a duration stay far from overflow.
  constexpr double kLongest = 365'000 * 86400e3;
  if (text == "0") return absl::ZeroDuration();
  double millis = 0;
  std::string_view rest = text;
  do {
    const std::optional<double> part = TakeQuantity(rest, kMillis);
    if (!part) {
      return absl::InvalidArgumentError(
          fmt::format(R"("{}" is not a duration such as "90s", "10m", "3d" or "1d12h")", text));
    }
    millis += *part;
  } while (!rest.empty());
  if (millis > kLongest) {
    return absl::InvalidArgumentError(fmt::format("\"{}\" is over a thousand years", text));
  }
  return absl::Milliseconds(millis);
}

absl::StatusOr<size_t> ParseSize(std::string_view text) {
  constexpr std::array<Unit, 10> kBytes = {{{"", 1},
                                            {"b", 1},
                                            {"kb", 1e3},
                                            {"mb", 1e6},
                                            {"gb", 1e9},
                                            {"tb", 1e12},
                                            {"kib", 0x1p10},
                                            {"mib", 0x1p20},
                                            {"gib", 0x1p30},
                                            {"tib", 0x1p40}}};
  constexpr double kLargest = 0x1p52;
  const std::string lower = absl::AsciiStrToLower(internal::ToAbsl(text));
  std::string_view rest = lower;
  const std::optional<double> bytes = TakeQuantity(rest, kBytes);
  if (!bytes || !rest.empty() || *bytes > kLargest) {
    return absl::InvalidArgumentError(
        fmt::format(R"("{}" is not a size such as "512KiB", "256MiB" or "2GB")", text));
  }
  return static_cast<size_t>(*bytes);
}

}  // namespace partingest
