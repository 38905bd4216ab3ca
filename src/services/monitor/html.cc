#include "services/monitor/html.h"

#include <algorithm>
#include <array>

#include "base/count_text.h"
#include "base/text.h"
#include "fmt/format.h"
#include "services/monitor/page_style.h"
#include "services/status/days.h"
#include "simdjson.h"

namespace partingest {
namespace {

// The longest key that the cloud stores allow.
constexpr size_t kLongestHtmlText = 1024;

constexpr std::array<std::string_view, 12> kMonthLabels = {
    "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};

std::string SvgText(double x, double y, std::string_view anchor, std::string_view text) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor,
                     HtmlText(text));
}

std::string Svg(int64_t width, int64_t height, std::string_view title, std::string_view body) {
  return fmt::format(
      R"(<svg width="{0}" viewBox="0 0 {0} {1}" role="img" aria-label="{2}">{3}</svg>)", width,
      height, HtmlText(title), body);
}

// A mark as well as a colour tells apart the days that need a look.
std::string CalendarCell(const DayStatus& day, int64_t x, int64_t y, int64_t size) {
  std::string_view style = ToString(day.state);
  std::string_view mark;
  if (day.state == PartitionState::kFailed) {
    mark = "&#215;";
  } else if (day.flag != DayFlag::kNone) {
    style = "flagged";
    mark = day.flag == DayFlag::kEmpty ? "0" : "!";
  } else if (day.objects_late > 0) {
    mark = "+";
  }
  std::string cell = fmt::format(
      R"(<rect class="{}" x="{}" y="{}" width="{}" height="{}" rx="3"><title>{}</title>)"
      "</rect>",
      style, x, y, size, size, HtmlText(DescribeDay(day)));
  if (mark.empty()) return cell;
  return cell + fmt::format(R"(<text class="mark" x="{}" y="{}">{}</text>)", x + size / 2,
                            y + size / 2 + 4, mark);
}

constexpr int64_t kCalendarLeft = 38;
constexpr int64_t kCalendarTop = 20;

std::string MonthsCalendar(std::span<const DayStatus> months) {
  constexpr int64_t kPitch = 34;
  constexpr int64_t kMiddle = 15;
  const int64_t first_year = DayNumber(months.front().date) / 12;
  const int64_t years = DayNumber(months.back().date) / 12 - first_year + 1;
  std::string body;
  for (int64_t month = 0; month < 12; ++month) {
    body += SvgText(static_cast<double>(kCalendarLeft + month * kPitch + kMiddle), 12, "middle",
                    kMonthLabels[month]);
  }
  for (int64_t row = 0; row < years; ++row) {
    body += SvgText(0, static_cast<double>(kCalendarTop + row * kPitch + kMiddle + 4), "start",
                    std::to_string(first_year + row));
  }
  for (const DayStatus& month : months) {
    const int64_t number = DayNumber(month.date);
    body += CalendarCell(month, kCalendarLeft + number % 12 * kPitch,
                         kCalendarTop + (number / 12 - first_year) * kPitch, 2 * kMiddle);
  }
  return Svg(kCalendarLeft + 12 * kPitch, kCalendarTop + years * kPitch, "State by month", body);
}

std::string WeeksCalendar(std::span<const DayStatus> days) {
  const int64_t first_week = DayNumber(days.front().date) / 7;
  const int64_t weeks = DayNumber(days.back().date) / 7 - first_week + 1;
  const int64_t pitch = std::clamp<int64_t>(1000 / weeks, 18, 24);
  std::string body;
  int64_t row = 0;
  for (const std::string_view name : {"Mon", "Wed", "Fri", "Sun"}) {
    const int64_t baseline = kCalendarTop + row * pitch + pitch / 2 + 3;
    body += SvgText(0, static_cast<double>(baseline), "start", name);
    row += 2;
  }
  for (const DayStatus& day : days) {
    const int64_t number = DayNumber(day.date);
    const int64_t x = kCalendarLeft + (number / 7 - first_week) * pitch;
    const absl::CivilDay date = absl::CivilDay(1, 1, 1) + number;
    // The first month is named only if its name ends before the next begins.
    if (date.day() == 1 || (&day == &days.front() && date.day() < 15)) {
      body += SvgText(static_cast<double>(x), 12, "start", kMonthLabels[date.month() - 1]);
    }
    body += CalendarCell(day, x, kCalendarTop + number % 7 * pitch, pitch - 3);
  }
  return Svg(kCalendarLeft + (weeks + 1) * pitch, kCalendarTop + 7 * pitch, "State by day", body);
}

// The least even round number that is not below `value`, so that its half is round too.
int64_t AxisTop(int64_t value) {
  for (int64_t scale = 1;; scale *= 10) {
    for (const int64_t step : {2, 4, 6, 8, 10}) {
      if (step * scale >= value) return step * scale;
    }
  }
}

}  // namespace

