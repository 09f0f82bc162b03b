#include "core/loader/containment/stand_ins.hpp"

#include <algorithm>

namespace scoria::host {
namespace {

template <typename Interface>
class StandIn : public Interface {
 public:
  explicit StandIn(const Quarantine& quarantine) : quarantine_(quarantine) {}

  const std::string& name() const final { return quarantine_.plugin(); }

 protected:
  Status absence() const { return quarantine_.absence(); }

 private:
  const Quarantine& quarantine_;
};

/// Any extended resource that no other backend knows may be a card of this one. Counting it like a plain
/// resource would bind pods with no record of their cards.
class UnknownChips final : public StandIn<PredicateHook> {
 public:
  UnknownChips(const Quarantine& quarantine, const ResourceTable& resources)
      : StandIn(quarantine), resources_(resources) {}

  Status sign(const Pod& pod, std::string& /*signature*/) override {
    return resources_.extended_mask(pod.object.request) != 0 ? absence() : Status{Status::Skip};
  }
  Preparation prepare(const Pod& /*pod*/) override { return {{Status::Skip}}; }
  int64_t weight() const override { return 0; }
  Status filter(const void* /*prepared*/, std::span<const NodeIndex> /*nodes*/,
                std::span<Reason> /*reasons*/) override {
    return {Status::Skip};
  }

 private:
  const ResourceTable& resources_;
};

/// The plugin may be a victim guard, and an eviction cannot be taken back.
class UnknownGuard final : public StandIn<VictimHook> {
 public:
  using StandIn::StandIn;

  Status permit(const Job& /*claimant*/, std::span<Pod* const> /*pods*/, bool /*whole_gang*/,
                EvictionKind /*kind*/) override {
    return absence();
  }
};

/// Holds back the jobs under a capability, unless another plugin enforces it.
class UnenforcedCapability final : public StandIn<QuotaHook> {
 public:
  UnenforcedCapability(const Quarantine& quarantine, const Hooks& hooks)
      : StandIn(quarantine), hooks_(hooks) {}

  QuotaStatus admit(const Job& job, Amounts /*amounts*/, bool /*wants_message*/) override {
    return judge(job);
  }
  QuotaStatus charge(const Pod& pod, Amounts /*amounts*/, bool /*wants_message*/,
                     const Allocation* /*placement*/) override {
    return judge(*pod.job);
  }

 private:
  QuotaStatus judge(const Job& job) const {
    if (std::ranges::count(hooks_.implements, SCORIA_QUEUE_CAPABILITY) > 0) return {{Status::Skip}};
    for (const scoria_queue* queue = job.view.queue; queue != nullptr; queue = queue->parent) {
      if (queue->capability->count == 0) continue;
      QuotaStatus refusal{absence()};
      refusal.eviction_helps = false;
      return refusal;
    }
    return {{Status::Skip}};
  }

  const Hooks& hooks_;
};

}  // namespace

void add_stand_ins(const Quarantine& quarantine, const PluginDescription* description, bool is_device,
                   const Cluster& cluster, Hooks& hooks) {
  const bool hooks_are_unknown = quarantine.use() >= PluginUse::NotCreated;
  if (is_device) {
    if (hooks_are_unknown)
      hooks.predicates.push_back(std::make_unique<UnknownChips>(quarantine, cluster.resources));
    return;
  }
  if (hooks_are_unknown) hooks.victims.push_back(std::make_unique<UnknownGuard>(quarantine));
  if (description == nullptr || std::ranges::count(description->implements, SCORIA_QUEUE_CAPABILITY) > 0)
    hooks.quotas.push_back(std::make_unique<UnenforcedCapability>(quarantine, hooks));
}

}  // namespace scoria::host
