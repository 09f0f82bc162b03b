// Queues that compete for a cluster while controllers make the victims again.
#include "core/engine/manifests.hpp"

namespace scoria::host {
namespace {

/// Sixteen GPUs, three equal queues, and a controller that replaces the pods which have gone.
class Rivals {
 public:
  struct Workload {
    int jobs;  ///< Each queue has so many, and together they ask for all the GPUs.
    int minimum;
    bool restarts;  ///< Evicting one pod restarts its whole job, as Volcano's RestartJob policy does.
  };

  explicit Rivals(Workload workload) : workload_(workload) {
    cluster_.answers_evictions = false;
    given(cluster_, node_yaml("a", "cpu: 64, nvidia.com/gpu: 8") +
                        node_yaml("b", "cpu: 64, nvidia.com/gpu: 8") + queue_yaml("red", "") +
                        queue_yaml("green", "") + queue_yaml("blue", ""));
  }

  void submit(std::string_view queue) {
    for (int i = 0; i < workload_.jobs; ++i) {
      const std::string name = concat(queue, i);
      cluster_.apply(group_yaml(name, concat("queue: ", queue, ", minMember: ", workload_.minimum)));
      jobs_[name];
    }
  }

  /// Lets ten minutes pass, and counts the evictions and restarts afresh.
  void run() {
    evictions = 0;
    for (auto& [name, job] : jobs_) job.restarts = 0;
    for (int second = 0; second < 600; ++second, ++now_) {
      for (auto& [name, job] : jobs_) control(name, job);
      cluster_.advance(1000);
      decide();
    }
  }

  int most_restarts() const {
    int most = 0;
    for (const auto& [name, job] : jobs_) most = std::max(most, job.restarts);
    return most;
  }
  int gpus_of(std::string_view queue) const {
    int bound = 0;
    for (const auto& [name, job] : jobs_) {
      for (const auto& [pod, gone_at] : job.pods)
        bound += name.starts_with(queue) && cluster_.pod(pod).state() == PodState::Bound ? 1 : 0;
    }
    return bound;
  }

  int evictions = 0;

 private:
  static constexpr int grace = 3;

  struct Job {
    std::map<std::string, std::optional<int>> pods;  ///< Each has the time at which it will have gone.
    int restarts = 0;
    bool restarting = false;
  };

  void control(const std::string& name, Job& job) {
    const size_t gone = std::erase_if(job.pods, [&](const auto& pod) {
      if (!pod.second || *pod.second > now_) return false;
      cluster_.remove_pod(pod.first);
      return true;
    });
    decide();
    job.restarting &= !job.pods.empty();
    // The controller takes a second to notice, and makes pods one by one.
    while (gone == 0 && !job.restarting && std::ssize(job.pods) < 16 / workload_.jobs) {
      const std::string pod = concat(name, "-", ++serial_);
      job.pods[pod];
      cluster_.apply(pod_yaml(pod, "cpu: 1, nvidia.com/gpu: 1", in_group(name),
                              concat("terminationGracePeriodSeconds: ", grace)));
      decide();
    }
  }

  void decide() {
    for (const std::string& victim : Effect(cluster_).evicted) {
      ++evictions;
      Job& job = jobs_.at(victim.substr(0, victim.find('-')));
      const bool first =
          std::ranges::none_of(job.pods, [](const auto& pod) { return pod.second.has_value(); });
      job.restarts += first ? 1 : 0;
      job.pods.at(victim) = now_ + grace;
      job.restarting = workload_.restarts;
      for (auto& [name, gone_at] : job.pods) {
        if (job.restarting && !gone_at) gone_at = now_ + grace + 1;
      }
    }
  }

  Workload workload_;
  TestCluster cluster_{config_with({"proportion", "drf"})};
  std::map<std::string, Job> jobs_;
  int serial_ = 0;
  int now_ = 0;
};

constexpr auto workloads = std::to_array<Rivals::Workload>(
    {{16, 1, false}, {1, 1, false}, {1, 1, true}, {1, 2, true}, {4, 1, true}, {8, 2, true}});

std::string describe(const Rivals::Workload& workload) {
  return concat(workload.jobs, " jobs of at least ", workload.minimum,
                workload.restarts ? " that restart" : "");
}

void expect_equal_shares(const Rivals& rivals) {
  for (const std::string_view queue : {"red", "green", "blue"}) EXPECT_GE(rivals.gpus_of(queue), 4) << queue;
  EXPECT_EQ(rivals.gpus_of(""), 16);
}

TEST(Churn, TwoQueuesTakeWhatTheyAreOwedAndNoMore) {
  for (const Rivals::Workload& workload : workloads) {
    SCOPED_TRACE(describe(workload));
    Rivals rivals(workload);
    rivals.submit("red");
    rivals.run();
    rivals.submit("green");
    rivals.submit("blue");
    rivals.run();
    EXPECT_LE(rivals.evictions, 10);
    EXPECT_LE(rivals.most_restarts(), 2);
    expect_equal_shares(rivals);
  }
}

TEST(Churn, EachNewQueueTakesWhatItIsOwedAndNoMore) {
  for (const Rivals::Workload& workload : workloads) {
    SCOPED_TRACE(describe(workload));
    Rivals rivals(workload);
    for (const auto& [queue, owed] : {std::pair("red", 0), {"green", 8}, {"blue", 5}}) {
      rivals.submit(queue);
      rivals.run();
      EXPECT_LE(rivals.evictions, owed) << queue;
      EXPECT_LE(rivals.most_restarts(), 2) << queue;
    }
    expect_equal_shares(rivals);
  }
}

}  // namespace
}  // namespace scoria::host
