
#include "base/input_error.hpp"
#include "tools/simulate/explanation.hpp"

namespace scoria::host {
namespace {

class ExplainRun {
 public:
  ExplainRun(Simulation& simulation, std::string_view namespace_name)
      : simulation_(simulation), namespace_name_(namespace_name) {}

  /// Evicted pods and their jobs vanish, so what is needed of them is noted before the run.
  void follow(const Pod& pod) {
    FollowedPod& noted = followed_[std::string(pod.object.meta.name)];
    noted.charge = pod.allocation.charge;
    if (pod.job != nullptr) noted.queue = pod.job->queue->name;
  }

  void run() {
    simulation_.engine().on_choice([this](const Pod& pod) {
      FollowedPod* noted = pod.object.meta.namespace_name == namespace_name_
                               ? find_in(followed_, pod.object.meta.name)
                               : nullptr;
      if (noted != nullptr) noted->at_choice = simulation_.engine().explain(pod.object.meta.uid);
    });
    simulation_.run();
    simulation_.engine().on_choice(nullptr);
    outcome_ = simulation_.outcome();
  }

  const Outcome& outcome() const { return outcome_; }

  /// One pod stands for all with the same fate and reason.
  void describe_pods(std::vector<std::string>& sections) {
    std::vector<std::pair<const PodOutcome*, size_t>> kinds;
    for (const PodOutcome& pod : outcome_.pods) {
      if (pod.namespace_name != namespace_name_ || !followed_.contains(pod.name)) continue;
      const auto alike = std::ranges::find_if(kinds, [&](const auto& kind) {
        return kind.first->fate == pod.fate && kind.first->reason == pod.reason;
      });
      if (alike == kinds.end()) {
        kinds.emplace_back(&pod, 0);
      } else {
        ++alike->second;
      }
    }
    for (const auto& [pod, others] : kinds) {
      sections.push_back(explain_pod(*pod, others));
      describe_pod(*pod, followed_.at(pod->name), sections);
    }
  }

 private:
  struct FollowedPod {
    Resources charge;
    std::string queue;
    std::optional<Diagnosis> at_choice;
  };

  void describe_pod(const PodOutcome& outcome, const FollowedPod& noted, std::vector<std::string>& sections) {
    const Cluster& cluster = simulation_.cluster();
    const Pod* pod = simulation_.find_pod(namespace_name_, outcome.name);
    if (const Queue* queue = cluster.queues.find(noted.queue)) {
      sections.push_back(
          explain_queues(cluster, *queue, pod != nullptr ? pod->allocation.charge : noted.charge));
    }
    if (outcome.fate == Fate::Pending && pod != nullptr) {
      const std::optional<Diagnosis> now = simulation_.engine().explain(pod->object.meta.uid);
      if (now) sections.push_back(explain_nodes(*now, "now, for this pod alone"));
    } else if (outcome.fate == Fate::Bound && pod->safe_until > 0) {
      sections.emplace_back("Its node was chosen for the cheapest pods to evict, not by score.\n");
    } else if (outcome.fate == Fate::Bound && noted.at_choice) {
      sections.push_back(explain_nodes(*noted.at_choice, "when it was placed"));
    }
  }

  Simulation& simulation_;
  std::string_view namespace_name_;
  NameMap<FollowedPod> followed_;
  Outcome outcome_;
};

const Job* find_group(const Cluster& cluster, std::string_view namespace_name, std::string_view name) {
  for (const GroupKind& kind : group_kinds) {
    if (const Job* job = find_in(cluster.jobs, Job::key_of(kind.api, namespace_name, name))) return job;
  }
  return nullptr;
}

}  // namespace

std::string run_and_explain(Simulation& simulation, std::string_view namespace_name, std::string_view name) {
  const Pod* pod = simulation.find_pod(namespace_name, name);
  const Job* job = pod == nullptr ? find_group(simulation.cluster(), namespace_name, name) : nullptr;
  const bool has_group = job != nullptr && job->group;
  ExplainRun followed(simulation, namespace_name);
  if (pod != nullptr) followed.follow(*pod);
  if (job != nullptr) std::ranges::for_each(job->pods, [&](const Pod* member) { followed.follow(*member); });
  followed.run();

  const auto named = [&](const auto& item) {
    return item.namespace_name == namespace_name && item.name == name;
  };
  std::vector<std::string> sections;
  if (has_group) {
    sections.push_back(explain_group(*std::ranges::find_if(followed.outcome().groups, named)));
    if (job->pods.empty())
      sections.push_back(explain_queues(simulation.cluster(), *job->queue, job->group->min_resources));
  }
  followed.describe_pods(sections);
  if (sections.empty()) {
    // The engine keeps no record of a pod that waits for another scheduler.
    const auto other = std::ranges::find_if(followed.outcome().pods, named);
    if (other != followed.outcome().pods.end()) return explain_pod(*other, 0);
    throw InputError(concat("there is no PodGroup or unfinished pod ", namespace_name, "/", name));
  }
  std::string out;
  for (const std::string& section : sections)
    out += concat(out.empty() || section.empty() ? "" : "\n", section);
  return out;
}

}  // namespace scoria::host
