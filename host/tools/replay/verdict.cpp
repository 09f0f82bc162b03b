#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "scoria/text.hpp"
#include "tools/replay/comparison.hpp"

namespace scoria::host {
namespace {

std::vector<size_t> all_places(const Comparison& comparison) {
  std::vector<size_t> places(comparison.candidates.size());
  std::iota(places.begin(), places.end(), 0);
  return places;
}

bool differ_clearly(const Candidate& a, const Candidate& b, size_t figure) {
  const Figure& names = a.runs.front().figures[figure];
  const double margin = std::abs(a.mean(figure) - b.mean(figure));
  return shown(a.mean(figure), names) != shown(b.mean(figure), names) &&
         shown(margin, names) != shown(0, names) &&
         margin > std::max(a.deviation(figure), b.deviation(figure));
}

/// Drops the contenders that are clearly behind in the figure, and returns the lead if that leaves only one.
std::optional<Lead> narrow_down(const Comparison& comparison, size_t figure,
                                std::vector<size_t>& contenders) {
  const std::vector<Candidate>& all = comparison.candidates;
  const Better better = comparison.layout().figures[figure].better;
  const auto cost = [&](size_t i) { return (better == Better::Lower ? 1 : -1) * all[i].mean(figure); };
  if (better == Better::Neither || contenders.size() < 2 ||
      std::ranges::any_of(contenders, [&](size_t i) { return std::isnan(cost(i)); }))
    return std::nullopt;
  std::ranges::stable_sort(contenders, {}, cost);
  const Lead lead{figure, contenders[0], contenders[1], cost(contenders[1]) - cost(contenders[0])};
  std::erase_if(contenders, [&](size_t i) { return differ_clearly(all[lead.best], all[i], figure); });
  return contenders.size() == 1 ? std::optional(lead) : std::nullopt;
}

}  // namespace

std::optional<Lead> Comparison::lead_in(size_t figure) const {
  std::vector<size_t> contenders = all_places(*this);
  return narrow_down(*this, figure, contenders);
}

std::optional<Lead> Comparison::deciding_lead() const {
  const std::vector<Figure>& figures = layout().figures;
  std::vector<size_t> contenders = all_places(*this);
  for (const std::string& key : layout().deciding) {
    const auto figure = static_cast<size_t>(std::ranges::find(figures, key, &Figure::key) - figures.begin());
    if (const std::optional<Lead> lead = narrow_down(*this, figure, contenders)) return lead;
  }
  return std::nullopt;
}

std::string Comparison::margin_of(const Lead& lead) const {
  const Figure& figure = layout().figures[lead.figure];
  const double base = candidates[lead.second].mean(lead.figure);
  if (figure.label.ends_with("(%)") || base == 0) return shown(lead.margin, figure);
  return fmt::format("{} ({:.0f}%)", shown(lead.margin, figure), 100 * lead.margin / base);
}

std::string Comparison::verdict() const {
  if (candidates.size() < 2) return "";
  const std::optional<Lead> lead = deciding_lead();
  if (!lead) return "No configuration is clearly the best.";
  const Figure& figure = layout().figures[lead->figure];
  const Candidate& best = candidates[lead->best];
  const Candidate& second = candidates[lead->second];
  return fmt::format(R"({} is {}: "{}" is {} against {} with {}, {} by {}.)", best.name,
                     candidates.size() == 2 ? "better" : "the best", figure.label,
                     shown(best.mean(lead->figure), figure), shown(second.mean(lead->figure), figure),
                     second.name, figure.better == Better::Lower ? "lower" : "higher", margin_of(*lead));
}

}  // namespace scoria::host
