#include "base/table.hpp"
#include "core/model/card_counts.hpp"
#include "tools/inquiry/overview.hpp"

namespace scoria::host {
namespace {

struct NodeRow {
  std::string name;
  std::string_view state;
  int64_t pods = 0;
  std::string free_cpu;
  std::string free_memory;
  NodeCards cards;
  NodeIndex index = 0;
};

std::string_view state_of_node(const Node& node) {
  if (!node.object.ready) return "not-ready";
  if (node.under_maintenance) return "maintenance";
  return node.object.cordoned ? "cordoned" : "ready";
}

std::vector<NodeRow> node_rows(const Cluster& cluster) {
  const ClusterCards cards = count_cards(cluster);
  std::vector<NodeRow> rows;
  for (NodeIndex index = 0; index < cluster.nodes.slots(); ++index) {
    const Node* node = cluster.nodes.at(index);
    if (node == nullptr || !node->in_pool) continue;
    const auto left = [&](Resource resource) {
      return cluster.resources.format(resource,
                                      node->object.allocatable[resource].beyond(node->used[resource]));
    };
    const auto is_on_it = [](const Pod* pod) { return pod->state() != PodState::Held; };
    rows.push_back({node->name, state_of_node(*node), std::ranges::count_if(node->pods, is_on_it),
                    left(SCORIA_CPU), left(SCORIA_MEMORY), cards.of(*node), index});
  }
  std::ranges::sort(rows, {}, &NodeRow::name);
  return rows;
}

/// Only a run makes reservations, but what else it would do has not happened, so only they are taken from it.
void add_reservations(Simulation& simulation, std::vector<NodeRow>& rows) {
  simulation.run();
  const ClusterCards later = count_cards(simulation.cluster());
  for (NodeRow& row : rows) {
    row.cards.sum = {};
    for (auto& [model, counts] : row.cards.by_model) {
      const int64_t idle = counts.free + counts.reserved;
      const auto& by_model = later.by_node[row.index].by_model;
      counts.reserved = by_model.contains(model) ? std::min(idle, by_model.at(model).reserved) : 0;
      counts.free = idle - counts.reserved;
      row.cards.sum += counts;
    }
  }
}

/// Adds the counts to the cells of a table, and returns them as JSON.
JsonObject write_counts(const CardCounts& counts, std::vector<std::string>& cells) {
  JsonObject json;
  for (const auto& [key, amount] : {std::pair{"total", counts.total},
                                    {"free", counts.free},
                                    {"used", counts.used},
                                    {"reserved", counts.reserved},
                                    {"unusable", counts.unusable}}) {
    json.raw(key, cells.emplace_back(cards_text(amount)));
  }
  return json;
}

std::string write_node(const NodeRow& row, Table& table) {
  constexpr size_t columns = 11;
  std::vector<std::string> cells = {row.name, std::string(row.state), concat(row.pods), row.free_cpu,
                                    row.free_memory};
  const size_t own_columns = cells.size();
  const auto end_line = [&] {
    cells.resize(columns);
    table.add({cells.begin(), cells.end()});
    cells.assign(own_columns, "");
  };
  JsonObject models;
  for (const auto& [model, counts] : row.cards.by_model) {
    cells.push_back(model);
    models.object(model, write_counts(counts, cells));
    end_line();
  }
  if (row.cards.by_model.empty()) end_line();
  return JsonObject()
      .text("name", row.name)
      .text("state", row.state)
      .number("pods", row.pods)
      .text("freeCpu", row.free_cpu)
      .text("freeMemory", row.free_memory)
      .flag("whollyFree", row.cards.wholly_free())
      .object("cardsByModel", models)
      .json();
}

JsonObject write_pool(const std::string& title, const PooledCards& pool, Table& table) {
  std::vector<std::string> cells = {title};
  JsonObject json = write_counts(pool.cards, cells);
  cells.insert(cells.end(), {concat(pool.nodes), concat(pool.wholly_free_nodes)});
  table.add({cells.begin(), cells.end()});
  return json.number("nodes", pool.nodes).number("whollyFreeNodes", pool.wholly_free_nodes);
}

}  // namespace

Overview list_nodes(const Scene& scene) {
  if (!scene.basis.is_live()) scene.simulation.run();
  std::vector<NodeRow> rows = node_rows(scene.simulation.cluster());
  if (scene.basis.is_live()) add_reservations(scene.simulation, rows);

  ClusterCards pools;
  for (const NodeRow& row : rows) {
    const auto add = [&row](PooledCards& pool, const CardCounts& counts) {
      pool.cards += counts;
      ++pool.nodes;
      pool.wholly_free_nodes += row.cards.wholly_free() ? 1 : 0;
    };
    for (const auto& [model, counts] : row.cards.by_model) add(pools.by_model[model], counts);
    if (!row.cards.by_model.empty()) add(pools.sum, row.cards.sum);
  }

  Table nodes({"NODE", "STATE", "PODS", "FREE CPU", "FREE MEMORY", "MODEL", "CARDS", "FREE", "USED",
               "RESERVED", "UNUSABLE"});
  Table models({"MODEL", "CARDS", "FREE", "USED", "RESERVED", "UNUSABLE", "NODES", "WHOLLY FREE NODES"});
  JsonObject json;
  json.raw("nodes", json_array(rows, [&](const NodeRow& row) { return write_node(row, nodes); }));
  JsonObject by_model;
  for (const auto& [model, pool] : pools.by_model) by_model.object(model, write_pool(model, pool, models));
  json.object("cardsByModel", by_model).object("cards", write_pool("all", pools.sum, models));
  if (rows.empty()) return {"There are no nodes.\n", json};
  return {concat(nodes.render(), "\n", pools.by_model.empty() ? "No node has cards.\n" : models.render()),
          json};
}

}  // namespace scoria::host
