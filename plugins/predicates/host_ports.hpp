#pragma once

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

inline bool takes_any(const Pod& pod, std::span<const HostPort> wanted) {
  return std::ranges::any_of(host_ports_of(pod),
                             [wanted](const HostPort& taken) { return conflicts(taken, wanted); });
}

inline std::string identity_of(std::span<const HostPort> ports) {
  std::string identity;
  for (const HostPort& port : ports)
    identity += concat(port.number, "/", port.protocol, "/", port.address, " ");
  return identity;
}

}  // namespace scoria
