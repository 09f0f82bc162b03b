// Searches for a place for a gang that the greedy pass could not place, by trying its pods on other nodes.
#pragma once

#include "core/engine/gang/footprint.hpp"
#include "core/engine/gang/placement_run.hpp"

namespace scoria::host {

class Backtracking {
 public:
  enum class Result : uint8_t { Placed, Impossible, OutOfBudget };

  /// Whether the order in which these pods take nodes can matter. They must have their shapes.
  static bool could_help(const PodSet& pod_set);

  Backtracking(const Framework& framework, const PodSet& pod_set, Transaction& transaction)
      : framework_(framework), pod_set_(pod_set), transaction_(transaction) {}

  /// Leaves the transaction as it was unless the pods are placed.
  Result run();

 private:
  /// Pods of one shape.
  struct Kind {
    Pod* example;
    Sums need{};
    std::vector<bool> fits;  ///< By host, whether its own rules let such a pod in at the start.
    int32_t left = 0;
    bool shares_cards = false;  ///< Which cards such a pod takes can decide whether the others fit.
  };

  /// A node with room for some pod of the gang.
  struct Host {
    Node* node;
    uint64_t likeness = 0;  ///< Hosts that agree in it, and in what they have free, are interchangeable.
  };

  struct Member {
    Pod* pod;
    size_t kind;
    bool like_previous = false;
  };

  void find_kinds();
  void find_hosts();
  bool has_enough_places() const;
  void note_domains();
  void order_members();
  Sums free_on(const Node& node) const;
  bool has_room(const Kind& kind, size_t host) const;
  bool sums_allow_the_rest();
  bool done() const;
  bool place_from(size_t position, size_t first_host, int64_t spare);
  bool try_host(size_t position, size_t host, int64_t spare);
  std::vector<size_t> hosts_to_try(const Kind& kind, size_t first_host);

  Framework framework_;
  const PodSet& pod_set_;
  Transaction& transaction_;
  int64_t steps_left_ = framework_.context.settings.search_budget;
  bool has_inter_pod_rules_ = false;
  std::vector<Resource> resources_;  ///< These are the dimensions of all sums here.
  std::vector<Kind> kinds_;
  std::vector<Host> hosts_;
  std::vector<Sums> free_;  ///< By host.
  std::vector<Member> members_;
  std::vector<Pod*> placed_;
};

}  // namespace scoria::host
