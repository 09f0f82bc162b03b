#include "tools/replay/comparison.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/json/writer.hpp"
#include "base/table.hpp"
#include "base/text.hpp"
#include "scoria/text.hpp"

namespace scoria::host {
namespace {

std::string json_number(double number) {
  return std::isfinite(number) ? fmt::format("{:.10g}", number) : "null";
}

std::string queue_json(const QueueFigures& queue) {
  JsonObject object;
  object.text("name", queue.name);
  for (const Figure& figure : queue.figures) object.raw(figure.key, json_number(figure.value));
  return object.json();
}

std::string stuck_json(const StuckJob& job) {
  return JsonObject().text("name", job.name).text("reason", job.reason).json();
}

std::string candidate_json(const Candidate& candidate) {
  const Measurements& layout = candidate.runs.front();
  JsonObject figures;
  for (size_t i = 0; i < layout.figures.size(); ++i) {
    const auto of_run = [i](const Measurements& run) { return json_number(run.figures[i].value); };
    figures.object(layout.figures[i].key, JsonObject()
                                              .raw("mean", json_number(candidate.mean(i)))
                                              .raw("deviation", json_number(candidate.deviation(i)))
                                              .raw("bySeed", json_array(candidate.runs, of_run)));
  }
  JsonObject curves;
  for (size_t i = 0; i < layout.curves.size(); ++i) {
    const Curve curve = candidate.mean_curve(i);
    curves.object(curve.key, JsonObject()
                                 .raw("step", json_number(curve.x_step))
                                 .raw("values", json_array(curve.values, json_number)));
  }
  JsonObject object;
  object.text("name", candidate.name).object("figures", figures).object("curves", curves);
  if (!layout.queues.empty())
    object.raw("queues", json_array(layout.queues, queue_json))
        .raw("neverStarted", json_array(layout.stuck, stuck_json));
  return object.json();
}

std::string lead_json(const Comparison& comparison) {
  const std::optional<Lead> lead = comparison.deciding_lead();
  if (!lead) return "null";
  return JsonObject()
      .text("name", comparison.candidates[lead->best].name)
      .text("figure", comparison.layout().figures[lead->figure].key)
      .raw("by", json_number(lead->margin))
      .json();
}

using TextRow = std::vector<std::string>;

std::string render_rows(const std::vector<TextRow>& rows) {
  Table table({rows.front().begin(), rows.front().end()});
  for (size_t i = 1; i < rows.size(); ++i) table.add({rows[i].begin(), rows[i].end()});
  return table.render();
}

std::string figure_table(const Comparison& comparison) {
  std::vector<TextRow> rows{{"FIGURE"}};
  for (const Candidate& candidate : comparison.candidates) rows.front().push_back(printable(candidate.name));
  const std::vector<Figure>& figures = comparison.layout().figures;
  for (size_t i = 0; i < figures.size(); ++i) {
    TextRow& row = rows.emplace_back(1, figures[i].label);
    for (const Candidate& candidate : comparison.candidates) row.push_back(candidate.summary(i));
  }
  return render_rows(rows);
}

std::string queue_table(const Comparison& comparison) {
  const std::vector<QueueFigures>& queues = comparison.layout().queues;
  if (queues.empty()) return "";
  std::vector<TextRow> rows{{"QUEUE", "CONFIGURATION"}};
  for (const Figure& figure : queues.front().figures) rows.front().push_back(figure.label);
  for (size_t i = 0; i < queues.size(); ++i) {
    for (const Candidate& candidate : comparison.candidates) {
      TextRow& row = rows.emplace_back(1, &candidate == comparison.candidates.data() ? queues[i].name : "");
      row.push_back(comparison.candidates.size() > 1 ? candidate.name : "");
      for (const Figure& figure : candidate.runs.front().queues[i].figures)
        row.push_back(shown(figure.value, figure));
    }
  }
  return "\n" + render_rows(rows);
}

}  // namespace

std::string shown(double value, const Figure& figure) {
  return std::isnan(value) ? "-" : fmt::format("{:.{}f}", value, figure.decimals);
}

std::vector<std::string> stuck_lines(const Measurements& run) {
  constexpr size_t most = 10;
  std::vector<std::string> lines;
  for (const StuckJob& job : run.stuck) {
    if (lines.size() == most) {
      lines.push_back(concat("and ", run.stuck.size() - most, " more"));
      break;
    }
    lines.push_back(concat(job.name, ": ", job.reason));
  }
  return lines;
}

double Candidate::mean(size_t figure) const {
  double sum = 0;
  for (const Measurements& run : runs) sum += run.figures[figure].value;
  return sum / static_cast<double>(runs.size());
}

double Candidate::deviation(size_t figure) const {
  const double middle = mean(figure);
  double squares = 0;
  for (const Measurements& run : runs) squares += std::pow(run.figures[figure].value - middle, 2);
  return runs.size() > 1 ? std::sqrt(squares / static_cast<double>(runs.size() - 1)) : 0;
}

std::string Candidate::summary(size_t figure) const {
  const Figure& names = runs.front().figures[figure];
  const std::string middle = shown(mean(figure), names);
  return runs.size() > 1 ? concat(middle, " ± ", shown(deviation(figure), names)) : middle;
}

Curve Candidate::mean_curve(size_t curve) const {
  Curve result = runs.front().curves[curve];
  for (size_t i = 0; i < result.values.size(); ++i) {
    double sum = 0;
    for (const Measurements& run : runs) sum += run.curves[curve].values[i];
    result.values[i] = sum / static_cast<double>(runs.size());
  }
  return result;
}

std::string comparison_table(const Comparison& comparison) {
  std::string text =
      concat(printable(comparison.description), "\n\n", figure_table(comparison), queue_table(comparison));
  for (const Candidate& candidate : comparison.candidates) {
    const std::vector<std::string> lines = stuck_lines(candidate.runs.front());
    if (!lines.empty()) text += concat("\nNEVER STARTED with ", printable(candidate.name), "\n");
    for (const std::string& line : lines) text += concat("  ", printable(line), "\n");
  }
  const std::string verdict = comparison.verdict();
  return verdict.empty() ? text : concat(text, "\n", printable(verdict), "\n");
}

std::string comparison_json(const Comparison& comparison) {
  return JsonObject()
             .text("protocol", comparison.protocol)
             .text("description", comparison.description)
             .raw("seeds", json_array(comparison.seeds, [](auto seed) { return concat(seed); }))
             .raw("configs", json_array(comparison.candidates, candidate_json))
             .raw("better", lead_json(comparison))
             .json() +
         "\n";
}

}  // namespace scoria::host
