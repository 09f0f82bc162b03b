#include "core/engine/audit.hpp"

#include <functional>

namespace scoria::host {
namespace {

using Lines = std::vector<std::string>;
using Counts = std::function<bool(const Pod&)>;

struct Account {
  int64_t used = 0;
  int64_t limit = std::numeric_limits<int64_t>::max();

  int64_t excess() const { return std::max<int64_t>(used - limit, 0); }
};

using Accounts = std::map<std::string, Account>;

std::string key_of(const Cluster& cluster, std::string_view kind, std::string_view name, Resource resource) {
  return concat(kind, " ", name, " ", cluster.resources.name(resource));
}

void post(const Cluster& cluster, const Pod& pod, Accounts& accounts) {
  const auto add = [&](const std::string& key, int64_t amount, int64_t limit) {
    if (amount > 0) accounts[key] = {accounts[key].used + amount, limit};
  };
  const Node& node = *pod.allocation.node;
  for (const auto [resource, quantity] : pod.request()) {
    if (cluster.resources.may_be_unlisted(resource)) continue;
    add(key_of(cluster, "node", node.name, resource), quantity.units(),
        node.object.allocatable[resource].units());
  }
  for (const auto& [chip, index, tenant] : pod.allocation.cards) {
    const CardSpec& card = node.inventory(chip)->specs()[index];
    add(concat("card ", card.id, " slots"), tenant.slots, card.slots);
    add(concat("card ", card.id, " memory"), tenant.memory, card.memory);
    add(concat("card ", card.id, " cores"), tenant.cores, card.cores);
  }
  for (const Queue* queue = pod.job != nullptr ? pod.job->queue : nullptr; queue != nullptr;
       queue = queue->in_tree ? queue->parent : &cluster.queues.root()) {
    for (const auto [resource, quantity] : pod.allocation.charge) {
      add(key_of(cluster, "queue", queue->name, resource), quantity.units(),
          queue->object.capability.find(resource).value_or(Quantity::unlimited()).units());
    }
  }
}

/// It adds only to what pods use too, since nothing else can be in their way.
void post_kept_room(const Cluster& cluster, Value room, Accounts& accounts) {
  const auto add = [&](const std::string& key, Value amount) {
    if (const auto account = accounts.find(key); account != accounts.end())
      account->second.used += *amount.integer();
  };
  const std::string_view node = room["node"].text();
  for (const Value amount : room["request"]) add(concat("node ", node, " ", amount.key()), amount);
  for (const Value hold : room["cards"]) {
    const std::string card = concat("card ", node, "-", hold.at(1).text());
    add(card + " slots", hold.at(2));
    add(card + " memory", hold.at(3));
  }
  for (const Value amount : room["charge"]) {
    for (const Queue* queue = cluster.queues.find(room["queue"].text()); queue != nullptr;
         queue = queue->parent)
      add(concat("queue ", queue->name, " ", amount.key()), amount);
  }
}

Accounts accounts_of(const Cluster& cluster, const Counts& counts) {
  Accounts accounts;
  for (const auto& [uid, pod] : cluster.pods) {
    if (takes_room(pod.state()) && counts(pod)) post(cluster, pod, accounts);
  }
  return accounts;
}

bool is_real(const Pod& pod) {
  return pod.state() != PodState::Held;
}

/// What a queue uses or is guaranteed, below it too. On the way, notes each limit that this is under.
int64_t committed(const Cluster& cluster, const Queue& queue, Resource resource, Accounts& accounts) {
  const int64_t used = accounts[key_of(cluster, "queue", queue.name, resource)].used;
  // Pods can be in the queue itself or outside the tree, so the children's use need not add up to its own.
  int64_t sum = used;
  for (const Queue* child : queue.children) {
    sum += committed(cluster, *child, resource, accounts) -
           accounts[key_of(cluster, "queue", child->name, resource)].used;
  }
  Quantity limit = queue.object.capability.find(resource).value_or(Quantity::unlimited());
  if (queue.parent == nullptr) limit = std::min(limit, cluster.total[resource]);
  // With no guarantee idle, the queue's own account says it all, or for the root, the nodes' accounts.
  if (sum > used) accounts[key_of(cluster, "guarantees below", queue.name, resource)] = {sum, limit.units()};
  const Quantity guarantee = resource == SCORIA_CPU
                                 ? queue.object.guarantee[SCORIA_CPU]
                                 : queue.object.guarantee[cluster.chips.front().count] * SCORIA_WHOLE_CARD;
  return std::max(sum, guarantee.units());
}

Accounts with_guarantees(const Cluster& cluster, const Counts& counts) {
  Accounts accounts = accounts_of(cluster, counts);
  for (const Resource resource : {Resource{SCORIA_CPU}, cluster.chips.front().cards})
    committed(cluster, cluster.queues.root(), resource, accounts);
  return accounts;
}

Lines worsened(Accounts before, const Accounts& after) {
  Lines lines;
  for (const auto& [key, account] : after) {
    if (account.excess() > before[key].excess())
      lines.push_back(concat(key, ": ", account.used, " of ", account.limit));
  }
  return lines;
}

bool meets_minimums(const Job& job, const Counts& counts) {
  const auto started = [&](std::optional<std::string_view> role) {
    return std::ranges::count_if(job.pods, [&](const Pod* pod) {
      const bool up = pod->state() == PodState::Succeeded ||
                      (takes_room(pod->state()) && pod->state() != PodState::Terminating);
      return up && counts(*pod) && (!role || pod->object.role == *role);
    });
  };
  return started(std::nullopt) >= job.min_member &&
         (!job.group || std::ranges::all_of(job.group->role_minimums, [&](const auto& role) {
           return started(role.first) >= role.second;
         }));
}

template <typename Items>
bool names(const Items& items, const Pod& pod) {
  return std::ranges::any_of(items, [&](const auto& item) { return item.pod.uid == pod.object.meta.uid; });
}

/// Whether one of these pods is leaving, and with unknown cards would keep a held pod off its node's cards.
bool closes_held_cards(const Cluster& cluster, const Counts& counts) {
  const auto awaits_cards = [](const Pod* pod) { return !is_real(*pod) && !pod->allocation.cards.empty(); };
  return std::ranges::any_of(cluster.pods, [&](const auto& entry) {
    const Pod& pod = entry.second;
    return pod.state() == PodState::Terminating && counts(pod) && !pod.allocation.closed_chips.empty() &&
           std::ranges::any_of(pod.allocation.node->pods, awaits_cards);
  });
}

/// Bind by bind, since one decision can settle several claims.
Lines guarantees_lent(const Cluster& cluster, const Decision& decision, const Bind& bind) {
  // A pod that tolerates its way onto an unusable node adds to the total, so it takes from no guarantee.
  if (!cluster.pods.at(bind.pod.uid).allocation.node->usable()) return {};
  const std::span later(&bind + 1, decision.binds.data() + decision.binds.size());
  const auto lent = [&](const Counts& counts) {
    const auto after = [&](const Pod& pod) { return counts(pod) && !names(later, pod); };
    const auto before = [&](const Pod& pod) { return after(pod) && pod.object.meta.uid != bind.pod.uid; };
    Lines lines = worsened(with_guarantees(cluster, before), with_guarantees(cluster, after));
    // Holds lie on top of other pods, so with them a node may be overfull. audit() checks the real pods.
    std::erase_if(lines, [](const std::string& line) { return !line.starts_with("guarantees"); });
    return lines;
  };
  // A guarantee may also be in use by held pods, whose victims have yet to leave.
  return lent([](const Pod& /*pod*/) { return true; }).empty() ? Lines() : lent(is_real);
}

void audit_eviction(const Cluster& cluster, const Eviction& eviction, Lines& lines) {
  const Pod& victim = cluster.pods.at(eviction.pod.uid);
  const Job& job = *victim.job;
  const auto complain = [&](std::string_view problem) {
    lines.push_back(concat(eviction.pod.name, ": ", problem));
  };
  if (job.count(PodState::Bound) > 0 && !meets_minimums(job, is_real))
    complain("its gang is left below its minimum");
  if (eviction.reason.starts_with("rolled back")) return;

  if (eviction.kind == EvictionKind::Move) return;
  if (!victim.object.preemptable) complain("it is not preemptable");
  if (eviction.kind == EvictionKind::Maintenance || eviction.kind == EvictionKind::Borrower) return;
  const bool reclaimed = eviction.reason.starts_with("reclaimed");
  const bool has_claimant = std::ranges::any_of(cluster.pods, [&](const auto& entry) {
    const Pod& pod = entry.second;
    if (!pod.nominated || pod.state() != PodState::Held) return false;
    return reclaimed ? pod.job->queue != job.queue
                     : pod.job->queue == job.queue && pod.job->priority > job.priority;
  });
  if (!has_claimant) complain("nobody with the right to evict it has been placed");
  if (!reclaimed) return;
  if (!job.queue->object.reclaimable) complain("its queue is not reclaimable");
  Accounts left = accounts_of(cluster, [](const Pod& pod) { return pod.state() != PodState::Terminating; });
  Accounts leaving = accounts_of(cluster, [&](const Pod& pod) {
    return pod.state() == PodState::Terminating && pod.leaves_by < victim.leaves_by;
  });
  const std::string cpu = key_of(cluster, "queue", job.queue->name, SCORIA_CPU);
  if (left[cpu].used + leaving[cpu].used < job.queue->object.guarantee[SCORIA_CPU].units())
    complain("its queue fell below its guarantee");
}

int64_t reserved_cpu(const Cluster& cluster, const Queue& queue) {
  int64_t reserved = 0;
  for (const auto& [key, job] : cluster.jobs) {
    if (!job.admitted || !job.group || !job.queue->within(queue)) continue;
    Quantity rest = job.group->min_resources[SCORIA_CPU];
    for (const Pod* pod : job.pods) {
      if (pod->state() != PodState::Pending) rest = rest.beyond(pod->object.request[SCORIA_CPU]);
    }
    reserved += std::min(rest, job.approved[SCORIA_CPU]).units();
  }
  return reserved;
}

/// Whether with these pods in place, a queue for whose share the plan reclaims would be above that share.
bool earns_right_to_reclaim(const Cluster& cluster, const Decision& decision, const Counts& stays) {
  return std::ranges::any_of(cluster.queues.ordered(), [&](const Queue* queue) {
    const std::string grounds = concat(": queue ", queue->name, " is within its share");
    const auto invokes_it = [&](const Eviction& each) {
      return each.reason.find(grounds) != std::string::npos;
    };
    Resources held;
    for (const auto& [uid, pod] : cluster.pods) {
      if (pod.job != nullptr && pod.job->queue->within(*queue) && takes_room(pod.state()) && stays(pod))
        held.add(pod.allocation.charge);
    }
    const auto exceeded = [&](Amount share) { return held[share.resource] > share.quantity; };
    return std::ranges::any_of(decision.evictions, invokes_it) &&
           std::any_of(queue->share.begin(), queue->share.end(), exceeded);
  });
}

}  // namespace

Lines audit(const Cluster& cluster, const Decision& decision) {
  const auto is_new = [&](const Pod& pod) { return names(decision.binds, pod); };
  Lines lines = worsened(accounts_of(cluster, [&](const Pod& pod) { return is_real(pod) && !is_new(pod); }),
                         accounts_of(cluster, is_real));
  for (const Bind& bind : decision.binds) {
    std::ranges::copy(guarantees_lent(cluster, decision, bind), std::back_inserter(lines));
    const Allocation& allocation = cluster.pods.at(bind.pod.uid).allocation;
    if (!allocation.cards.empty() && allocation.node->inventories.front()->closed())
      lines.push_back(bind.pod.name + ": its cards may be another pod's");
    if (!meets_minimums(*cluster.pods.at(bind.pod.uid).job, is_real))
      lines.push_back(bind.pod.name + ": its gang is not whole");
  }
  for (const Eviction& eviction : decision.evictions) audit_eviction(cluster, eviction, lines);
  return lines;
}

Lines needless_victims(const Cluster& cluster, const Decision& decision, Value kept_rooms) {
  const auto remains = [&](const Pod& pod) {
    return pod.state() != PodState::Terminating || pod.leaves_by + Settings().hold_timeout <= cluster.now();
  };
  // Other schedulers' pods can overfill a node, and then the cluster's total is a limit of its own.
  const auto accounts_with = [&](const Counts& counts) {
    Accounts accounts = with_guarantees(cluster, counts);
    for (const Value room : kept_rooms) post_kept_room(cluster, room, accounts);
    int64_t& limit = accounts[key_of(cluster, "queue", cluster.queues.root().name, SCORIA_CPU)].limit;
    limit = std::min(limit, cluster.total[SCORIA_CPU].units());
    return accounts;
  };
  const Accounts planned = accounts_with(remains);
  Lines lines;
  for (const Eviction& eviction : decision.evictions) {
    if (eviction.reason.starts_with("rolled back")) continue;
    const Pod& victim = cluster.pods.at(eviction.pod.uid);
    const bool went_whole = victim.job->count(PodState::Bound) == 0;
    const Counts stays = [&](const Pod& pod) {
      return remains(pod) || &pod == &victim ||
             (went_whole && pod.job == victim.job && names(decision.evictions, pod));
    };
    if (eviction.kind == EvictionKind::Preemption && earns_right_to_reclaim(cluster, decision, stays))
      continue;
    if (!closes_held_cards(cluster, stays) && worsened(planned, accounts_with(stays)).empty())
      lines.push_back(eviction.pod.name);
  }
  return lines;
}

Lines excess_reservations(const Cluster& cluster) {
  Lines lines;
  for (const Queue* queue : cluster.queues.ordered()) {
    for (const auto [resource, reserved] : queue->reserved.sums()) {
      Quantity limit = queue->object.capability.find(resource).value_or(Quantity::unlimited());
      const bool on_nodes = resource == SCORIA_CPU || resource == cluster.chips.front().count;
      if (queue->parent == nullptr && on_nodes) {
        limit = Quantity();
        for (NodeIndex node = 0; node < cluster.nodes.slots(); ++node)
          limit += Quantity(cluster.nodes.allocatable()[resource][node]);
      }
      if (reserved > limit)
        lines.push_back(concat(key_of(cluster, "queue", queue->name, resource), ": ", reserved.units()));
    }
  }
  return lines;
}

Lines balance_sheet(const Cluster& cluster) {
  const auto is_bound = [](const Pod& pod) { return !pod.object.node_name.empty(); };
  Lines lines;
  for (const auto& [key, account] : accounts_of(cluster, is_bound))
    lines.push_back(concat(key, ": ", account.used));
  return lines;
}

Lines wrong_sums(const Cluster& cluster) {
  Accounts accounts = accounts_of(cluster, [](const Pod& /*pod*/) { return true; });
  Lines lines;
  const auto compare = [&](const std::string& key, int64_t sum) {
    if (sum != accounts[key].used) lines.push_back(concat(key, ": ", sum, ", not ", accounts[key].used));
  };
  for (Resource resource = 0; resource < cluster.resources.size(); ++resource) {
    for (const Queue* queue : cluster.queues.ordered()) {
      compare(key_of(cluster, "queue", queue->name, resource), queue->allocated[resource].units());
    }
  }
  for (NodeIndex index = 0; index < cluster.nodes.slots(); ++index) {
    const Node* node = cluster.nodes.at(index);
    if (node == nullptr) continue;
    compare(key_of(cluster, "node", node->name, SCORIA_CPU), cluster.nodes.used()[SCORIA_CPU][index]);
    for (const auto& inventory : node->inventories) {
      for (size_t card = 0; card < inventory->specs().size(); ++card) {
        compare(concat("card ", inventory->specs()[card].id, " memory"),
                inventory->cards()[card].used_memory);
      }
    }
  }
  for (const Queue* queue : cluster.queues.ordered()) {
    accounts["reserved in " + queue->name].used = reserved_cpu(cluster, *queue);
    compare("reserved in " + queue->name, queue->reserved[SCORIA_CPU].units());
  }
  return lines;
}

}  // namespace scoria::host
