#include "preferences.hpp"

namespace scoria::dra {

int fallbacks_of(const Demand& demand, std::span<const Pick> picks) {
  const auto is_picked = [&](const Option& option) {
    return std::ranges::find(picks, &option, &Pick::option) != picks.end();
  };
  int count = 0;
  for (const Claim* claim : demand.claims) {
    for (const std::vector<Option>& request : claim->requests) {
      if (request.size() > 1)
        count += static_cast<int>(std::ranges::find_if(request, is_picked) - request.begin());
    }
  }
  return count;
}

int most_fallbacks(const Demand& demand) {
  int count = 0;
  for (const Claim* claim : demand.claims) {
    for (const std::vector<Option>& request : claim->requests) count += static_cast<int>(request.size()) - 1;
  }
  return count;
}

double preference_for(int fallbacks, int most) {
  // Scores from `packing` differ by up to about 0.3, so the scale has room for three steps that outweigh it.
  constexpr int wide_steps = 3;
  constexpr double wide_step = 0.32;
  if (most <= wide_steps) return 1 - static_cast<double>(fallbacks) / most;
  if (fallbacks <= wide_steps) return 1 - wide_step * fallbacks;
  return (1 - wide_step * wide_steps) * wide_steps / fallbacks;
}

}  // namespace scoria::dra
