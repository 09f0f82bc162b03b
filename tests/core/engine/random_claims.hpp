// Devices and resource claims for the random histories.
#pragma once

#include <functional>
#include <random>

#include "core/model/cluster.hpp"

namespace scoria::host {

/// It has dice of its own, so a history without it is the same as if it did not exist.
class RandomClaims {
 public:
  using Put = std::function<void(const std::string& key, const std::string& yaml)>;

  RandomClaims(uint32_t seed, bool enabled, Put put)
      : random_(seed), enabled_(enabled), put_(std::move(put)) {}

  /// Publishes the node's devices afresh, and now and then changes the classes.
  void put_devices(const std::string& node);

  /// Each is empty or starts with a comma: members of a pod's spec, and of the spec of a queue that has none.
  std::string pod_claims();
  std::string capability();

 private:
  int below(int bound) { return static_cast<int>(random_() % static_cast<uint32_t>(bound)); }
  std::string random_devices(int most);
  std::string random_option();

  std::mt19937 random_;
  bool enabled_;
  Put put_;
  int claims_ = 0;
  bool has_classes_ = false;
};

int count_allocated_claims(const Cluster& cluster);

/// Devices that two claims list, and bound pods that one of their claims is not reserved for.
std::vector<std::string> wrong_allocations(const Cluster& cluster);

}  // namespace scoria::host
