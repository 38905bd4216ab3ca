#include <algorithm>
#include <cmath>
#include <span>

#include "base/count_text.h"
#include "fmt/format.h"
#include "partingest/cost.h"
#include "services/cost/discoveries.h"
#include "services/monitor/html.h"

namespace partingest {
namespace {

// A chart's values are whole numbers, so money is drawn in these.
constexpr double kUnitsPerDollar = 1e6;

std::string ShortDollars(int64_t units) {
  const double dollars = static_cast<double>(units) / kUnitsPerDollar;
  if (dollars >= 10 || units == 0) return "$" + ShortNumber(std::llround(dollars));
  return dollars >= 0.01 ? fmt::format("${:.2f}", dollars) : fmt::format("${:.1g}", dollars);
}

// A group of bars for each year.
std::string GrowthChart(const CostForecast& forecast, std::span<const Discovery> discoveries,
                        bool money) {
  std::vector<Bar> bars;
  for (const CostPrediction& then : forecast.predictions) {
    if (!bars.empty()) bars.push_back({.style = "unseen"});
    for (const Discovery& discovery : discoveries) {
      const DiscoveryCost& cost = then.*discovery.cost;
      const double value = money ? cost.month.dollars * kUnitsPerDollar : cost.run.list_requests;
      const std::string when = FormatYears(then.years);
      bars.push_back({.value = std::llround(std::min(value, 1e17)),
                      .style = discovery.style,
                      .label = &discovery == &discoveries.front() ? when : "",
                      .tooltip = fmt::format(
                          "{}, {}: {}", discovery.name, when,
                          money ? FormatDollars(cost.month.dollars) : FormatAverage(value))});
    }
  }
  std::string legend;
  for (const Discovery& discovery : discoveries) {
    legend += fmt::format(R"(<span><i class="{}"></i>{}</span>)", discovery.style, discovery.name);
  }
  const std::string_view title = money ? "Cost of a month" : "List requests in a run";
  return PageSection(money ? "money" : "requests", title, "As history grows.",
                     fmt::format(R"({}<p class="legend">{}</p>)",
                                 BarChart(bars, {.title = title,
                                                 .width = kWideChart,
                                                 .label_width = 60,
                                                 .show_values = true,
                                                 .format = money ? ShortDollars : ShortNumber}),
                                 legend));
}

// Each text in an element of its own.
std::string Elements(std::string_view tag, const std::vector<std::string>& texts) {
  std::string html;
  for (const std::string& text : texts) html += fmt::format("<{0}>{1}</{0}>", tag, HtmlText(text));
  return html;
}

std::string CostTableSection(const CostTable& table, size_t number) {
  std::string rows = "<tr>" + Elements("th", table.headings) + "</tr>\n";
  for (const auto& row : table.rows) rows += "<tr>" + Elements("td", row) + "</tr>\n";
  return PageSection(fmt::format("table-{}", number), table.title, "",
                     R"(<table class="figures">)" + rows + "</table>");
}

}  // namespace

std::string RenderCostPage(const CostForecast& forecast, std::string_view title) {
  const CostSheet sheet = DescribeCost(forecast);
  std::string body =
      PageSection("findings", "Findings", "", "<ul>" + Elements("li", sheet.findings) + "</ul>");
  if (!forecast.predictions.empty()) {
    body += GrowthChart(forecast, std::span(kDiscoveries).first(2), /*money=*/false);
    body += GrowthChart(forecast, kDiscoveries, /*money=*/true);
  }
  for (size_t i = 0; i < sheet.tables.size(); ++i) body += CostTableSection(sheet.tables[i], i + 1);
  body += PageSection(
      "assumptions", "Assumptions",
      "Flat: the keys have no date, so each run lists them all. Partitioned: each period has its "
      "own prefix, so a run lists the recent ones and sweeps a few of the rest. Inventory: the "
      "store reports all its keys. Queue: the store sends an event for each new object.",
      "<ul>" + Elements("li", sheet.assumptions) + "</ul>");
  return WholePage(title, "What it costs to find new objects, as partingest predicts it",
                   "<main>\n" + body + "</main>");
}

}  // namespace partingest
