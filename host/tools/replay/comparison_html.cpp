#include <fmt/format.h>

#include <array>
#include <cmath>

#include "base/html_text.hpp"
#include "scoria/text.hpp"
#include "tools/replay/comparison.hpp"

namespace scoria::host {
namespace {

constexpr std::string_view page_head = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Scoria replay</title>
<style>
:root { color-scheme: light dark; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.5rem; margin: 0; }
h2 { font-size: 1rem; margin: 0; }
p, h2, li { overflow-wrap: anywhere; }
#verdict { border-left: 4px solid #009e73; background: #009e7322; padding: .6rem .9rem; }
.best { background: #009e7322; font-weight: bold; }
.best small { font-weight: normal; margin-right: .6rem; }
.scrolls { overflow-x: auto; }
table { border-collapse: collapse; margin: 1.5rem 0; font-variant-numeric: tabular-nums; }
th, td { padding: .35rem .9rem; border-bottom: 1px solid #8885; text-align: right; }
td { white-space: nowrap; }
th:first-child { text-align: left; padding-left: 0; font-weight: normal; }
ul { display: flex; flex-wrap: wrap; gap: 0 1.5rem; list-style: none; padding: 0; }
.charts { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(22rem, 100%), 1fr)); gap: 1.5rem; }
text { fill: currentColor; font-size: 16px; }
.grid { stroke: #8884; }
.series { fill: none; stroke-width: 2; stroke-linejoin: round; }
</style></head><body>
<h1>Scoria replay</h1>
)";

// The plot's edges within a chart of 560 by 340.
constexpr double plot_left = 56;
constexpr double plot_right = 540;
constexpr double plot_top = 14;
constexpr double plot_bottom = 290;

/// Okabe and Ito's colours, with dashes so that colour is not all that tells lines apart.
std::string stroke_of(size_t candidate) {
  constexpr std::array colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"};
  constexpr std::array dashes{"none", "7 3", "2 3", "9 3 2 3", "13 4"};
  return fmt::format(R"(class="series" stroke="{}" stroke-dasharray="{}")",
                     colours[candidate % colours.size()], dashes[candidate % dashes.size()]);
}

/// An axis runs from 0 to a round number.
struct Axis {
  explicit Axis(double highest) {
    constexpr double most_steps = 7;
    if (highest <= 0) return;
    const double unit = std::pow(10, std::floor(std::log10(highest / most_steps)));
    for (const double multiple : {10, 5, 2, 1}) {
      if (multiple * unit * most_steps >= highest) step = multiple * unit;
    }
    steps = static_cast<int>(std::ceil(highest / step));
  }

  double place(double value, double from, double to) const {
    return from + (to - from) * value / (step * steps);
  }

