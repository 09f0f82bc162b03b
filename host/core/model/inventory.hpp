// Chip models, and the cards that a node has of one.
#pragma once

#include <memory>
#include <span>

#include "core/model/change.hpp"
#include "core/model/resource_table.hpp"
#include "scoria/abi/device.h"

namespace scoria::host {

enum class BindProtocol {
  Freely = SCORIA_HANDOVER_FREE,
  TimeLock = SCORIA_HANDOVER_TIME_LOCK,
  OwnerLock = SCORIA_HANDOVER_OWNER_LOCK,
  InTurn = SCORIA_HANDOVER_IN_TURN,
};

struct Chip {
  std::string backend;
  std::string name;
  Resource count = 0;
  Resource cards = 0;  ///< Cluster::add_chip numbers it.
  std::optional<Resource> memory;
  std::optional<Resource> cores;
  std::vector<Resource> options;
  BindProtocol protocol = BindProtocol::Freely;
  std::string lock_annotation;
  Millis lock_expiry = 0;
  std::string register_annotation;
  /// Whether its count alone asks for whole cards. The engine finds this out when it first matters.
  std::optional<bool> whole_by_default;
  std::optional<Resource> advertised;  ///< What shows its device plugin alive on a node that lists no count.
  std::string stale_list_annotation;
};

/// Data that a plugin made. The last copy hands it back to that plugin.
using PluginData = std::shared_ptr<const void>;

struct CardSpec {
  std::string id;
  int32_t slots = 0;
  int32_t memory = 0;
  int32_t cores = 0;
  bool healthy = false;
  int32_t memory_worth = 0;
  int32_t cores_worth = 0;
  std::string model;
  int32_t index = 0;
  bool cordoned = false;

  bool has_failed() const { return !healthy && !cordoned; }
  bool operator==(const CardSpec&) const = default;
};

/// What a backend found on a node. With neither cards nor a problem, the node runs a plain device plugin.
struct Discovery {
  std::vector<CardSpec> cards;
  PluginData detail;
  std::string problem;
  bool follows_pods = false;  ///< scoria_discover_args explains this flag and the next.
  bool has_no_lock = false;
  uint64_t likeness = 0;
};

class Inventory {
 public:
  Inventory(ChipIndex chip, Discovery found, const scoria_node& node, Resource count = 0);
  Inventory(const Inventory&) = delete;
  Inventory& operator=(const Inventory&) = delete;

  ChipIndex chip() const { return chip_; }
  const std::string& problem() const { return found_.problem; }
  bool plain() const { return found_.cards.empty() && found_.problem.empty(); }
  bool follows_pods() const { return found_.follows_pods; }
  bool has_no_lock() const { return found_.has_no_lock; }
  const std::vector<CardSpec>& specs() const { return found_.cards; }
  std::span<const scoria_card> cards() const { return cards_; }
  const scoria_inventory& view() const { return view_; }

  /// While a pod is on cards that nobody knows, any card may be taken, and so none is given out.
  bool closed() const { return unknown_tenants_ > 0; }
  void count_unknown_tenant(int change) { unknown_tenants_ += change; }

  /// Whether the card is healthy and has room for one more tenant like this.
  bool takes(uint32_t card, const scoria_tenant& tenant) const;
  /// Whether it would, if these were its only tenants.
  bool takes_beside(uint32_t card, const scoria_tenant& tenant, std::span<const scoria_tenant> others) const;

  /// Takes the other's detail if the two are alike in all else, and returns whether they are.
  bool adopt_detail(const Inventory& other);

  void add_tenant(uint32_t card, const scoria_tenant& tenant);
  void remove_tenant(uint32_t card, const scoria_pod& pod);

 private:
  void publish_likeness();

  scoria_inventory view_{};
  int unknown_tenants_ = 0;
  ChipIndex chip_;
  Discovery found_;
  std::vector<scoria_card> cards_;
  std::vector<scoria_card_spec> spec_views_;
  std::vector<const scoria_card_spec*> spec_list_;
  std::vector<std::vector<scoria_tenant>> tenants_;
};

}  // namespace scoria::host
