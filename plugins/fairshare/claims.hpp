// Remembers the jobs that wait for accelerators, which a plugin sees only in passing.
#pragma once

#include <map>
#include <memory>
#include <utility>

#include "costs.hpp"

namespace scoria::fairshare {

struct Claim {
  std::string name;
  std::string queue;
  Resources need;    ///< The most that one of its pods with accelerators is charged.
  int64_t pods = 0;  ///< So many such pods must start together. With 0, the job claims nothing.
  std::shared_ptr<const std::vector<uint8_t>> nodes;  ///< By node index, whether it could run there.
  int64_t due = 0;                                    ///< No plan is made for it before then.
};

class Claims {
 public:
  explicit Claims(Host host) : host_(host) {}

  void note_arrival(const scoria_arrival_args& arrival) {
    const Pod& pod = *arrival.pod;
    if (pod.node != nullptr || pod.job == nullptr || !accelerators_in(host_, pod.charge).positive()) return;
    const uint64_t revision = host_.cluster().node_revision;
    constexpr size_t most_shapes = 256;
    if (std::exchange(revision_, revision) != revision || by_shape_.size() > most_shapes) by_shape_.clear();
    std::shared_ptr<std::vector<uint8_t>>& nodes = by_shape_[arrival.shape];
    if (!nodes) {
      nodes = std::make_shared<std::vector<uint8_t>>(host_.cluster().node_count);
      arrival.find_nodes(arrival.sink, nodes->data());
    }
    by_job_[pod.job->id].nodes = nodes;
  }

  /// The job is about to have a turn. Returns whether it claims anything.
  bool note_turn(const Job& job, int64_t due) {
    const auto entry = by_job_.find(job.id);
    if (entry == by_job_.end()) return false;
    Claim& claim = entry->second;
    claim.name = concat(job.namespace_name, "/", job.name);
    claim.queue = text(job.queue->name);
    claim.need.clear();
    claim.pods = 0;
    if (claim.due == 0) claim.due = due;
    if (job.started > 0 || job.waiting < job.min_member) return false;
    for (const Pod* pod : pods_of(job)) {
      if (Value(pod->spec)["preemptionPolicy"].text() == "Never" ||
          !accelerators_in(host_, pod->charge).positive())
        continue;
      claim.need.raise_to(pod->charge);
      claim.pods = std::min<int64_t>(claim.pods + 1, std::max(job.min_member, 1));
    }
    return claim.pods > 0;
  }

  void forget(const Job& job) { by_job_.erase(job.id); }

  /// They are in the order of their arrival.
  std::map<uint64_t, Claim>& all() { return by_job_; }

 private:
  Host host_;
  std::map<uint64_t, Claim> by_job_;
  std::map<uint64_t, std::shared_ptr<std::vector<uint8_t>>> by_shape_;
  uint64_t revision_ = 0;
};

}  // namespace scoria::fairshare
