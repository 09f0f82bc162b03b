// Brings a report up to date, since it lags behind the pods that come and go.
#pragma once

#include <set>
#include <utility>

#include "admission.hpp"

namespace scoria::numa {

class NodeZones {
 public:
  explicit NodeZones(Report report) : report_(std::move(report)) {}

  const Report& report() const { return report_; }

  void observe(Host host, const scoria_placement_args& placement) {
    const Pod& pod = *placement.pod;
    const std::string uid(text(pod.uid));
    if (placement.event == SCORIA_POD_PLACED) {
      left_.erase(uid);
      if (!is_bound(pod)) newcomers_.insert(uid);
      if (placement.trial == 0) forget_old_newcomers(*placement.node, uid);
    } else if (placement.event == SCORIA_POD_UNPLACED) {
      if (may_be_counted(pod)) left_.emplace(uid, Demand(host, pod).lasting());
      if (placement.trial != 0 && !is_bound(pod)) newcomers_.erase(uid);
    }
  }

  /// What the zones have free with the pods that are now on the node.
  Pools pools(Host host, const Node& node) const {
    std::vector<Tenant> counted;
    std::vector<Tenant> unreported;
    for (const Pod* pod : pods_on(node)) {
      Demand demand(host, *pod);
      if (!demand.empty()) (may_be_counted(*pod) ? counted : unreported).push_back({pod, std::move(demand)});
    }
    set_aside_excess(counted, unreported);
    Pools pools = report_.pools;
    if (!left_.empty()) {
      for (auto& [resource, pool] : pools) give_back(resource, counted, pool);
    }
    // The kubelet admits the pods that reach it together from the oldest on.
    std::ranges::sort(unreported, {}, [](const Tenant& tenant) {
      return std::pair(Value(tenant.pod->object)["metadata"]["creationTimestamp"].text(), name_of(tenant));
    });
    Admission admission(report_, pools);
    for (const Tenant& tenant : unreported) admission.take(tenant.demand);
    return pools;
  }

 private:
  struct Tenant {
    const Pod* pod;
    Demand demand;
  };

  static std::pair<std::string_view, std::string_view> name_of(const Tenant& tenant) {
    return {text(tenant.pod->namespace_name), text(tenant.pod->name)};
  }

  static Quantity used_of(const Pool& pool) { return sum_of(pool.allocatable) - sum_of(pool.free); }

  static bool is_bound(const Pod& pod) { return !Value(pod.spec)["nodeName"].text().empty(); }

  bool is_listed(const Pod& pod) const { return report_.cpus.contains(text(pod.uid)); }

  /// A report cannot count a pod that was bound after it.
  bool may_be_counted(const Pod& pod) const {
    return is_listed(pod) || (is_bound(pod) && !newcomers_.contains(text(pod.uid)));
  }

  /// An exporter that has stopped would otherwise let the set grow for ever.
  void forget_old_newcomers(const Node& node, std::string_view spared) {
    if (newcomers_.size() <= 2 * size_t{node.pod_count} + 1) return;
    std::erase_if(newcomers_, [&](const std::string& uid) {
      return uid != spared &&
             std::ranges::none_of(pods_on(node), [&](const Pod* pod) { return text(pod->uid) == uid; });
    });
  }

  /// If those pods hold more than the report says, then it was made before the newest of them started.
  void set_aside_excess(std::vector<Tenant>& counted, std::vector<Tenant>& unreported) const {
    Ask excess;
    for (const Tenant& tenant : counted) add_to(excess, tenant.demand.lasting());
    for (auto& [resource, amount] : excess) {
      const auto pool = report_.pools.find(resource);
      amount = pool == report_.pools.end() ? Quantity() : amount - used_of(pool->second);
    }
    std::ranges::sort(counted, std::greater(),
                      [](const Tenant& tenant) { return std::pair(tenant.pod->scheduled, name_of(tenant)); });
    const auto in_excess = [&](const auto& entry) { return amount_in(excess, entry.first).positive(); };
    for (Tenant& tenant : std::exchange(counted, {})) {
      const bool missed = !is_listed(*tenant.pod) && std::ranges::any_of(tenant.demand.lasting(), in_excess);
      if (missed) {
        for (const auto& [resource, amount] : tenant.demand.lasting()) excess[resource] -= amount;
      }
      (missed ? unreported : counted).push_back(std::move(tenant));
    }
  }

  /// Frees what the pods that have left must have held, wherever they were.
  void give_back(std::string_view resource, const std::vector<Tenant>& counted, Pool& pool) const {
    Quantity still_used = used_of(pool);
    for (const auto& [uid, ask] : left_) {
      still_used -= amount_in(ask, resource);
      const auto listed = report_.cpus.find(uid);
      if (resource != "cpu" || listed == report_.cpus.end()) continue;
      for (size_t zone = 0; zone < report_.zones; ++zone) pool.free[zone] += listed->second[zone];
    }
    // The report may have dropped a pod before it left, so the pods that stay are a floor.
    Quantity held;
    for (const Tenant& tenant : counted) held += amount_in(tenant.demand.peak(), resource);
    still_used = std::max(still_used, held);
    for (size_t zone = 0; zone < report_.zones; ++zone) {
      const Quantity all = pool.allocatable[zone];
      pool.free[zone] = std::clamp(pool.free[zone], all.beyond(still_used), all);
    }
  }

  Report report_;
  std::set<std::string, std::less<>> newcomers_;  ///< These pods were placed since the report.
  /// These pods have left since the report, if only in a trial.
  std::map<std::string, Ask, std::less<>> left_;
};

}  // namespace scoria::numa