  double step = 1;
  int steps = 1;
};

std::string grid_of(const Axis& across, const Axis& up) {
  std::string svg;
  for (int i = 0; i <= up.steps; ++i) {
    const double y = up.place(i * up.step, plot_bottom, plot_top);
    svg += fmt::format(
        R"(<path class="grid" d="M{} {:.1f}H{}"/><text x="{}" y="{:.1f}" text-anchor="end">{:g}</text>)",
        plot_left, y, plot_right, plot_left - 8, y + 4, i * up.step);
  }
  for (int i = 0; i <= across.steps; ++i) {
    const double x = across.place(i * across.step, plot_left, plot_right);
    svg += fmt::format(
        R"(<path class="grid" d="M{0:.1f} {1}V{2}"/><text x="{0:.1f}" y="{3}" text-anchor="middle">{4:g}</text>)",
        x, plot_top, plot_bottom, plot_bottom + 18, i * across.step);
  }
  return svg;
}

std::string chart_of(const Comparison& comparison, size_t index) {
  std::vector<Curve> curves;
  double highest = 0;
  for (const Candidate& candidate : comparison.candidates)
    highest = std::max(highest, std::ranges::max(curves.emplace_back(candidate.mean_curve(index)).values));
  const Curve& first = curves.front();
  const Axis across(first.x_step * static_cast<double>(first.values.size() - 1));
  const Axis up(highest);

  std::string html = fmt::format(
      R"(<section><h2>{0}</h2><svg viewBox="0 0 560 340" role="img" aria-label="{0}">{1})"
      R"(<text x="{2}" y="332" text-anchor="middle">{3}</text>)",
      html_text(first.title), grid_of(across, up), (plot_left + plot_right) / 2, html_text(first.x_label));
  for (size_t i = 0; i < curves.size(); ++i) {
    std::string points;
    for (size_t at = 0; at < curves[i].values.size(); ++at) {
      points += fmt::format("{:.1f},{:.1f} ",
                            across.place(first.x_step * static_cast<double>(at), plot_left, plot_right),
                            up.place(curves[i].values[at], plot_bottom, plot_top));
    }
    html += fmt::format("\n<polyline {} points=\"{}\"><title>{}</title></polyline>", stroke_of(i), points,
                        html_text(comparison.candidates[i].name));
  }
  return html + "</svg></section>\n";
}

std::string figures_of(const Comparison& comparison) {
  std::string html = R"(<div class="scrolls"><table id="figures"><tr><th></th>)";
  for (const Candidate& candidate : comparison.candidates)
    html += concat("<th>", html_text(candidate.name), "</th>");
  const std::vector<Figure>& figures = comparison.layout().figures;
  for (size_t i = 0; i < figures.size(); ++i) {
    html += concat("</tr>\n<tr><th>", html_text(figures[i].label), "</th>");
    const std::optional<Lead> lead = comparison.lead_in(i);
    for (size_t column = 0; column < comparison.candidates.size(); ++column) {
      const std::string summary = comparison.candidates[column].summary(i);
      html += lead && lead->best == column
                  ? fmt::format(R"(<td class="best"><small>better by {}</small> {}</td>)",
                                comparison.margin_of(*lead), summary)
                  : concat("<td>", summary, "</td>");
    }
  }
  return html + "</tr></table></div>\n";
}

std::string queue_rows_of(const Comparison& comparison) {
  const std::vector<QueueFigures>& queues = comparison.layout().queues;
  if (queues.empty()) return "";
  std::string html =
      R"(<h2>Queues</h2><div class="scrolls"><table id="queues"><tr><th>Queue</th><th>Configuration</th>)";
  for (const Figure& figure : queues.front().figures)
    html += concat("<th>", html_text(figure.label), "</th>");
  for (size_t i = 0; i < queues.size(); ++i) {
    for (const Candidate& candidate : comparison.candidates) {
      html += concat("</tr>\n<tr><th>", html_text(queues[i].name), "</th><td>", html_text(candidate.name),
                     "</td>");
      for (const Figure& figure : candidate.runs.front().queues[i].figures)
        html += concat("<td>", shown(figure.value, figure), "</td>");
    }
  }
  return html + "</tr></table></div>\n";
}

std::string stuck_jobs_of(const Comparison& comparison) {
  std::string html;
  for (const Candidate& candidate : comparison.candidates) {
    const std::vector<std::string> lines = stuck_lines(candidate.runs.front());
    if (!lines.empty())
      html += concat("<h2>Jobs that never start with ", html_text(candidate.name), "</h2>\n");
    for (const std::string& line : lines) html += concat(R"(<p class="stuck">)", html_text(line), "</p>\n");
  }
  return html;
}

std::string legend_of(const Comparison& comparison) {
  std::string html = "<ul>";
  for (size_t i = 0; i < comparison.candidates.size(); ++i) {
    html += fmt::format(R"(<li><svg width="34" height="10"><path {} d="M0 5H34"/></svg> {}</li>)",
                        stroke_of(i), html_text(comparison.candidates[i].name));
  }
  return html + "</ul>\n";
}

}  // namespace

std::string comparison_html(const Comparison& comparison) {
  std::string html = concat(page_head, "<p>", html_text(comparison.description), "</p>\n");
  if (const std::string verdict = comparison.verdict(); !verdict.empty())
    html += concat(R"(<p id="verdict">)", html_text(verdict), "</p>\n");
  html += concat(legend_of(comparison), "<div class=\"charts\">\n");
  for (size_t i = 0; i < comparison.layout().curves.size(); ++i) html += chart_of(comparison, i);
  return concat(html, "</div>\n", figures_of(comparison), queue_rows_of(comparison),
                stuck_jobs_of(comparison), "</body></html>\n");
}

}  // namespace scoria::host
