// What the plugin keeps of a ResourceSlice.
#pragma once

#include "capacity.hpp"
#include "location.hpp"
#include "selectors.hpp"
#include "taints.hpp"

namespace scoria::dra {

/// It is either what a set offers, or what one device draws from the set.
struct CounterSet {
  std::string name;
  NamedAmounts counters;
  std::string unsupported;  ///< This is the first unknown field, here and below.
};

/// What a device takes of one of its node's resources.
struct NodeCost {
  std::string resource;
  bool is_mapped = false;  ///< The device stands for the resource.
  std::string capacity;  ///< The multiplier is for each unit of this capacity, or without one for the device.
  Nanos multiplier = 0;
  Nanos per_pod = 0;
  Nanos per_container = 0;
  bool as_in_1_36 =
      false;  ///< That release has mappings alone, and another layout for them and their record.
};

struct Device {
  bool shareable() const { return subject.shareable; }

  std::string name;
  cel::Subject subject;
  std::string unsupported;
  std::optional<Location> location;  ///< It has one if its slice leaves that to the devices.
  std::vector<DeviceTaint> taints;   ///< Only those that block are kept.
  std::vector<Capacity> capacities;
  std::vector<CounterSet> consumes;
  std::vector<NodeCost> node_costs;
  bool binds_to_node = false;
  std::vector<std::string> binding_conditions;
  std::vector<std::string> failure_conditions;
};

class Slice {
 public:
  enum class Match : uint8_t { Unknown, Yes, No, Error };

  static constexpr size_t most_remembered = 64;

  explicit Slice(Value object);

  /// Remembered for the selectors that were last asked about.
  Match match(const Selector& selector, size_t device) const;

  bool serves(const Node& node) const;
  const Location& location_of(const Device& device) const {
    return device.location ? *device.location : location;
  }

  std::string name;
  std::string driver;
  std::string pool;
  int64_t generation;
  int64_t slice_count;
  Location location;
  bool locates_each_device;
  bool has_binding_conditions = false;
  bool has_node_costs = false;
  std::vector<Device> devices;
  std::vector<CounterSet> counter_sets;
  /// Why it could not be read. It then has no devices, but still outdates its pool's earlier generations.
  std::string problem;

 private:
  void read_contents(Value spec);

  mutable std::vector<std::pair<uint64_t, std::vector<Match>>> matches_;
};

}  // namespace scoria::dra
