// Volumes and node groups for the random histories.
#pragma once

#include <functional>
#include <random>

#include "core/model/cluster.hpp"

namespace scoria::host {

/// It has dice of its own, so a history without it is the same as if it did not exist.
class RandomStorage {
 public:
  using Put = std::function<void(const std::string& key, const std::string& yaml)>;

  RandomStorage(uint32_t seed, bool enabled, const Cluster& cluster, Put put)
      : random_(seed), enabled_(enabled), cluster_(cluster), put_(std::move(put)) {}

  /// Now and then, acts as an administrator, the volume controller or a provisioner.
  void maybe_change();

  /// Each is empty or starts with a comma: members of a pod's spec, and of a node's labels.
  std::string pod_volumes();
  std::string node_group();

  /// Adds affinity to node groups, and sometimes limits.
  std::string with_node_groups(std::string queue_yaml);

 private:
  int below(int bound) { return static_cast<int>(random_() % static_cast<uint32_t>(bound)); }
  Value observed(std::string_view kind, std::string_view namespace_name, std::string_view name) const;

  void start();
  void put_class();
  void put_limits();
  void put_claim(int claim, std::string_view volume = "");
  void put_volume(const std::string& name, std::string_view storage_class, std::string_view place,
                  std::string_view claim = "");
  void put_free_volume(int volume);
  void settle_claim(int claim);

  std::mt19937 random_;
  bool enabled_;
  bool started_ = false;
  const Cluster& cluster_;
  Put put_;
};

}  // namespace scoria::host
