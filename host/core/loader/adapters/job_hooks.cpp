// Adapts the job-order, gang and victim hooks.
#include "core/loader/adapters/adapters.hpp"

namespace scoria::host {
namespace {

class OrderAdapter final : public Adapter<OrderHook, scoria_job_order> {
 public:
  using Adapter::Adapter;

  std::optional<int64_t> queue_key(const Queue& queue) override {
    const scoria_queue* view = &queue.view;
    return key("job-order.queue_keys", table().queue_keys, {.queues = &view});
  }
  std::optional<int64_t> job_key(const Job& job) override {
    const scoria_job* view = &job.view;
    return key("job-order.job_keys", table().job_keys, {.jobs = &view});
  }
  std::optional<int64_t> pod_key(const Pod& pod) override {
    const scoria_pod* view = &pod.view;
    return key("job-order.pod_keys", table().pod_keys, {.pods = &view});
  }

  bool orders_queues_first() const override { return table().orders_queues_first != 0; }

 private:
  std::optional<int64_t> key(const char* hook, decltype(scoria_job_order::job_keys) function,
                             scoria_order_args args) {
    if (function == nullptr) return std::nullopt;
    int64_t result = 0;
    args.struct_size = SCORIA_SIZE_THROUGH(scoria_order_args, keys);
    args.count = 1;
    args.keys = &result;
    return call(hook, function, args, Refusal::Fault).kind == Status::Yes ? result : 0;
  }
};

scoria_gang_args gang_args(const Job& job) {
  return {.struct_size = SCORIA_SIZE_THROUGH(scoria_gang_args, pod_started), .job = &job.view};
}

class GangAdapter final : public Adapter<GangHook, scoria_gang> {
 public:
  GangAdapter(Instance& instance, const scoria_gang& table) : Adapter(instance, table) {
    require(table.viable, "gang", "viable");
    require(table.whole, "gang", "whole");
    require(table.need, "gang", "need");
  }

  Status viable(const Job& job) override {
    scoria_gang_args args = gang_args(job);
    return call("gang.viable", table().viable, args);
  }

  bool whole(const Job& job) override {
    scoria_gang_args args = gang_args(job);
    return call("gang.whole", table().whole, args, Refusal::Bare).ok();
  }

  Need need(const Pod& pod, bool started) override {
    constexpr const char* hook = "gang.need";
    scoria_gang_args args = gang_args(*pod.job);
    args.pod = &pod.view;
    args.pod_started = started ? 1 : 0;
    const Status::Kind kind = call(hook, table().need, args, Refusal::Fault).kind;
    if (kind != Status::Yes) return kind == Status::Skip ? Need::Surplus : Need::ForRole;
    if (args.need <= SCORIA_NEED_FOR_ROLE) return static_cast<Need>(args.need);
    instance().fault(hook, concat("it gave the unknown need ", args.need));
    return Need::ForRole;
  }
};

class SubgroupAdapter final : public Adapter<SubgroupHook, scoria_gang> {
 public:
  using Adapter::Adapter;

  Status subgroup(const Pod& pod, std::optional<SubgroupSpec>& subgroup) override {
    constexpr const char* hook = "gang.subgroup";
    scoria_subgroup_args args{.struct_size = SCORIA_SIZE_THROUGH(scoria_subgroup_args, minimum),
                              .pod = &pod.view};
    Status status = call(hook, table().subgroup, args);
    if (status.kind != Status::Yes) return status;
    if (args.minimum < 1) return instance().fault(hook, concat("it gave the minimum ", args.minimum));
    subgroup = {text(args.name), args.policy, args.minimum};
    return status;
  }
};

struct DomainSink {
  const NodeTable& nodes;
  const Domain* within;
  std::vector<Domain>& domains;
};

void add_domain(DomainSink& sink, const scoria_domain* theirs) {
  const auto offered = copy_table<scoria_domain>(theirs);
  const std::span listed = items_of(offered.nodes, offered.node_count, "nodes");
  std::vector<NodeIndex> nodes(listed.begin(), listed.end());
  if (!std::ranges::is_sorted(nodes)) std::ranges::sort(nodes);
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  for (const NodeIndex node : nodes) {
    if (node >= sink.nodes.slots() || sink.nodes.at(node) == nullptr)
      throw std::out_of_range(concat("it offered the unknown node ", node));
  }
  if (sink.within != nullptr && !std::ranges::includes(sink.within->nodes, nodes))
    throw std::out_of_range("it offered a node outside those that it was given");
  if (!nodes.empty()) sink.domains.push_back({std::move(nodes), concat(offered.name), offered.tier});
}

class DomainAdapter final : public Adapter<DomainHook, scoria_gang> {
 public:
  DomainAdapter(Instance& instance, const scoria_gang& table) : Adapter(instance, table) {
    require(table.confines, "gang", "confines");
    require(table.domains, "gang", "domains");
  }

