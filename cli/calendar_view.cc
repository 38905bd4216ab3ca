#include "cli/calendar_view.h"

#include <string_view>

#include "absl/time/civil_time.h"
#include "fmt/format.h"

namespace partingest::cli {
namespace {

struct Glyph {
  char character;
  std::string_view colour;
  std::string_view meaning;
};

constexpr Glyph kCompleteGlyph = {'#', "32", "complete"};
constexpr Glyph kLateGlyph = {'+', "32", "complete, had late objects"};
constexpr Glyph kOpenGlyph = {'o', "36", "open"};
constexpr Glyph kEmptyGlyph = {'-', "2", "empty"};
constexpr Glyph kUnseenGlyph = {'.', "2", "unseen"};
constexpr Glyph kFailedGlyph = {'X', "1;31", "failed"};
constexpr Glyph kLowGlyph = {'!', "1;33", "low, or lacks hours"};
constexpr Glyph kMissingGlyph = {'0', "1;33", "unusually empty"};

Glyph GlyphOf(const DayStatus& day) {
  if (day.flag != DayFlag::kNone) return day.flag == DayFlag::kEmpty ? kMissingGlyph : kLowGlyph;
  switch (day.state) {
    case PartitionState::kComplete:
      return day.objects_late > 0 ? kLateGlyph : kCompleteGlyph;
    case PartitionState::kOpen:
      return kOpenGlyph;
    case PartitionState::kEmpty:
      return kEmptyGlyph;
    case PartitionState::kFailed:
      return kFailedGlyph;
    case PartitionState::kUnseen:
      break;
  }
  return kUnseenGlyph;
}

std::string Paint(const Glyph& glyph, bool colour) {
  return colour ? fmt::format("\x1b[{}m{}\x1b[0m", glyph.colour, glyph.character)
                : fmt::format("{}", glyph.character);
}

std::string LegendLine(std::initializer_list<Glyph> glyphs, bool colour) {
  std::string line;
  for (const Glyph& glyph : glyphs) {
    line += fmt::format("{}{} {}", line.empty() ? "" : "   ", Paint(glyph, colour), glyph.meaning);
  }
  return line + '\n';
}

}  // namespace

std::string DrawCalendar(std::span<const DayStatus> days, bool colour) {
  const bool months = days.front().date.size() == std::string_view("2026-08").size();
  std::string text = months
                         ? "      Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"
                         : "         1       5         10        15        20        25        30";
  const size_t pitch = months ? 4 : 2;
  std::string row;
  size_t column = 0;
  for (const DayStatus& day : days) {
    if (row.empty() || !day.date.starts_with(row)) {
      row = day.date.substr(0, day.date.rfind('-'));
      text += fmt::format("\n{}{}", row, months ? "" : " ");
      column = 0;
    }
    absl::CivilDay date;
    absl::ParseLenientCivilTime(day.date, &date);
    const auto place = static_cast<size_t>(months ? date.month() : date.day());
    text += std::string((place - column) * pitch - 1, ' ') + Paint(GlyphOf(day), colour);
    column = place;
  }
  return text + "\n\n" +
         LegendLine({kCompleteGlyph, kLateGlyph, kOpenGlyph, kEmptyGlyph, kUnseenGlyph}, colour) +
         LegendLine({kFailedGlyph, kLowGlyph, kMissingGlyph}, colour);
}

}  // namespace partingest::cli
