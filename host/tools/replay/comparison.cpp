#include "tools/replay/comparison.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/json/writer.hpp"
#include "base/table.hpp"
#include "base/text.hpp"

namespace scoria::host {
namespace {

/// Joins what `write` makes of each index with commas.
template <typename Write>
std::string comma_list(size_t count, const Write& write) {
  std::vector<std::string> items(count);
  for (size_t i = 0; i < count; ++i) items[i] = write(i);
  return listed(items);
}

std::string json_number(double number) {
  return fmt::format("{:.10g}", number);
}

std::string figure_json(const Candidate& candidate, size_t figure) {
  const auto of_run = [&](size_t run) { return json_number(candidate.runs[run].figures[figure].value); };
  return fmt::format(R"({}: {{"mean": {}, "deviation": {}, "bySeed": [{}]}})",
                     json_string(candidate.runs.front().figures[figure].key),
                     json_number(candidate.mean(figure)), json_number(candidate.deviation(figure)),
                     comma_list(candidate.runs.size(), of_run));
}

std::string curve_json(const Curve& curve) {
  return fmt::format(R"({}: {{"step": {:.10g}, "values": [{:.10g}]}})", json_string(curve.key), curve.x_step,
                     fmt::join(curve.values, ", "));
}

std::string candidate_json(const Candidate& candidate) {
  const Measurements& layout = candidate.runs.front();
  return fmt::format(
      "\n  {{\"name\": {},\n   \"figures\": {{{}}},\n   \"curves\": {{{}}}}}", json_string(candidate.name),
      comma_list(layout.figures.size(), [&](size_t i) { return figure_json(candidate, i); }),
      comma_list(layout.curves.size(), [&](size_t i) { return curve_json(candidate.mean_curve(i)); }));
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
  return fmt::format("{{\"protocol\": {}, \"description\": {}, \"seeds\": [{}], \"configs\": [{}\n]}}\n",
                     json_string(comparison.protocol), json_string(comparison.description),
                     listed(comparison.seeds), comma_list(comparison.candidates.size(), [&](size_t i) {
                       return candidate_json(comparison.candidates[i]);
                     }));
}

}  // namespace scoria::host
