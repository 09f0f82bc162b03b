#include "base/table.hpp"
#include "tools/inquiry/overview.hpp"

namespace scoria::host {
namespace {

/// It includes the queues below.
struct QueueCensus {
  int64_t running = 0;
  int64_t waiting = 0;
  std::map<std::string, int64_t> cards;
};

struct ShareRow {
  std::string resource;
  bool is_accelerator = false;
  bool is_in_cards = false;  ///< The amounts are thousandths of a card.
  Resource number = 0;
  Quantity used;
  std::optional<Quantity> deserved;
  std::optional<Quantity> limit;
};

class QueueOverview {
 public:
  explicit QueueOverview(const Scene& scene)
      : cluster_(scene.simulation.cluster()), has_shares_(scene.simulation.hooks().shares != nullptr) {
    for (const auto& [key, job] : cluster_.jobs) {
      const JobCensus census(cluster_, job);
      for (const Queue* queue = job.queue; queue != nullptr; queue = queue->parent) {
        QueueCensus& sums = censuses_[queue];
        sums.running += census.is_running ? 1 : 0;
        sums.waiting += census.is_waiting ? 1 : 0;
        for (const auto& [model, amount] : census.cards) sums.cards[model] += amount;
      }
    }
  }

  Overview make() {
    add_tree(cluster_.queues.root(), 0);
    std::map<std::string_view, const Queue*> outside;
    for (const auto& [name, queue] : cluster_.queues.all()) {
      if (!queue.in_tree) outside.emplace(name, &queue);
    }
    for (const auto& [name, queue] : outside) add_queue(*queue, 0);
    return {table_.render(), JsonObject().raw("queues", json_array(json_))};
  }

 private:
  void add_tree(const Queue& queue, size_t depth) {
    add_queue(queue, depth);
    std::vector<Queue*> children = queue.children;
    std::ranges::sort(children, {}, &Queue::name);
    for (const Queue* child : children) add_tree(*child, depth + 1);
  }

  /// Pods that are held count in a queue's sums, but use nothing yet.
  Quantity used_by(const Queue& queue, Resource resource) const {
    Quantity used = queue.allocated[resource];
    for (const Pod* pod : held_) {
      if (pod->job->queue->within(queue)) used -= pod->allocation.charge[resource];
    }
    return used;
  }

  std::vector<const Pod*> held_pods() const {
    std::vector<const Pod*> pods;
    for (const auto& [key, job] : cluster_.jobs) pods.insert(pods.end(), job.held.begin(), job.held.end());
    return pods;
  }

  ShareRow row_of(const Queue& queue, Resource resource) const {
    const ResourceTable& resources = cluster_.resources;
    Resources one;
    one.set(resource, Quantity(1));
    const ResourceRole role = resources.role(resource);
    const bool is_root = queue.in_tree && queue.parent == nullptr;
    ShareRow row{.resource = resources.name(resource),
                 .is_accelerator = role != ResourceRole::OnCard &&
                                   (resources.accelerator_mask(one) | resources.extended_mask(one)) != 0,
                 .is_in_cards = role == ResourceRole::Cards || role == ResourceRole::Model,
                 .number = resource,
                 .used = used_by(queue, resource),
                 .deserved = is_root ? std::nullopt : queue.share.find(resource),
                 .limit = queue.object.capability.find(resource)};
    if (is_root && !row.limit) row.limit = cluster_.total.sums().find(resource);
    // All that a queue holds of an accelerator that its share does not name is borrowed.
    if (!is_root && has_shares_ && row.is_accelerator && role != ResourceRole::CardCount &&
        role != ResourceRole::Model)
      row.deserved = row.deserved.value_or(Quantity());
    return row;
  }

  /// A chip has one row in cards. Its requests get another only for a limit on them, where slices make them
  /// differ.
  void merge_chip_rows(const Queue& queue, std::map<Resource, ShareRow>& rows) const {
    for (const auto [count, cards] : cluster_.card_resources) {
      if (!rows.contains(count) && !rows.contains(cards)) continue;
      ShareRow in_cards = row_of(queue, cards);
      ShareRow requests = row_of(queue, count);
      const bool is_limited = queue.object.capability.find(count).has_value();
      const bool agree = in_cards.used == requests.used * SCORIA_WHOLE_CARD;
      if (is_limited && agree) in_cards.limit = queue.object.capability[count] * SCORIA_WHOLE_CARD;
      in_cards.resource = requests.resource;
      requests.resource += " requests";
      rows[cards] = std::move(in_cards);
      rows.erase(count);
      if (is_limited && !agree) rows[count] = std::move(requests);
    }
  }

