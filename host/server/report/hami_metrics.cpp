// HAMi's names, labels and units, both the present ones and those of its --legacy-metrics.
#include <cmath>

#include "server/report/snapshot_metrics.hpp"

namespace scoria::host {
namespace {

using CardEntry = ClusterSnapshot::CardEntry;

struct Spelling {
  std::string_view present;
  std::string_view legacy;
};

class HamiWriter {
 public:
  HamiWriter(const ClusterSnapshot& snapshot, bool legacy, Exposition& out)
      : snapshot_(snapshot), legacy_(legacy), out_(out) {}

  void write(const MetricChoice& choice) {
    if (choice.cards) write_cards();
    if (choice.pods) write_tenants();
  }

 private:
  /// The labels that some gauges have beyond those of all cards, each with the ones before it.
  enum class Extra : uint8_t { None, Cores, Memory };

  std::string_view spell(Spelling spelling) const { return legacy_ ? spelling.legacy : spelling.present; }

  /// The present names give AMD's compute units as a percentage.
  double cores(const CardEntry& card, int32_t amount) const {
    if (legacy_ || !card.model.starts_with("AMD") || card.state.cores <= 0) return amount;
    return std::ceil(amount * 100.0 / card.state.cores);
  }

  void by_card(Spelling name, std::string_view help, Extra extra,
               const std::function<std::optional<double>(const CardEntry&)>& value_of) {
    out_.gauge(spell(name), help);
    for (const CardEntry& card : snapshot_.cards) {
      const std::optional<double> value = value_of(card);
      if (!value) continue;
      out_.sample({{extra >= Extra::Cores ? spell({"device_cores", "devicecores"}) : "",
                    std::to_string(card.state.cores)},
                   {spell({"device_index", "deviceidx"}), std::to_string(card.index)},
                   {extra >= Extra::Memory ? spell({"device_memory_limit", "devicememorylimit"}) : "",
                    std::to_string(card.state.memory)},
                   {spell({"device_type", "devicetype"}), card.model},
                   {spell({"device_uuid", "deviceuuid"}), card.id},
                   {spell({"node", "nodeid"}), snapshot_.node_name(card.node)},
                   {"zone", "vGPU"}},
                  *value);
    }
  }

  void write_cards() {
    const auto used_memory = [](const CardEntry& card) { return bytes_of_mib(card.state.used_memory); };
    by_card({"hami_gpu_memory_limit_bytes", "GPUDeviceMemoryLimit"}, "The memory that a card offers.",
            Extra::None, [](const CardEntry& card) { return bytes_of_mib(card.state.memory); });
    by_card({"hami_gpu_memory_allocated_bytes", "GPUDeviceMemoryAllocated"}, "The memory that is granted.",
            Extra::Cores, used_memory);
    by_card({"hami_gpu_core_limit_ratio", "GPUDeviceCoreLimit"}, "The cores that a card offers.", Extra::None,
            [this](const CardEntry& card) { return cores(card, card.state.cores); });
    by_card({"hami_gpu_core_allocated_ratio", "GPUDeviceCoreAllocated"}, "The cores that are granted.",
            Extra::None, [this](const CardEntry& card) { return cores(card, card.state.used_cores); });
    by_card({"hami_gpu_shared_count", "GPUDeviceSharedNum"}, "The containers that share a card.", Extra::None,
            [](const CardEntry& card) { return card.state.used_slots; });
    by_card({"hami_node_gpu_overview", "nodeGPUOverview"},
            "The memory that is granted, with the card's size.", Extra::Memory, used_memory);
    by_card({"hami_node_gpu_memory_allocated_ratio", "nodeGPUMemoryPercentage"},
            "The part of a card's memory that is granted, from 0 to 1.", Extra::None,
            [](const CardEntry& card) -> std::optional<double> {
              if (card.state.memory <= 0) return std::nullopt;
              return static_cast<double>(card.state.used_memory) / card.state.memory;
            });
  }

  void by_tenant(Spelling name, std::string_view help,
                 const std::function<double(const ClusterSnapshot::Tenant&, const CardEntry&)>& value_of) {
    out_.gauge(spell(name), help);
    for (const ClusterSnapshot::Tenant& tenant : snapshot_.tenants) {
      const ClusterSnapshot::PodEntry& pod = snapshot_.pods[static_cast<size_t>(tenant.pod)];
      const CardEntry& card = snapshot_.cards[static_cast<size_t>(tenant.card)];
      // Like Scoria, HAMi counts a pod's containers on a card as one.
      out_.sample({{spell({"container_index", "containeridx"}), "0"},
                   {spell({"device_uuid", "deviceuuid"}), card.id},
                   {spell({"namespace", "podnamespace"}), pod.namespace_name},
                   {spell({"node", "nodename"}), snapshot_.node_name(pod.node)},
                   {spell({"pod", "podname"}), pod.name},
                   {"zone", "vGPU"}},
                  value_of(tenant, card));
    }
  }

  void write_tenants() {
    by_tenant({"hami_vgpu_memory_allocated_bytes", "vGPUMemoryAllocated"}, "A pod's memory on a card.",
              [](const ClusterSnapshot::Tenant& tenant, const CardEntry& /*card*/) {
                return bytes_of_mib(tenant.memory);
              });
    by_tenant({"hami_vgpu_core_allocated_ratio", "vGPUCoreAllocated"}, "A pod's cores on a card.",
              [this](const ClusterSnapshot::Tenant& tenant, const CardEntry& card) {
                return cores(card, tenant.cores);
              });
  }

  const ClusterSnapshot& snapshot_;
  bool legacy_;
  Exposition& out_;
};

}  // namespace

void write_hami_metrics(const ClusterSnapshot& snapshot, const MetricChoice& choice, Exposition& out) {
  if (choice.hami) HamiWriter(snapshot, false, out).write(choice);
  if (choice.hami_legacy) HamiWriter(snapshot, true, out).write(choice);
}

}  // namespace scoria::host
