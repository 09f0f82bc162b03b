#pragma once

#include <map>

#include "scoria/host.hpp"

namespace scoria {

struct HostPort {
  int64_t number;
  std::string protocol;
  std::string address;  ///< Empty for all of the node's.

  auto operator<=>(const HostPort&) const = default;
};

/// Those of its containers and sidecars, sorted. A plain init container's are free again before the pod runs.
inline std::vector<HostPort> host_ports_of(const Pod& pod) {
  const Value spec = pod.spec;
  std::vector<HostPort> ports;
  const auto add_from = [&](Value container) {
    for (const Value port : container["ports"]) {
      int64_t number = port["hostPort"].integer().value_or(0);
      if (number == 0 && spec["hostNetwork"].boolean().value_or(false))
        number = port["containerPort"].integer().value_or(0);
      if (number <= 0) continue;
      const std::string_view protocol = port["protocol"].text();
      const std::string_view address = port["hostIP"].text();
      ports.push_back({number, std::string(protocol.empty() ? "TCP" : protocol),
                       std::string(address == "0.0.0.0" ? "" : address)});
    }
  };
  for (const Value container : spec["initContainers"]) {
    if (container["restartPolicy"].text() == "Always") add_from(container);
  }
  for (const Value container : spec["containers"]) add_from(container);
  std::ranges::sort(ports);
  return ports;
}

inline bool conflicts(const HostPort& port, std::span<const HostPort> sorted) {
  // Among equal numbers and protocols, the port for all addresses comes first.
  const auto first = std::ranges::lower_bound(sorted, HostPort{port.number, port.protocol, ""});
  if (first == sorted.end() || first->number != port.number || first->protocol != port.protocol) return false;
  return port.address.empty() || first->address.empty() || std::ranges::binary_search(sorted, port);
}

/// Both lists are sorted.
inline bool any_conflict(std::span<const HostPort> a, std::span<const HostPort> b) {
  if (a.size() > b.size()) std::swap(a, b);
  return std::ranges::any_of(a, [b](const HostPort& port) { return conflicts(port, b); });
}

/// The ports of placed pods. A pod is read once, however many sets of ports are held against it.
class TakenPorts {
 public:
  bool takes_any(const Pod& pod, std::span<const HostPort> wanted) {
    auto known = by_uid_.find(text(pod.uid));
    if (known == by_uid_.end()) known = by_uid_.emplace(text(pod.uid), host_ports_of(pod)).first;
    return any_conflict(known->second, wanted);
  }

  void forget(const Pod& pod) {
    if (const auto known = by_uid_.find(text(pod.uid)); known != by_uid_.end()) by_uid_.erase(known);
  }

 private:
  std::map<std::string, std::vector<HostPort>, std::less<>> by_uid_;
};

inline std::string identity_of(std::span<const HostPort> ports) {
  std::string identity;
  for (const HostPort& port : ports)
    identity += concat(port.number, "/", port.protocol, "/", port.address, " ");
  return identity;
}

}  // namespace scoria
