// Adapts the quota hook, which the engine sees as two: limits and shares.
#include "core/loader/adapters/adapters.hpp"

namespace scoria::host {
namespace {

scoria_quota_args quota_args(const Job& job, Amounts amounts, bool wants_message) {
  return {.struct_size = SCORIA_SIZE_THROUGH(scoria_quota_args, offer_count),
          .wants_message = wants_message ? 1U : 0U,
          .job = &job.view,
          .amounts = amounts.raw()};
}

/// Returns null unless the view belongs to a queue in the tree.
Queue* queue_behind(const scoria_queue* view, const Cluster& cluster) {
  const std::vector<Queue*>& queues = cluster.queues.ordered();
  const bool known = view != nullptr && view->index < queues.size() && &queues[view->index]->view == view;
  return known ? queues[view->index] : nullptr;
}

class QuotaAdapter final : public Adapter<QuotaHook, scoria_quota> {
 public:
  using Adapter::Adapter;

  QuotaStatus admit(const Job& job, Amounts amounts, bool wants_message) override {
    return ask("quota.admit", table().admit, quota_args(job, amounts, wants_message));
  }

  QuotaStatus charge(const Pod& pod, Amounts amounts, bool wants_message,
                     const Allocation* placement) override {
    scoria_quota_args args = quota_args(*pod.job, amounts, wants_message);
    args.pod = &pod.view;
    if (placement != nullptr && table().wants_placement != 0) show(pod, *placement, args);
    return ask("quota.charge", table().charge, args);
  }

 private:
  /// The offers are those that a score would be asked to rank.
  void show(const Pod& pod, const Allocation& placement, scoria_quota_args& args) {
    offers_.clear();
    grants_.clear();
    grants_.reserve(placement.grants.size());
    for (const auto& inventory : placement.node->inventories) {
      const size_t first = grants_.size();
      for (const Grant& grant : placement.grants) {
        if (grant.chip == inventory->chip() &&
            pod.object.containers[grant.part.container] != ContainerKind::Init)
          grants_.push_back(grant.part);
      }
      if (grants_.size() > first || placement.charge[inventory->view().count_resource].positive())
        offers_.push_back({&inventory->view(), grants_.data() + first, grants_.size() - first});
    }
    args.node = &placement.node->view;
    args.offers = offers_.data();
    args.offer_count = offers_.size();
  }

  QuotaStatus ask(const char* hook, decltype(scoria_quota::admit) function, scoria_quota_args args) {
    if (function == nullptr) return {{Status::Skip}};
    Status status = call(hook, function, args, args.wants_message != 0 ? Refusal::Explained : Refusal::Bare);
    if (status.kind != Status::No) return {std::move(status)};

    const Queue* full_queue = queue_behind(args.full_queue, cluster());
    if (args.full_queue != nullptr && full_queue == nullptr) {
      return {instance().fault(hook, "it named a queue that is not in the tree")};
    }
    if (args.short_of >= cluster().resources.size()) {
      return {instance().fault(hook, concat("it named the unknown resource ", args.short_of))};
    }
    return {std::move(status), full_queue, args.short_of, args.more_nodes_help != 0};
  }

  std::vector<scoria_offer> offers_;
  std::vector<scoria_grant> grants_;
};

/// Collects the shares that one call sets. They take effect together, or not at all.
class Division {
 public:
  explicit Division(const Cluster& cluster) : cluster_(cluster) {}

  void begin() { count_ = 0; }

  static void set_share(Division& division, const scoria_queue* view, const scoria_amounts* share) {
    Queue* queue = queue_behind(view, division.cluster_);
    if (queue == nullptr) throw std::out_of_range("it gave a share to a queue that is not in the tree");
    division.check(*queue, share);
    if (division.count_ == division.shares_.size()) division.shares_.emplace_back();
    Share& slot = division.shares_[division.count_++];
    slot.queue = queue;
    slot.amounts = Amounts(share);
  }

  /// Returns the queues whose share changed.
  std::vector<Queue*> apply() {
    std::vector<Queue*> changed;
    for (const Share& share : std::span(shares_).first(count_)) {
      if (share.queue->share == share.amounts) continue;
      share.queue->share = share.amounts;
      changed.push_back(share.queue);
    }
    return changed;
  }

