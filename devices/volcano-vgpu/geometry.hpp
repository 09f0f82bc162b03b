// MIG with fixed geometries: a GPU is cut by one of a few groups of instances, and keeps it while in use.
#pragma once

#include <bit>

#include "scoria/device.hpp"

namespace scoria::volcano {

using namespace scoria::device;

constexpr std::string_view shipped_geometries = R"([
{"models":["A30"],"allowedGeometries":[
 {"group":"group1","geometries":[{"name":"1g.6gb","memory":6144,"count":4}]},
 {"group":"group2","geometries":[{"name":"2g.12gb","memory":12288,"count":2}]},
 {"group":"group3","geometries":[{"name":"4g.24gb","memory":24576,"count":1}]}]},
{"models":["A100-SXM4-40GB","A100-40GB-PCIe","A100-PCIE-40GB"],"allowedGeometries":[
 {"group":"group1","geometries":[{"name":"1g.5gb","memory":5120,"count":7}]},
 {"group":"group2","geometries":[{"name":"2g.10gb","memory":10240,"count":3},
                                 {"name":"1g.5gb","memory":5120,"count":1}]},
 {"group":"group3","geometries":[{"name":"3g.20gb","memory":20480,"count":2}]},
 {"group":"group4","geometries":[{"name":"7g.40gb","memory":40960,"count":1}]}]},
{"models":["A100-SXM4-80GB","A100-80GB-PCIe","A100-PCIE-80GB"],"allowedGeometries":[
 {"group":"group1","geometries":[{"name":"1g.10gb","memory":9728,"count":7}]},
 {"group":"group2","geometries":[{"name":"2g.20gb","memory":19968,"count":3},
                                 {"name":"1g.10gb","memory":9728,"count":1}]},
 {"group":"group3","geometries":[{"name":"3g.40gb","memory":40192,"count":2}]},
 {"group":"group4","geometries":[{"name":"7g.80gb","memory":80896,"count":1}]}]}])";

/// All the groups of some GPU models. Every instance of every group is one partition.
class Geometry {
 public:
  /// From a row of Volcano's knownMigGeometries.
  explicit Geometry(Value table) {
    const Fields row = table_with(table, {"models", "allowedGeometries"});
    for (const Value model : row.array("models")) models_.emplace_back(model.text());
    for (const Value group : row.array("allowedGeometries"))
      add_group(table_with(group, {"group", "geometries"}));
  }

  bool covers(std::string_view model) const {
    return std::any_of(models_.begin(), models_.end(), [model](const std::string& part) {
      return model.find(part) != std::string_view::npos;
    });
  }

  /// Of the group that has the most.
  int32_t memory() const { return memory_; }

  /// Turns the grant into the smallest free instance that holds it, in the first group that has one.
  Verdict place(const Usage& card, Grant& grant) const {
    Verdict verdict = Verdict::TooSmall;
    const Instance* best = nullptr;
    for (const Instance& instance : instances_) {
      if (best != nullptr && instance.group != best->group) break;
      if (instance.memory < grant.memory) continue;
      verdict = Verdict::NoPartition;
      if ((card.used_partitions & (instance.bit | ~instance.group)) != 0) continue;
      if (best == nullptr || instance.memory < best->memory) best = &instance;
    }
    if (best == nullptr) return verdict;
    best->fill(grant);
    return Verdict::Fits;
  }

  /// "[<group>-<position>]", which follows the GPU's id.
  std::string_view suffix_of(const Grant& grant) const {
    return instances_[std::countr_zero(grant.partitions)].suffix;
  }

  /// Returns false if the id names no instance.
  bool restore(std::string_view id, Grant& grant) const {
    for (const Instance& instance : instances_) {
      if (!id.ends_with(instance.suffix)) continue;
      instance.fill(grant);
      return true;
    }
    return false;
  }

 private:
  struct Instance {
    std::string suffix;
    int32_t memory;
    uint64_t bit;
    uint64_t group;  ///< The bits of its whole group.

    void fill(Grant& grant) const {
      grant.memory = memory;
      grant.partitions = bit;
    }
  };

  void add_group(const Fields& group) {
    const std::string_view name = group.string("group");
    if (name.empty() || name.find_first_of(",:;") != std::string_view::npos)
      refuse("a group cannot be ", excerpt(name));
    const size_t first = instances_.size();
    uint64_t bits = 0;
    Quantity total;
    for (const Value item : group.array("geometries")) {
      const Fields size = table_with(item, {"name", "memory", "count"});
      for (int32_t i = 0; i < size.integer("count"); ++i) {
        if (instances_.size() == 64) refuse("a model's groups cannot have more than 64 instances in all");
        instances_.push_back({concat('[', name, '-', instances_.size() - first, ']'), size.integer("memory"),
                              uint64_t{1} << instances_.size()});
        bits |= instances_.back().bit;
        total += Quantity(instances_.back().memory);
      }
    }
    for (Instance& instance : std::span(instances_).subspan(first)) instance.group = bits;
    memory_ = std::max(memory_, checked_amount(name, total));
  }

  std::vector<std::string> models_;
  std::vector<Instance> instances_;
  int32_t memory_ = 0;
};

}  // namespace scoria::volcano