  std::vector<ShareRow> rows_of(const Queue& queue) const {
    std::map<Resource, ShareRow> by_number;
    for (const Amounts amounts : {Amounts(queue.allocated.sums()), Amounts(queue.demand.sums()),
                                  Amounts(queue.share), Amounts(queue.object.capability)}) {
      for (const Amount amount : amounts)
        by_number.try_emplace(amount.resource, row_of(queue, amount.resource));
    }
    merge_chip_rows(queue, by_number);
    std::vector<ShareRow> rows;
    for (auto& [resource, row] : by_number) {
      const bool is_basic = resource == SCORIA_CPU || resource == SCORIA_MEMORY;
      const bool is_named = queue.object.capability.find(resource) || queue.object.deserved.find(resource);
      if (row.is_accelerator || is_basic || is_named) rows.push_back(std::move(row));
    }
    std::ranges::sort(rows, {},
                      [](const ShareRow& row) { return std::pair(!row.is_accelerator, row.resource); });
    return rows;
  }

  /// Adds the row's cells, and returns its JSON.
  JsonObject write_share(const ShareRow& row, std::vector<std::string>& cells) const {
    const auto unless_zero = [](Quantity amount) {
      return amount.positive() ? std::optional(amount) : std::nullopt;
    };
    const std::optional<Quantity> borrowed = unless_zero(row.used.beyond(row.deserved.value_or(row.used)));
    const std::optional<Quantity> unused = unless_zero(row.deserved.value_or(row.used).beyond(row.used));
    JsonObject json;
    const bool counts_slots = in_slots_.contains(row.resource);
    if (counts_slots) json.flag("slots", true);
    cells.push_back(row.resource + (counts_slots ? " (slots)" : ""));
    for (const auto& [key, amount] : {std::pair{"used", std::optional(row.used)},
                                      {"deserved", row.deserved},
                                      {"borrowed", borrowed},
                                      {"unused", unused},
                                      {"limit", row.limit}}) {
      std::string& cell = cells.emplace_back();
      if (!amount) continue;
      cell = row.is_in_cards ? cards_text(amount->units()) : cluster_.resources.format(row.number, *amount);
      json.text(key, cell);
    }
    return json;
  }

  void add_queue(const Queue& queue, size_t depth) {
    constexpr size_t columns = 11;
    const QueueCensus& census = censuses_[&queue];
    std::string problem = queue.problem;
    if (problem.empty() && queue.missing()) problem = "it does not exist";
    if (problem.empty() && !queue.object.open) problem = "it is not open";
    JsonObject json;
    json.text("name", queue.name)
        .text("parent", queue.parent != nullptr ? queue.parent->name : "")
        .text("problem", problem)
        .number("runningJobs", census.running)
        .number("waitingJobs", census.waiting);
    std::vector<std::string> cells = {std::string(2 * depth, ' ') + queue.name, concat(census.running),
                                      concat(census.waiting), cards_text(write_cards(census.cards, json))};
    const size_t own_columns = cells.size();
    const auto end_line = [&] {
      cells.resize(columns);
      cells.back() = std::exchange(problem, "");
      table_.add({cells.begin(), cells.end()});
      cells.assign(own_columns, "");
    };
    const std::vector<ShareRow> rows = rows_of(queue);
    JsonObject resources;
    for (const ShareRow& row : rows) {
      resources.object(row.resource, write_share(row, cells));
      end_line();
    }
    if (rows.empty()) end_line();
    json_.push_back(json.object("resources", resources).json());
  }

  const Cluster& cluster_;
  bool has_shares_;
  std::set<std::string> in_slots_ = resources_in_slots(cluster_);
  std::vector<const Pod*> held_ = held_pods();
  std::unordered_map<const Queue*, QueueCensus> censuses_;
  Table table_{{"QUEUE", "RUNNING", "WAITING", "CARDS", "RESOURCE", "USED", "DESERVED", "BORROWED", "UNUSED",
                "LIMIT", "PROBLEM"}};
  std::vector<std::string> json_;
};

}  // namespace

Overview list_queues(const Scene& scene) {
  if (!scene.basis.is_live()) scene.simulation.run();
  return QueueOverview(scene).make();
}

}  // namespace scoria::host
