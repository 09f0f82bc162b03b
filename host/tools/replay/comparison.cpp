#include "tools/replay/comparison.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/json/writer.hpp"
#include "base/table.hpp"
#include "base/text.hpp"

namespace scoria::host {
namespace {

std::string json_number(double number) {
  return fmt::format("{:.10g}", number);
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
  return JsonObject().text("name", candidate.name).object("figures", figures).object("curves", curves).json();
}

}  // namespace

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
  return runs.size() > 1 ? fmt::format("{:.2f} ± {:.2f}", mean(figure), deviation(figure))
                         : fmt::format("{:.2f}", mean(figure));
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
  std::vector<std::string> cells{"FIGURE"};
  for (const Candidate& candidate : comparison.candidates) cells.push_back(printable(candidate.name));
  const std::vector<std::string> headings = cells;
  Table table({headings.begin(), headings.end()});
  const std::vector<Figure>& figures = comparison.layout().figures;
  for (size_t i = 0; i < figures.size(); ++i) {
    cells = {figures[i].label};
    for (const Candidate& candidate : comparison.candidates) cells.push_back(candidate.summary(i));
    table.add({cells.begin(), cells.end()});
  }
  return concat(printable(comparison.description), "\n\n", table.render());
}

std::string comparison_json(const Comparison& comparison) {
  return JsonObject()
             .text("protocol", comparison.protocol)
             .text("description", comparison.description)
             .raw("seeds", json_array(comparison.seeds, [](auto seed) { return concat(seed); }))
             .raw("configs", json_array(comparison.candidates, candidate_json))
             .json() +
         "\n";
}

}  // namespace scoria::host