std::string HtmlText(std::string_view text) {
  const bool utf8 = simdjson::validate_utf8(text.data(), text.size());
  const std::string_view shown =
      utf8 ? Utf8Prefix(text, kLongestHtmlText) : text.substr(0, kLongestHtmlText);
  std::string html;
  for (const char c : shown) {
    const auto byte = static_cast<uint8_t>(c);
    if (byte < 0x20 || byte == 0x7F || (byte >= 0x80 && !utf8)) {
      html += fmt::format("\\x{:02x}", byte);
    } else if (c == '<' || c == '>' || c == '&' || c == '"' || c == '\'') {
      html += fmt::format("&#{};", static_cast<int>(byte));
    } else {
      html += c;
    }
  }
  return shown.size() < text.size() ? html + "&#8230;" : html;
}

std::string ShortNumber(int64_t number) {
  if (number < 1000) return std::to_string(number);
  constexpr std::string_view kSuffixes = "kMGTPE";
  double scaled = static_cast<double>(number) / 1000;
  size_t suffix = 0;
  for (; scaled >= 999.5; ++suffix) scaled /= 1000;
  return fmt::format("{:.3g}{}", scaled, kSuffixes[suffix]);
}

std::string DescribeDay(const DayStatus& day) {
  std::string text = fmt::format("{}: {}; records {}, objects {}", day.date, ToString(day.state),
                                 FormatCount(day.records), FormatCount(day.objects));
  if (day.objects_late > 0) text += ", late " + FormatCount(day.objects_late);
  if (day.objects_failed > 0) text += ", failed " + FormatCount(day.objects_failed);
  if (day.objects_vanished > 0) text += ", vanished " + FormatCount(day.objects_vanished);
  if (day.flag == DayFlag::kGaps)
    text += "; hours missing " + FormatCount(std::ssize(day.missing_hours));
  if (day.flag == DayFlag::kLow) text += "; usual records " + FormatCount(day.usual_records);
  return text;
}

std::string CalendarChart(std::span<const DayStatus> days, bool months) {
  return months ? MonthsCalendar(days) : WeeksCalendar(days);
}

std::string BarChart(std::span<const Bar> bars, const BarChartOptions& options) {
  constexpr double kLeft = 40;
  constexpr double kBase = 140;
  constexpr double kHeight = 124;
  constexpr double kWidestPitch = 48;
  const int64_t top = AxisTop(std::ranges::max(bars, {}, &Bar::value).value);
  const auto height_of = [&](int64_t value) {
    return kHeight * static_cast<double>(value) / static_cast<double>(top);
  };
  std::string body;
  for (const int64_t tick : {int64_t{0}, top / 2, top}) {
    const double y = kBase - height_of(tick);
    body += fmt::format(R"(<path class="grid" d="M{} {:.1f}H{}"/>)", kLeft, y, options.width);
    body += SvgText(kLeft - 6, y + 4, "end", options.format(tick));
  }
  const double pitch =
      std::min((options.width - kLeft) / static_cast<double>(bars.size()), kWidestPitch);
  const double half_label = options.label_width / 2.0;
  double x = kLeft;
  double labelled_to = 0;
  for (const Bar& bar : bars) {
    // One object among a million is the one that matters, and must show.
    const double height = bar.value > 0 || bar.style == "failed" || bar.style == "flagged"
                              ? std::max(height_of(bar.value), 2.0)
                              : 0;
    body += fmt::format(
        R"(<rect class="{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" rx="1">)"
        "<title>{}</title></rect>",
        bar.style, x + pitch * 0.1, kBase - height, pitch * 0.8, height, HtmlText(bar.tooltip));
    const double middle = x + pitch / 2;
    if (options.show_values && bar.value > 0) {
      body += SvgText(middle, kBase - height - 4, "middle", options.format(bar.value));
    }
    if (!bar.label.empty() && middle - half_label >= labelled_to &&
        middle + half_label <= options.width) {
      body += SvgText(middle, kBase + 16, "middle", bar.label);
      labelled_to = middle + half_label;
    }
    x += pitch;
  }
  return Svg(options.width, static_cast<int64_t>(kBase) + 20, options.title, body);
}

std::string PageSection(std::string_view id, std::string_view title, std::string_view summary,
                        std::string_view body) {
  const bool half = id == "lateness" || id == "cost";
  return fmt::format("<section id=\"{}\"{}><h2>{}</h2><p>{}</p>{}</section>\n", id,
                     half ? "" : " class=\"wide\"", title, HtmlText(summary), body);
}

std::string WholePage(std::string_view title, std::string_view subtitle, std::string_view body) {
  return fmt::format(R"html(<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0} - partingest report</title>
<style>{1}</style></head>
<body><header><h1>{0}</h1><p>{2}</p></header>
{3}</body></html>
)html",
                     HtmlText(title), kPageStyle, HtmlText(subtitle), body);
}

}  // namespace partingest
