#include "core/engine/contest.hpp"

#include "core/engine/manifests.hpp"

namespace scoria::host {
namespace {

constexpr int whole = 4;
constexpr int mib_a_quarter = 4000;

bool packs(std::span<const int> sizes, std::vector<int>& bins) {
  if (sizes.empty()) return true;
  return std::ranges::any_of(bins, [&](int& bin) {
    bin -= sizes.front();
    const bool fits = bin >= 0 && packs(sizes.subspan(1), bins);
    bin += sizes.front();
    return fits;
  });
}

}  // namespace

Contest::Contest(uint32_t seed)
    : random_(seed),
      shares_cards_(below(4) == 0),
      nodes_(static_cast<size_t>(shares_cards_ ? 2 : 3 + below(4))),
      cards_(shares_cards_ ? 2 : 4),
      claimant_pods_(1 + below(shares_cards_ ? 2 : 3)),
      claimant_size_(shares_cards_ ? 1 + below(whole) : whole << below(3)),
      claimant_priority_(2 + below(3)) {
  make_queues();
  Room room = room_without({});
  for (int tries = 0; tries < 40; ++tries) add_job(room);
  if (!shares_cards_ && below(5) == 0)
    capability_ = std::max(held(0, {}), claimant_pods_ * claimant_size_) / whole;
}

void Contest::make_queues() {
  const int kind = below(4);
  const auto share = [this] { return 1 + below(static_cast<int>(nodes_) * cards_ * 2 / 3); };
  const auto half = [&] { return (share() + 1) / 2; };
  if (kind == 0) {
    queues_ = {{"a"}};
  } else if (kind == 1) {
    queues_ = {{"a", {}, 2 * share()}, {"b", {}, half()}, {"c"}};
  } else if (kind == 2) {
    queues_ = {{"a", 3}, {"b", 4}, {"c", 4}, {"ours", {}, 2 * share()}, {"theirs", {}, share()}};
  } else {
    queues_ = {{"a", 3, share()}, {"b", 3, half()}, {"c", 4, half()}, {"ours"}, {"theirs", {}, share()}};
  }
  leaves_ = kind == 0 ? std::vector<size_t>{0} : std::vector<size_t>{0, 1, 1, 2, 2};
}

void Contest::add_job(Room& room) {
  const int kind = below(6);
  const int count = kind < 2 ? 1 : kind == 5 ? 4 : 2 + below(3);
  const int size = shares_cards_ ? 1 + below(2) + below(2) : whole << std::min(below(4), 2);
  if (pods_.size() + static_cast<size_t>(count) > most_pods) return;
  Room left = room;
  std::vector<Pod> pods;
  for (int tries = 0; tries < 12 && std::ssize(pods) < count; ++tries) {
    const auto node = static_cast<size_t>(below(static_cast<int>(nodes_)));
    const auto card = static_cast<size_t>(below(static_cast<int>(left[node].size())));
    if (left[node][card] < size) continue;
    left[node][card] -= size;
    pods.push_back({jobs_.size(), node, card, size, static_cast<int>(pods.size() / 2)});
  }
  if (std::ssize(pods) < count) return;
  room = left;
  pods_.insert(pods_.end(), pods.begin(), pods.end());
  const size_t queue = leaves_[static_cast<size_t>(below(static_cast<int>(leaves_.size())))];
  const int minimum = kind == 5 ? 2 : kind == 4 ? 1 + below(count) : count;
  jobs_.push_back({queue, 1 + below(2) * below(3), minimum, below(4) == 0 ? 300 : 30, kind == 5});
}

bool Contest::has_subgroups() const {
  return std::ranges::any_of(jobs_, &Job::in_pairs);
}

std::string Contest::limits(int size) const {
  return shares_cards_ ? concat("nvidia.com/gpu: 1, nvidia.com/gpumem: ", size * mib_a_quarter)
                       : concat("nvidia.com/gpu: ", size / whole);
}

std::string Contest::running_yaml() const {
  std::string yaml;
  for (int value = 1; value <= 4; ++value) yaml += class_yaml(concat("p", value), value);
  for (size_t node = 0; node < nodes_; ++node) {
    yaml += shares_cards_ ? sharing_node_yaml(concat("n", node), cards_)
                          : node_yaml(concat("n", node), concat("nvidia.com/gpu: ", cards_));
  }
  for (const Queue& queue : queues_) {
    std::string spec = concat("parent: ", queue.parent ? queues_[*queue.parent].name : "root");
    if (queue.share) spec += concat(", deserved: {nvidia.com/gpu: ", *queue.share, "}");
    if (capability_ && queue.name == "a")
      spec += concat(", capability: {nvidia.com/gpu: ", *capability_, "}");
    yaml += queue_yaml(queue.name, spec);
  }
  for (size_t i = 0; i < jobs_.size(); ++i) {
    const Job& job = jobs_[i];
    const std::string_view pairs =
        ", subGroupPolicy: [{name: s, matchLabelKeys: [part], subGroupSize: 2, minSubGroups: 1}]";
    yaml +=
        group_yaml(concat("j", i), concat("queue: ", queues_[job.queue].name, ", minMember: ", job.minimum,
                                          ", priorityClassName: p", job.priority, job.in_pairs ? pairs : ""));
  }
  for (size_t i = 0; i < pods_.size(); ++i) {
    const Pod& pod = pods_[i];
    const std::string grant = concat(", hami.io/vgpu-devices-allocated: 'n", pod.node, "-", pod.card,
                                     ",NVIDIA,", pod.size * mib_a_quarter, ",0:;'");
    yaml +=
        pod_yaml(pod_name(i), limits(pod.size),
                 concat("labels: {part: p", pod.part, "}, annotations: {scheduling.k8s.io/group-name: j",
                        pod.job, shares_cards_ ? grant : "", "}"),
                 concat("nodeName: n", pod.node, ", terminationGracePeriodSeconds: ", jobs_[pod.job].grace));
  }
  return yaml;
}

std::string Contest::claimant_yaml() const {
  return gang_yaml(
      "claimant", claimant_pods_, limits(claimant_size_),
      concat("queue: a, minMember: ", claimant_pods_, ", priorityClassName: p", claimant_priority_));
}

bool Contest::within(size_t queue, size_t ancestor) const {
  return queue == ancestor || queues_[queue].parent == ancestor;
}

/// A capability cuts a share down, and a parent that names none deserves what its children do.
std::optional<int> Contest::share_of(size_t queue) const {
  std::optional<int> share = queues_[queue].share;
  if (share) return whole * (queue == 0 && capability_ ? std::min(*share, *capability_) : *share);
  for (size_t child = 0; child < queues_.size(); ++child) {
    if (queues_[child].parent == queue && share_of(child)) share = share.value_or(0) + *share_of(child);
  }
  return share;
}

int Contest::held(size_t queue, Victims gone) const {
  int sum = 0;
  for (size_t i = 0; i < pods_.size(); ++i)
    sum += !gone[i] && within(jobs_[pods_[i].job].queue, queue) ? pods_[i].size : 0;
  return sum;
}

std::vector<Contest::Victims> Contest::units_of(Victims victims) const {
  std::map<std::pair<size_t, int>, Victims> units;
  for (size_t i = 0; i < pods_.size(); ++i) {
    if (!victims[i]) continue;
    bool goes_whole = true;
    for (size_t j = 0; j < pods_.size(); ++j) goes_whole &= victims[j] || pods_[j].job != pods_[i].job;
    const int part = jobs_[pods_[i].job].in_pairs ? pods_[i].part : static_cast<int>(i);
    units[{pods_[i].job, goes_whole ? -1 : part}].set(i);
  }
  std::vector<Victims> list;
  list.reserve(units.size());
  for (const auto& [key, unit] : units) list.push_back(unit);
  return list;
}

Contest::Room Contest::room_without(Victims victims) const {
  Room room(nodes_,
            shares_cards_ ? std::vector(static_cast<size_t>(cards_), whole) : std::vector{cards_ * whole});
  for (size_t i = 0; i < pods_.size(); ++i)
    room[pods_[i].node][pods_[i].card] -= victims[i] ? 0 : pods_[i].size;
  return room;
}

bool Contest::claimant_fits(Victims victims) const {
  if (capability_ && held(0, victims) + claimant_pods_ * claimant_size_ > *capability_ * whole) return false;
  int copies = 0;
  for (const std::vector<int>& node : room_without(victims)) {
    for (const int free : node) copies += free / claimant_size_;
  }
  return copies >= claimant_pods_;
}

bool Contest::leaves_jobs_whole(Victims victims) const {
  std::vector<int> left(jobs_.size());
  for (size_t i = 0; i < pods_.size(); ++i) {
    left[pods_[i].job] += victims[i] ? 0 : 1;
    const bool second_of_pair = jobs_[pods_[i].job].in_pairs && i > 0 && pods_[i - 1].job == pods_[i].job &&
                                pods_[i - 1].part == pods_[i].part;
    if (second_of_pair && victims[i] != victims[i - 1]) return false;
  }
  for (size_t job = 0; job < jobs_.size(); ++job) {
    if (left[job] > 0 && left[job] < jobs_[job].minimum) return false;
  }
  return true;
}

/// Whether the queue, or the nearest with a share, was still above that share when its largest unit went.
bool Contest::owes(size_t queue, Victims victims, bool whole_branch) const {
  for (std::optional<size_t> level = queue; level && !within(0, *level); level = queues_[*level].parent) {
    if (!share_of(*level)) continue;
    int most = held(*level, victims);
    for (const Victims unit : units_of(victims)) most = std::max(most, held(*level, victims & ~unit));
    if (most <= *share_of(*level)) return false;
    if (!whole_branch) break;
  }
  return true;
}

bool Contest::may_reclaim(Victims victims, Victims moved) const {
  const auto covers = [&](size_t queue) {
    return share_of(queue) && held(queue, victims) + claimant_pods_ * claimant_size_ <= *share_of(queue);
  };
  const std::optional<size_t> parent = queues_[0].parent;
  for (size_t i = 0; i < pods_.size(); ++i) {
    const size_t queue = jobs_[pods_[i].job].queue;
    if (!victims[i] || queue == 0) continue;
    const bool by_own = covers(0) && owes(queue, victims & ~moved, false);
    const bool by_parent =
        parent && covers(*parent) && !within(queue, *parent) && owes(queue, victims & ~moved, true);
    if (!by_own && !by_parent) return false;
  }
  return true;
}

bool Contest::fits_elsewhere(Victims victims, Victims moved) const {
  std::vector<int> sizes(static_cast<size_t>(claimant_pods_), claimant_size_);
  for (size_t i = 0; i < pods_.size(); ++i) {
    if (moved[i]) sizes.push_back(pods_[i].size);
  }
  std::vector<int> bins;
  for (const std::vector<int>& node : room_without(victims))
    bins.insert(bins.end(), node.begin(), node.end());
  return packs(sizes, bins);
}

std::string Contest::objection(Victims victims) const {
  return objection(victims, true);
}

std::string Contest::objection(Victims victims, bool counts_on_moves) const {
  if (!claimant_fits(victims)) return "the claimant does not fit";
  if (!leaves_jobs_whole(victims)) return "a job or a subgroup is left in part";
  for (size_t i = 0; i < pods_.size(); ++i) {
    const Job& job = jobs_[pods_[i].job];
    if (victims[i] && job.queue == 0 && job.priority >= claimant_priority_)
      return "a victim's priority is not lower";
  }
  if (may_reclaim(victims, {})) return "";
  for (uint64_t moved = victims.to_ullong(); counts_on_moves && moved != 0;
       moved = (moved - 1) & victims.to_ullong()) {
    if (may_reclaim(victims, moved) && fits_elsewhere(victims, moved)) return "";
  }
  return "the shares give no such right";
}

std::optional<size_t> Contest::needless(Victims victims) const {
  for (const Victims unit : units_of(victims)) {
    if (objection(victims & ~unit, false).empty())
      return static_cast<size_t>(std::countr_zero(unit.to_ullong()));
  }
  return std::nullopt;
}

Contest::Cost Contest::cost_of(Victims victims) const {
  Cost cost;
  auto& [excessive, dearest, size, grace, pods] = cost;
  for (size_t i = 0; i < pods_.size(); ++i) {
    if (!victims[i]) continue;
    const Job& job = jobs_[pods_[i].job];
    const int tier = job.queue == 0 ? 3 : owes(job.queue, {}, true) ? 1 : 2;
    dearest = std::max(dearest, {tier, job.priority});
    size += pods_[i].size;
    grace = std::max(grace, job.grace);
    ++pods;
  }
  excessive = size > 4 * claimant_pods_ * claimant_size_;
  return cost;
}

std::optional<Contest::Cost> Contest::least_cost() const {
  std::optional<Cost> least;
  for (uint64_t victims = 0; victims < uint64_t{1} << pods_.size(); ++victims) {
    if (least && cost_of(victims) >= *least) continue;
    if (objection(victims, false).empty()) least = cost_of(victims);
  }
  return least;
}

}  // namespace scoria::host
