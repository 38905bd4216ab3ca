#pragma once

// The pieces of the report and cost pages. Every std::string here is markup; text gets in only
// through HtmlText.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "partingest/inspect.h"

namespace partingest {

// Any bytes as the text of an element or of a quoted attribute, cut to a bounded length. Control
// characters, and the high bytes of text that is not UTF-8, show as \xNN.
std::string HtmlText(std::string_view text);

// "1.2M".
std::string ShortNumber(int64_t number);

// A line of text about a day, for a tooltip or a table.
std::string DescribeDay(const DayStatus& day);

// A column for each week, or a row for each year if the days are months. `days` is not empty.
std::string CalendarChart(std::span<const DayStatus> days, bool months);

struct Bar {
  int64_t value = 0;
  // A class of the style sheet.
  std::string_view style;
  // Text: under the axis, where there is room, and in the tooltip.
  std::string label;
  std::string tooltip;
};

// The widths that fill a section.
inline constexpr int kWideChart = 1038;
inline constexpr int kHalfChart = 496;

struct BarChartOptions {
  // Text that names the chart to a screen reader.
  std::string_view title;
  int width = 0;
  // The room that a label needs.
  int label_width = 0;
  bool show_values = false;
  // A value as text.
  std::string (*format)(int64_t) = ShortNumber;
};

// `bars` is not empty.
std::string BarChart(std::span<const Bar> bars, const BarChartOptions& options);

// In these `summary`, `subtitle` and a page's `title` are text.
std::string PageSection(std::string_view id, std::string_view title, std::string_view summary,
                        std::string_view body = "");
std::string WholePage(std::string_view title, std::string_view subtitle, std::string_view body);

}  // namespace partingest