 private:
  struct Share {
    Queue* queue = nullptr;
    Resources amounts;
  };

  void check(const Queue& queue, const scoria_amounts* share) const {
    const auto refuse = [&queue](std::string_view flaw) {
      return std::out_of_range(concat("the share of queue ", queue.name, " ", flaw));
    };
    if (share == nullptr) throw refuse("is NULL");
    Resource lowest = 0;
    for (const auto [resource, quantity] : Amounts(share)) {
      if (resource >= cluster_.resources.size()) throw refuse("has an unknown resource");
      if (resource < lowest) throw refuse("is not sorted by resource");
      if (quantity < Quantity()) throw refuse("is negative");
      lowest = resource + 1;
    }
  }

  const Cluster& cluster_;
  std::vector<Share> shares_;  ///< Those beyond count_ are kept for their memory.
  size_t count_ = 0;
};

class ShareAdapter final : public Adapter<ShareHook, scoria_quota> {
 public:
  ShareAdapter(Instance& instance, const scoria_quota& table)
      : Adapter(instance, table), division_(instance.cluster()) {
    require(table.divide, "quota", "divide");
    require(table.claim, "quota", "claim");
    require(table.give_back, "quota", "give_back");
  }

  std::vector<Queue*> divide(bool only_demand_changed, std::span<Queue* const> changed) override {
    changed_views_.clear();
    for (const Queue* queue : changed) changed_views_.push_back(&queue->view);
    Sink<Division> sink{instance(), division_};
    division_.begin();
    // After a fault the plugin's last good division is older than the last call.
    const scoria_divide_args args{.struct_size = SCORIA_SIZE_THROUGH(scoria_divide_args, changed_count),
                                  .only_demand_changed = only_demand_changed && !failed_ ? 1U : 0U,
                                  .sink = &sink,
                                  .set_share = Sink<Division>::callback<Division::set_share>,
                                  .changed = changed_views_.data(),
                                  .changed_count = changed_views_.size()};
    const Status::Kind kind = call("quota.divide", table().divide, args, Refusal::Fault).kind;
    failed_ = kind == Status::Fault;
    return kind == Status::Yes ? division_.apply() : std::vector<Queue*>();
  }

  ClaimStatus claim(const Job& job, Amounts amounts) override {
    scoria_quota_args args = quota_args(job, amounts, true);
    Status status = call("quota.claim", table().claim, args);
    if (!status.ok() || args.ancestor == nullptr) return {std::move(status)};
    const Queue* ancestor = queue_behind(args.ancestor, cluster());
    if (ancestor != nullptr && job.queue->within(*ancestor)) return {std::move(status), ancestor};
    return {instance().fault("quota.claim", "it named an ancestor that is not above the job's queue")};
  }

  bool gives_back(const Job& job, Amounts amounts, const Job& claimant) override {
    scoria_quota_args args = quota_args(job, amounts, false);
    args.claimant = &claimant.view;
    return call("quota.give_back", table().give_back, args, Refusal::Bare).kind == Status::Yes;
  }

 private:
  Division division_;
  std::vector<const scoria_queue*> changed_views_;
  bool failed_ = false;
};

}  // namespace

void add_quota_hooks(Instance& instance, Hooks& hooks) {
  const auto table = instance.table<scoria_quota>(SCORIA_QUOTA);
  if (!table) return;
  if (table->admit != nullptr || table->charge != nullptr) {
    hooks.quotas.push_back(std::make_unique<QuotaAdapter>(instance, *table));
    hooks.quota_wants_placement |= table->wants_placement != 0;
  }
  if (table->divide == nullptr && table->claim == nullptr && table->give_back == nullptr) return;
  if (hooks.shares) {
    throw LoadError(concat("it divides shares among queues, and so does ", hooks.shares->name(),
                           "; keep one, and remove the other or give it enabled = false"));
  }
  hooks.shares = std::make_unique<ShareAdapter>(instance, *table);
}

}  // namespace scoria::host
