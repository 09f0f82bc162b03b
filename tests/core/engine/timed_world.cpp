#include "core/engine/timed_world.hpp"

namespace scoria::host {

TimedWorld::TimedWorld(uint32_t seed, int queues, std::vector<TestCluster*> clusters)
    : random_(seed), queues_(queues), clusters_(std::move(clusters)) {
  const int nodes = 3 + below(3);
  for (int i = 0; i < nodes; ++i)
    apply(shares_cards_ ? sharing_node_yaml(concat("n", i), 8) : gpu_node(concat("n", i)));
  for (int i = 0; i < queues; ++i)
    apply(queue_yaml(concat("q", i), queues > 1 ? concat("deserved: {", gpus(4 * below(4)), "}") : ""));
  next_arrival_ = now();
}

void TimedWorld::apply(const std::string& yaml) {
  for (TestCluster* cluster : clusters_) cluster->apply(yaml);
}

std::string TimedWorld::pods_of(const std::string& name) const {
  const MadeJob& job = jobs_.at(name);
  return pods_yaml(concat(name, "-", job.runs), job.pods, job.limits,
                   concat(owned_by("Trainer", name), ", annotations: {scheduling.k8s.io/group-name: ", name,
                          job.annotations, "}"),
                   job.spec);
}

void TimedWorld::add_job() {
  const std::string name = concat("j", arrivals_left_--);
  MadeJob& job = jobs_[name];
  job.queue = concat("q", below(queues_));
  const int size = below(7);
  job.pods = size == 6 ? 2 + below(2) : 1;
  job.limits = gpus(1 << std::min(size * 3 / 4, 3));
  if (shares_cards_ && size < 2) job.limits += concat(", nvidia.com/gpumem: ", 4000 * (1 + below(3)));
  job.duration = minute * (1 + below(longest_duration / minute));
  if (below(100) < limited_percent_) {
    job.spec = limited_to(job.duration + minute * below(3) * below(60));
  } else if (below(3) == 0) {
    job.annotations = concat(", scoria/expected-run-time: ", 1 + below(200), "m");
  }
  if (below(100) < movable_percent_) job.annotations += ", scoria/movable: 'true'";
  apply(group_yaml(name, concat("queue: ", job.queue, ", minMember: ", job.pods)) + pods_of(name));
  next_arrival_ = now() + minute * (1 + below(2 * mean_minutes_between_jobs_));
}

void TimedWorld::end_run(const std::string& name) {
  MadeJob& job = jobs_.at(name);
  for (TestCluster* cluster : clusters_)
    cluster->remove(pods_of(name) + (job.evicted ? "" : group_yaml(name, "")));
  if (!job.evicted) {
    jobs_.erase(name);
    return;
  }
  job.ends.reset();
  job.evicted = false;
  ++job.runs;
  apply(pods_of(name));
}

bool TimedWorld::next_event() {
  Millis next = clusters_.front()->simulation().engine().next_deadline().value_or(unknown_end);
  if (arrivals_left_ > 0) next = std::min(next, next_arrival_);
  for (const auto& [name, job] : jobs_) next = std::min(next, job.ends.value_or(unknown_end));
  if (next == unknown_end) return false;
  const Millis step = next - now();
  for (TestCluster* cluster : clusters_) cluster->advance(step);
  std::vector<std::string> ended;
  for (const auto& [name, job] : jobs_) {
    if (job.ends && *job.ends <= now()) ended.push_back(name);
  }
  for (const std::string& name : ended) end_run(name);
  if (arrivals_left_ > 0 && next_arrival_ <= now()) add_job();
  return true;
}

void TimedWorld::carry_out(const Decision& decision) {
  for (const Bind& bind : decision.binds) {
    MadeJob& job = jobs_.at(job_of(bind.pod.name));
    job.ends = now() + job.duration;
    for (TestCluster* cluster : clusters_) cluster->simulation().apply(BindSucceeded{bind.pod.uid});
  }
  for (const Eviction& eviction : decision.evictions) {
    MadeJob& job = jobs_.at(job_of(eviction.pod.name));
    job.ends = now() + default_grace;
    job.evicted = true;
  }
}

}  // namespace scoria::host
