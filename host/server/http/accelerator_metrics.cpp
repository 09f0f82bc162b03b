#include "server/http/accelerator_metrics.hpp"

#include "core/model/card_counts.hpp"
#include "server/report/exposition.hpp"

namespace scoria::host {

std::string accelerator_metrics(const Cluster& cluster) {
  const ClusterCards counted = count_cards(cluster);
  std::string lines;
  Exposition out([&lines](std::string_view piece) { lines += piece; });
  out.gauge("scoria_accelerators", "Physical cards, by model and state. A slice is its fraction.");
  for (const auto& [model, pool] : counted.by_model) {
    const CardCounts& cards = pool.cards;
    for (const auto& [state, thousandths] :
         {std::pair("free", cards.free), std::pair("used", cards.used), std::pair("reserved", cards.reserved),
          std::pair("unusable", cards.unusable)}) {
      out.sample({{"model", model}, {"state", state}},
                 static_cast<double>(thousandths) / int{SCORIA_WHOLE_CARD});
    }
  }
  out.gauge("scoria_wholly_free_nodes", "Nodes on which every card is free, by model.");
  for (const auto& [model, pool] : counted.by_model)
    out.sample({{"model", model}}, static_cast<double>(pool.wholly_free_nodes));
  out.flush();
  return lines;
}

}  // namespace scoria::host
