// Copies what the view shows of physical cards: by model, by node and by queue, and what is reserved.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/model/card_counts.hpp"

namespace scoria::host {

/// All amounts of cards are in thousandths.
struct CardSummary {
  struct NodeEntry {
    NodeCards cards;
    std::optional<MaintenanceWindow> maintenance;
    bool under_maintenance = false;
  };

  /// A resource by which pods ask for accelerators.
  struct Counter {
    bool counts_slots = false;  ///< On some node, shares and demand count less than a card as one.
    int64_t total = 0;          ///< What the queues can share, in thousandths of a card or of such a slot.
  };

  /// A queue's amounts of one such resource, in the unit of Counter::total.
  struct Standing {
    int64_t allocated = 0;
    int64_t reserved = 0;
    int64_t demand = 0;
    int64_t share = 0;
  };

  struct QueueEntry {
    std::map<Resource, Standing> standings;
    std::map<std::string, int64_t> held_by_model;  ///< It includes the queues below.
  };

  explicit CardSummary(const Cluster& cluster);

  PooledCards sum;
  std::map<std::string, PooledCards> models;
  std::map<Resource, Counter> counters;
  /// For each resource of card memory whose cards agree on it, how many bytes one of it is.
  std::map<Resource, int64_t> memory_units;
  std::map<std::string, NodeEntry, std::less<>> nodes;
  std::map<std::string, QueueEntry, std::less<>> queues;
};

}  // namespace scoria::host