  Status confines(const Pod& pod) override {
    scoria_gang_args args = gang_args(*pod.job);
    args.pod = &pod.view;
    return call("gang.confines", table().confines, args);
  }

  DomainOffer domains(const DomainQuery& query) override {
    const Domain* within = query.within;
    if (within != nullptr && within->nodes.empty()) return {};  // Its null data would stand for all nodes.
    std::vector<Domain> domains;
    DomainSink target{cluster().nodes, within, domains};
    Sink<DomainSink> sink{instance(), target};
    scoria_domain_args args{
        .struct_size = SCORIA_SIZE_THROUGH(scoria_domain_args, remark),
        .subgroup = query.subgroup,
        .job = &query.job.view,
        .within = within != nullptr ? within->nodes.data() : nullptr,
        .within_count = within != nullptr ? static_cast<uint32_t>(within->nodes.size()) : 0,
        .evicting = query.evicting ? 1U : 0U,
        .least = query.least.raw(),
        .all = query.all.raw(),
        .sink = &sink,
        .offer = Sink<DomainSink>::callback<add_domain>};
    Status status = call("gang.domains", table().domains, args);
    if (status.kind != Status::Yes) return {std::move(status)};
    return {{}, std::move(domains), concat(args.limit), concat(args.remark)};
  }
};

void add_gang_hooks(Instance& instance, const scoria_gang& table, Hooks& hooks) {
  const auto check_first = [](const Hook* earlier, std::string_view does) {
    if (earlier != nullptr)
      throw LoadError(concat("it ", does, ", and so does ", earlier->name(), "; load only one of them"));
  };
  const bool confines = table.confines != nullptr || table.domains != nullptr;
  const bool judges = table.viable != nullptr || table.whole != nullptr || table.need != nullptr;
  if (judges || (!confines && table.subgroup == nullptr))
    hooks.gangs.push_back(std::make_unique<GangAdapter>(instance, table));
  if (table.subgroup != nullptr) {
    check_first(hooks.subgroups.get(), "names subgroups");
    hooks.subgroups = std::make_unique<SubgroupAdapter>(instance, table);
  }
  if (confines) {
    check_first(hooks.domains.get(), "keeps jobs within domains");
    hooks.domains = std::make_unique<DomainAdapter>(instance, table);
  }
}

class VictimAdapter final : public Adapter<VictimHook, scoria_victim> {
 public:
  VictimAdapter(Instance& instance, const scoria_victim& table) : Adapter(instance, table) {
    require(table.permit, "victim", "permit");
  }

  Status permit(const Job& claimant, std::span<Pod* const> pods, bool whole_gang,
                EvictionKind kind) override {
    views_.clear();
    for (const Pod* pod : pods) views_.push_back(&pod->view);
    return call("victim.permit", table().permit,
                {.struct_size = SCORIA_SIZE_THROUGH(scoria_victim_args, kind),
                 .count = static_cast<uint32_t>(views_.size()),
                 .claimant = &claimant.view,
                 .pods = views_.data(),
                 .whole_gang = whole_gang ? 1U : 0U,
                 .kind = static_cast<uint32_t>(kind)});
  }

 private:
  std::vector<const scoria_pod*> views_;
};

class MoveAdapter final : public Adapter<MoveHook, scoria_victim> {
 public:
  using Adapter::Adapter;

  bool movable(const Pod& pod) override {
    const scoria_movable_args args{.struct_size = SCORIA_SIZE_THROUGH(scoria_movable_args, pod),
                                   .pod = &pod.view};
    return call("victim.movable", table().movable, args, Refusal::Bare).kind == Status::Yes;
  }
};

}  // namespace

void add_job_hooks(Instance& instance, Hooks& hooks) {
  if (const auto table = instance.table<scoria_job_order>(SCORIA_JOB_ORDER)) {
    hooks.orders.push_back(std::make_unique<OrderAdapter>(instance, *table));
  }
  if (const auto table = instance.table<scoria_gang>(SCORIA_GANG)) add_gang_hooks(instance, *table, hooks);
  if (const auto table = instance.table<scoria_victim>(SCORIA_VICTIM)) {
    hooks.victims.push_back(std::make_unique<VictimAdapter>(instance, *table));
    if (table->movable != nullptr) hooks.movers.push_back(std::make_unique<MoveAdapter>(instance, *table));
  }
}

}  // namespace scoria::host
