// What the kubelet would align for a pod.
#pragma once

#include <map>

#include "scoria/host.hpp"

namespace scoria::numa {

/// Resources go by name, because asking the host for a number would let tenants add to its accounts.
using Ask = std::map<std::string, Quantity, std::less<>>;

inline bool is_memory(std::string_view resource) {
  return resource == "memory" || resource.starts_with("hugepages-");
}

/// All but cpu are in whole units, as memory is.
inline std::optional<Quantity> quantity_of(Host host, std::string_view resource, Value value) {
  if (!value.is_scalar()) return std::nullopt;
  return host.parse_quantity(resource == "cpu" ? SCORIA_CPU : SCORIA_MEMORY, value.text());
}

inline Quantity amount_in(const Ask& ask, std::string_view resource) {
  const auto found = ask.find(resource);
  return found == ask.end() ? Quantity() : found->second;
}

inline void add_to(Ask& sum, const Ask& more) {
  for (const auto& [resource, quantity] : more) sum[resource] += quantity;
}

constexpr int64_t whole_cpu = 1000;

class Demand {
 public:
  struct Container {
    Ask ask;
    bool lasts;  ///< Later containers reuse what an init container had.
  };

  Demand(Host host, const Pod& pod) {
    const Value spec = pod.spec;
    const bool guaranteed = is_guaranteed(host, spec);
    for (const Value container : spec["initContainers"])
      add(ask_of(host, container, guaranteed), container["restartPolicy"].text() == "Always");
    for (const Value container : spec["containers"]) add(ask_of(host, container, guaranteed), true);
  }

  bool empty() const { return containers_.empty(); }
  const std::vector<Container>& containers() const { return containers_; }
  /// The pod holds this much once it runs.
  const Ask& lasting() const { return lasting_; }
  /// The pod holds this much at most, at any one time.
  const Ask& peak() const { return peak_; }

 private:
  /// The kubelet pins nothing for a pod that has resources of its own beside its containers'.
  static bool is_guaranteed(Host host, Value spec) {
    const auto is_fixed = [host](Value container) {
      return std::ranges::all_of(
          std::initializer_list<std::string_view>{"cpu", "memory"}, [&](auto resource) {
            const auto limit = quantity_of(host, resource, container["resources"]["limits"][resource]);
            const Value request = container["resources"]["requests"][resource];
            return limit && limit->positive() && (!request || quantity_of(host, resource, request) == limit);
          });
    };
    return spec["resources"]["limits"].empty() && spec["resources"]["requests"].empty() &&
           std::ranges::all_of(spec["initContainers"], is_fixed) &&
           std::ranges::all_of(spec["containers"], is_fixed);
  }

  static Ask ask_of(Host host, Value container, bool guaranteed) {
    Ask ask;
    for (const Value limit : container["resources"]["limits"]) {
      const std::string_view resource = limit.key();
      const bool is_device = resource.find('/') != std::string_view::npos;
      if (!is_device && !(guaranteed && (resource == "cpu" || is_memory(resource)))) continue;
      const Quantity quantity = quantity_of(host, resource, limit).value_or(Quantity());
      // A container with a fraction of a cpu runs in the shared pool.
      if (quantity.positive() && (resource != "cpu" || quantity.units() % whole_cpu == 0))
        ask.emplace(resource, quantity);
    }
    return ask;
  }

  void add(Ask ask, bool lasts) {
    if (ask.empty()) return;
    for (const auto& [resource, quantity] : ask)
      peak_[resource] = std::max(peak_[resource], amount_in(lasting_, resource) + quantity);
    if (lasts) add_to(lasting_, ask);
    containers_.push_back({std::move(ask), lasts});
  }

  std::vector<Container> containers_;
  Ask lasting_;
  Ask peak_;
};

}  // namespace scoria::numa
