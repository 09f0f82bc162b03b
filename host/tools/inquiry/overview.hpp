// Makes the tables of `scoria queues`, `jobs` and `nodes`, each of which also has a form in JSON.
#pragma once

#include <fmt/core.h>

#include "tools/inquiry/survey.hpp"

namespace scoria::host {

/// For a live cluster, states and use are those of now. For files, they are those that a simulation comes to.
struct Overview {
  std::string table;
  JsonObject json;
};

Overview list_queues(const Scene& scene);
Overview list_nodes(const Scene& scene);
/// An empty namespace or queue stands for all. A queue takes in those below it.
Overview list_jobs(const Scene& scene, std::string_view namespace_name, std::string_view queue_name);

/// Spells thousandths of a card as a number of cards, which is also JSON.
inline std::string cards_text(int64_t thousandths) {
  return fmt::format("{}", static_cast<double>(thousandths) / double{SCORIA_WHOLE_CARD});
}

/// Returns the names of the resources of which one is less than a card on some node.
std::set<std::string> resources_in_slots(const Cluster& cluster);

/// What a job has on nodes, and what it lacks.
struct JobCensus {
  JobCensus(const Cluster& cluster, const Job& job);

  /// A job whose pods are all leaving is neither waiting nor running.
  bool is_waiting = false;
  bool is_running = false;
  int32_t on_nodes = 0;  ///< Pods that are leaving count too.
  std::vector<std::string> waiting_uids;
  std::map<std::string, int64_t> cards;  ///< The thousandths of physical cards that it holds, by model.
};

/// Returns the sum, and writes each part to `json`.
int64_t write_cards(const std::map<std::string, int64_t>& by_model, JsonObject& json);

}  // namespace scoria::host
