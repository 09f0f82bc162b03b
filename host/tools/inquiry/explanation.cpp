#include "tools/inquiry/explanation.hpp"

#include "tools/inquiry/overview.hpp"

namespace scoria::host {
namespace {

struct QueueColumns {
  Resources asked;
  Resources guarantee;
  Resources share;
};

/// Where slices make cards differ from requests, the cards get a row, and guarantee and share stand there.
QueueColumns queue_columns(const Cluster& cluster, const Queue& queue, Amounts request) {
  QueueColumns columns{cluster.shown(request), queue.object.guarantee, cluster.shown_share(queue.share)};
  auto& [asked, guarantee, share] = columns;
  for (const auto [count, cards] : cluster.card_resources) {
    const bool whole = request[cards] == request[count] * SCORIA_WHOLE_CARD &&
                       queue.allocated[cards] == queue.allocated[count] * SCORIA_WHOLE_CARD;
    // The root's limit is the cluster's total, which the nodes of a backend state in slots.
    const bool is_total_whole =
        queue.parent != nullptr || cluster.total[cards] == cluster.total[count] * SCORIA_WHOLE_CARD;
    if ((whole && is_total_whole) || !request.find(cards)) continue;
    asked.set(cards, request[cards]);
    if (guarantee.find(count)) guarantee.set(cards, guarantee[count] * SCORIA_WHOLE_CARD);
    if (queue.share.find(cards)) share.set(cards, queue.share[cards]);
    guarantee.erase(count);
    share.erase(count);
  }
  return columns;
}

/// Returns the limits and usage of the queue and those above it, in the resources of `request`.
std::vector<QueueLimitRow> limits_of(const Cluster& cluster, const std::set<std::string>& in_slots,
                                     const Queue* queue, Amounts request) {
  std::vector<QueueLimitRow> limits;
  for (const Queue* level = queue; level != nullptr && level->in_tree; level = level->parent) {
    const auto [rows, guarantee, share] = queue_columns(cluster, *level, request);
    for (const Amount asked : rows) {
      const Resource resource = asked.resource;
      const ResourceRole role = cluster.resources.role(resource);
      const auto spell = [&](std::optional<Quantity> quantity) -> std::string {
        if (!quantity) return "";
        const bool is_in_cards = role == ResourceRole::Cards || role == ResourceRole::Model;
        return is_in_cards ? cards_text(quantity->units()) : cluster.resources.format(resource, *quantity);
      };
      // A backend's node offers several slots of each card, and its cards have a row if they differ.
      const bool counts_slots = in_slots.contains(cluster.resources.name(resource)) ||
                                (role == ResourceRole::CardCount &&
                                 rows.find(cluster.chips[*cluster.resources.chip(resource)].cards));
      const std::optional<Quantity> capability = level->object.capability.find(resource);
      const bool is_clusters = !capability && level->parent == nullptr;
      limits.push_back({level->name, cluster.resources.name(resource), spell(asked.quantity),
                        spell(level->allocated[resource]), spell(level->reserved.sums().find(resource)),
                        spell(guarantee.find(resource)), spell(share.find(resource)),
                        spell(is_clusters ? cluster.total[resource] : capability), is_clusters,
                        counts_slots});
    }
  }
  return limits;
}

GroupOutcome state_of_group(const Job& job) {
  return {.namespace_name = job.namespace_name,
          .name = job.name,
          .queue = job.queue->name,
          .phase = job.phase,
          .min_member = job.min_member,
          .placed = job.count(PodState::Binding) + job.count(PodState::Bound),
          .reason = job.pending_reason ? job.pending_reason->message : ""};
}

class ExplainRun {
 public:
  ExplainRun(const Scene& scene, const ExplainedObject& subject) : scene_(scene), subject_(subject) {}

  Explanation run() {
    for (const std::string& key : subject_.group_keys) note_group(cluster_.jobs.at(key));
    for (const ExplainedObject::Member& member : subject_.pods) follow(member);
    if (scene_.basis.predicts()) predict();
    merge_alike_pods();
    if (scene_.basis.predicts()) {
      for (FollowedPod& pod : pods_) diagnose(pod);
      add_outlooks();
    }
    Explanation explanation{subject_.target, scene_.basis, std::move(groups_)};
    explanation.pods.reserve(pods_.size());
    for (FollowedPod& pod : pods_) explanation.pods.push_back(std::move(pod.story));
    return explanation;
  }

 private:
  /// Evicted pods and their jobs vanish, so what is needed of them is noted before the run.
  struct FollowedPod {
    auto likeness() const {
      const PodFacts& later = story.prediction ? *story.prediction : story.facts;
      return std::tie(waiter.job_key, story.facts.state, story.facts.reason, story.facts.moved_for,
                      later.state, later.reason, later.moved_for);
    }

    PodStory story;
    Waiter waiter;
    std::string queue;
    Resources charge;
  };

  void note_group(const Job& job) {
    GroupStory& story = groups_.emplace_back(GroupStory{state_of_group(job)});
    if (job.has_group_status()) story.facts.phase = job.group->phase;
    story.facts.reason = scene_.basis.is_live() ? recorded_reason(job) : "";
  }

