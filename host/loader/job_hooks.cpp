// The job-order, gang and victim hooks.
#include "loader/adapters.hpp"

namespace scoria::host {
namespace {

class OrderAdapter final : public Adapter<OrderHook> {
 public:
  OrderAdapter(Instance& instance, const scoria_job_order& table) : Adapter(instance), table_(table) {}

  std::optional<int64_t> queue_key(const Queue& queue) override {
    const scoria_queue* view = &queue.view;
    return key("job-order.queue_keys", table_.queue_keys, {.queues = &view});
  }
  std::optional<int64_t> job_key(const Job& job) override {
    const scoria_job* view = &job.view;
    return key("job-order.job_keys", table_.job_keys, {.jobs = &view});
  }
  std::optional<int64_t> pod_key(const Pod& pod) override {
    const scoria_pod* view = &pod.view;
    return key("job-order.pod_keys", table_.pod_keys, {.pods = &view});
  }

 private:
  std::optional<int64_t> key(std::string_view hook, decltype(scoria_job_order::job_keys) function,
                             scoria_order_args args) {
    if (function == nullptr) return std::nullopt;
    int64_t result = 0;
    args.struct_size = SCORIA_SIZE_THROUGH(scoria_order_args, keys);
    args.count = 1;
    args.keys = &result;
    return call(hook, function, args, Refusal::Fault).kind == Answer::Yes ? result : 0;
  }

  scoria_job_order table_;
};

class GangAdapter final : public Adapter<GangHook> {
 public:
  GangAdapter(Instance& instance, const scoria_gang& table) : Adapter(instance), table_(table) {
    require(table.viable, "gang", "viable");
    require(table.whole, "gang", "whole");
    require(table.need, "gang", "need");
  }

  Answer viable(const Job& job) override {
    scoria_gang_args args = about(job);
    return call("gang.viable", table_.viable, args);
  }

  bool whole(const Job& job) override {
    scoria_gang_args args = about(job);
    return !call("gang.whole", table_.whole, args, Refusal::Bare).objects();
  }

  Need need(const Pod& pod, bool started) override {
    constexpr std::string_view hook = "gang.need";
    scoria_gang_args args = about(*pod.job);
    args.pod = &pod.view;
    args.pod_started = started ? 1 : 0;
    const Answer::Kind kind = call(hook, table_.need, args, Refusal::Fault).kind;
    if (kind != Answer::Yes) return kind == Answer::Skip ? Need::Surplus : Need::ForRole;
    if (args.need <= SCORIA_NEED_FOR_ROLE) return static_cast<Need>(args.need);
    instance().fault(hook, concat("it gave the unknown need ", args.need));
    return Need::ForRole;
  }

 private:
  static scoria_gang_args about(const Job& job) {
    return {.struct_size = SCORIA_SIZE_THROUGH(scoria_gang_args, pod_started), .job = &job.view};
  }

  scoria_gang table_;
};

class VictimAdapter final : public Adapter<VictimHook> {
 public:
  VictimAdapter(Instance& instance, const scoria_victim& table) : Adapter(instance), table_(table) {
    require(table.permit, "victim", "permit");
  }

  Answer permit(const Job& claimant, std::span<Pod* const> pods, bool whole_gang, bool reclaim) override {
    views_.clear();
    for (const Pod* pod : pods) views_.push_back(&pod->view);
    return call("victim.permit", table_.permit,
                {.struct_size = SCORIA_SIZE_THROUGH(scoria_victim_args, reclaim),
                 .count = static_cast<uint32_t>(views_.size()),
                 .claimant = &claimant.view,
                 .pods = views_.data(),
                 .whole_gang = whole_gang ? 1U : 0U,
                 .reclaim = reclaim ? 1U : 0U});
  }

 private:
  scoria_victim table_;
  std::vector<const scoria_pod*> views_;
};

}  // namespace

void add_job_hooks(Instance& instance, Hooks& hooks) {
  if (const auto table = instance.table<scoria_job_order>(SCORIA_JOB_ORDER)) {
    hooks.orders.push_back(std::make_unique<OrderAdapter>(instance, *table));
  }
  if (const auto table = instance.table<scoria_gang>(SCORIA_GANG)) {
    hooks.gangs.push_back(std::make_unique<GangAdapter>(instance, *table));
  }
  if (const auto table = instance.table<scoria_victim>(SCORIA_VICTIM)) {
    hooks.victims.push_back(std::make_unique<VictimAdapter>(instance, *table));
  }
}

}  // namespace scoria::host
