#include "location.hpp"

#include "fields.hpp"
#include "json.hpp"

namespace scoria::dra {

Reach::Reach(Value selector) : everywhere_(!selector) {
  try {
    for (const Value term : selector["nodeSelectorTerms"]) terms_.emplace_back(term);
  } catch (const Refusal&) {
    terms_.clear();
  }
}

bool Reach::has(const Node& node) const {
  return everywhere_ || std::ranges::any_of(terms_, [&](const auto& term) { return term.matches(node); });
}

Location::Location(Value holder) : node_name(holder["nodeName"].text()), reach(holder["nodeSelector"]) {
  const Value terms = holder["nodeSelector"]["nodeSelectorTerms"];
  stated = !node_name.empty() || terms.size() == 1 || is_true(holder["allNodes"]);
  for (const Value list : terms.at(0)) {
    for (const Value requirement : list)
      requirements[std::string(list.key())].push_back(to_json(requirement));
  }
}

bool Location::has(const Node& node) const {
  return node_name.empty() ? reach.has(node) : node_name == text(node.name);
}

}  // namespace scoria::dra