  void follow(const ExplainedObject::Member& member) {
    by_name_.emplace(member.name, pods_.size());
    FollowedPod& followed =
        pods_.emplace_back(FollowedPod{{{member.name}, facts_of(member.document.root())}});
    PodFacts& facts = followed.story.facts;
    // The reason in a file is of another time, and perhaps of another scheduler.
    if (!scene_.basis.is_live() && facts.state == PodFacts::State::Pending) facts = {};
    const Pod* pod = simulation_.find_pod(subject_.target.namespace_name, member.name);
    if (pod == nullptr || !scene_.basis.predicts()) return;
    facts.devices = devices_of(*pod, cluster_);
    if (pod->job == nullptr) return;
    followed.waiter = {pod->job->key, {pod->object.meta.uid}};
    followed.queue = pod->job->queue->name;
    followed.charge = pod->allocation.charge;
    if (scene_.basis.is_live())
      followed.story.queues = limits_of(cluster_, in_slots_, pod->job->queue, followed.charge);
  }

  PodStory* story_of(std::string_view namespace_name, std::string_view name) {
    const size_t* index =
        namespace_name == subject_.target.namespace_name ? find_in(by_name_, name) : nullptr;
    return index != nullptr ? &pods_[*index].story : nullptr;
  }

  void predict() {
    simulation_.engine().on_choice([this](const Pod& pod) {
      if (PodStory* story = story_of(pod.object.meta.namespace_name, pod.object.meta.name))
        story->nodes = simulation_.engine().explain(pod.object.meta.uid);
    });
    simulation_.run();
    simulation_.engine().on_choice(nullptr);
    for (const PodOutcome& pod : simulation_.outcome().pods) {
      PodStory* story = story_of(pod.namespace_name, pod.name);
      if (story != nullptr && pod.fate != Fate::Running && story->facts.state <= PodFacts::State::Running)
        story->prediction = facts_of(pod);
    }
    for (size_t i = 0; i < groups_.size(); ++i) {
      const Job* job = find_in(cluster_.jobs, subject_.group_keys[i]);
      if (job == nullptr || !job->group) continue;  // A Workload's group goes with its last pod.
      groups_[i].prediction = state_of_group(*job);
      if (job->pods.empty())
        groups_[i].queues = limits_of(cluster_, in_slots_, job->queue, job->group->min_resources);
    }
  }

  void merge_alike_pods() {
    std::vector<FollowedPod> kinds;
    for (FollowedPod& pod : pods_) {
      const auto alike = std::ranges::find(kinds, pod.likeness(), &FollowedPod::likeness);
      if (alike == kinds.end()) {
        kinds.push_back(std::move(pod));
        continue;
      }
      alike->story.names.push_back(pod.story.names.front());
      std::ranges::move(pod.waiter.uids, std::back_inserter(alike->waiter.uids));
    }
    pods_ = std::move(kinds);
  }

  void diagnose(FollowedPod& followed) {
    PodStory& story = followed.story;
    const Pod* pod = simulation_.find_pod(subject_.target.namespace_name, story.names.front());
    if (!scene_.basis.is_live()) {
      story.queues = limits_of(cluster_, in_slots_, cluster_.queues.find(followed.queue),
                               pod != nullptr ? pod->allocation.charge : followed.charge);
    }
    const bool is_bound = story.prediction && story.prediction->state == PodFacts::State::Bound;
    story.evicts_for_its_node = is_bound && pod != nullptr && pod->safe_until > 0;
    if (is_bound && !story.evicts_for_its_node) return;
    story.nodes = pod != nullptr ? simulation_.engine().explain(pod->object.meta.uid) : std::nullopt;
  }

  void add_outlooks() {
    std::vector<Waiter> waiters;
    std::vector<std::optional<Outlook>*> places;
    for (size_t i = 0; i < groups_.size(); ++i) {
      const Job* job = find_in(cluster_.jobs, subject_.group_keys[i]);
      if (job == nullptr || !job->pods.empty() || !job->pending_reason) continue;
      waiters.push_back({job->key});
      places.push_back(&groups_[i].outlook);
    }
    for (FollowedPod& pod : pods_) {
      const std::optional<PodFacts>& prediction = pod.story.prediction;
      if (pod.waiter.uids.empty() || !prediction || prediction->state != PodFacts::State::Pending) continue;
      waiters.push_back(pod.waiter);
      places.push_back(&pod.story.outlook);
    }
    std::vector<Outlook> outlooks = look_ahead(scene_, waiters);
    for (size_t i = 0; i < places.size(); ++i) *places[i] = std::move(outlooks[i]);
  }

  const Scene& scene_;
  const ExplainedObject& subject_;
  Simulation& simulation_ = scene_.simulation;
  const Cluster& cluster_ = simulation_.cluster();
  const std::set<std::string> in_slots_ = resources_in_slots(cluster_);
  std::vector<GroupStory> groups_;
  std::vector<FollowedPod> pods_;
  NameMap<size_t> by_name_;  ///< It holds positions in `pods_` until alike pods are merged.
};

}  // namespace

Explanation explanation_of(const Scene& scene, const ExplainedObject& subject) {
  return ExplainRun(scene, subject).run();
}

}  // namespace scoria::host
