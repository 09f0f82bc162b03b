#include "core/engine/usage/accounting.hpp"

#include "core/model/accelerators.hpp"
#include "core/model/card_counts.hpp"
#include "core/model/usage_json.hpp"

namespace scoria::host {
namespace {

/// A leader saves at least once a minute, so a standby never needs older ends than these.
constexpr Millis standby_memory = 900'000;
/// Namespaces come and go, so an account that has been unused for this long is closed.
constexpr Millis account_lifetime = Millis{35} * 86'400'000;

bool is_on_node(const Pod& pod) {
  return takes_room(pod.state()) && pod.state() != PodState::Held;
}

int64_t accelerator_millis(Wide thousandths) {
  return static_cast<int64_t>((thousandths + SCORIA_WHOLE_CARD / 2) / SCORIA_WHOLE_CARD);
}

std::optional<IdleCause> idle_cause_of(const Job& job) {
  const SharedPendingReason& reason =
      job.pending.empty() ? job.pending_reason : (*job.pending.begin())->pending_reason;
  if (!reason) return std::nullopt;
  if (reason->kind == PendingCause::Order) return IdleCause::Reserved;
  if (reason->kind == PendingCause::Quota && !reason->more_nodes_help) return IdleCause::Quota;
  if (reason->kind == PendingCause::Quota || lacks_nodes(reason->kind)) return IdleCause::Fragmented;
  return std::nullopt;
}

}  // namespace

Accounting::Account& Accounting::account_of(UsageKey key) {
  const auto [entry, added] =
      accounts_.try_emplace(concat(key.queue, '\n', key.namespace_name, '\n', key.model));
  if (added) entry->second = {.key = std::move(key), .since = cluster_.now(), .last_used = cluster_.now()};
  return entry->second;
}

std::vector<Accounting::Part> Accounting::parts_of(const Pod& pod, const Allocation& allocation) {
  std::vector<Part> parts;
  for (const auto [kind, amount] : accelerators_held(cluster_, pod, allocation)) {
    Account& account = account_of({pod.job != nullptr ? pod.job->queue->name : "",
                                   std::string(pod.object.meta.namespace_name), kind->model});
    parts.push_back({&account, kind->resources.front(), amount.units()});
  }
  return parts;
}

void Accounting::post(const Run& run, Sign sign) {
  for (const Part& part : run.parts) {
    part.account->count_until(cluster_.now());
    part.account->rate += part.amount * static_cast<int>(sign);
    part.account->last_used = cluster_.now();
  }
  changed_nodes_.insert(run.node);
}

void Accounting::track(const Pod& pod) {
  Run before{};
  if (auto entry = runs_.extract(&pod)) {
    before = std::move(entry.mapped());
    post(before, Sign::Minus);
  }
  Run run{};
  if (is_on_node(pod)) run = {pod.allocation.node->index, pod.view.scheduled, parts_of(pod, pod.allocation)};
  const auto charged = [](const Part& part) { return std::pair(part.account, part.amount); };
  if (!std::ranges::equal(before.parts, run.parts, {}, charged, charged)) ++revision_;
  if (run.parts.empty()) return;
  post(run, Sign::Plus);
  runs_.emplace(&pod, std::move(run));
}

void Accounting::note_eviction(const Pod& pod) {
  const auto entry = runs_.find(&pod);
  if (entry == runs_.end()) return;
  for (const Part& part : entry->second.parts)
    part.account->lost += Wide{part.amount} * std::max<Millis>(cluster_.now() - pod.view.scheduled, 0);
}

void Accounting::note_end(const Pod& pod) {
  const auto run = runs_.find(&pod);
  const Millis now = cluster_.now();
  if (!leads_ && run != runs_.end()) {
    if (ended_runs_.size() >= sweep_at_) {
      std::erase_if(ended_runs_,
                    [now](const auto& entry) { return entry.second.end + standby_memory < now; });
      sweep_at_ = 2 * ended_runs_.size() + 64;
    }
    EndedRun& ended = ended_runs_[pod.object.meta.uid] = {run->second.start, now};
    for (const Part& part : run->second.parts) ended.parts.emplace_back(part.account->key, part.amount);
  }
  if (!records_jobs_ || !leads_ || pod.job == nullptr || pod.state() == PodState::Binding) return;
  const Job& job = *pod.job;
  const auto [entry, added] = ending_jobs_.try_emplace(&job);
  EndedJob& record = entry->second.record;
  entry->second.evicted = pod.evicted;
  // Users know a job without a PodGroup by its pod, and not by the name that is made up for it.
  if (added)
    record = {job.group ? job.full_name() : pod.full_name(), job.queue->name, job.created,
              pod.view.scheduled};
  record.started = std::min(record.started, pod.view.scheduled);
  record.ended = now;
  int64_t accelerators = 0;
  for (const Part& part : run != runs_.end() ? run->second.parts : std::vector<Part>())
    accelerators += part.amount;
  if (!added && accelerators <= record.accelerators) return;
  // A trace has equal pods, so a launcher without accelerators must not count as one more worker.
  record.pods = static_cast<int32_t>(std::ranges::count_if(job.pods, [&](const Pod* member) {
    return accelerators > 0 ? runs_.contains(member) : is_on_node(*member);
  }));
  record.accelerators = accelerators;
  record.cpu = pod.request()[SCORIA_CPU].units();
  record.memory = pod.request()[SCORIA_MEMORY].units();
  record.priority = job.priority;
  record.model = run != runs_.end() ? run->second.parts.front().account->key.model : "";
  record.time_limit = pod.run_time.limit;
  record.movable = pod.movable;
}

void Accounting::review(const Job& job) {
  note_demand(job);
  if (ending_jobs_.empty() || job.placed() + job.count(PodState::Terminating) > 0) return;
  // A job that was evicted comes back, and is recorded when that run ends.
  if (auto entry = ending_jobs_.extract(&job); entry && !entry.mapped().evicted)
    ended_jobs_.push_back(std::move(entry.mapped().record));
}

void Accounting::note_demand(const Job& job) {
  if (const auto entry = demands_.empty() ? decltype(demands_)::node_type() : demands_.extract(&job))
    demand_by_cause_[static_cast<size_t>(entry.mapped().cause)].post(Sign::Minus, entry.mapped().amounts);
  const std::optional<IdleCause> cause = idle_cause_of(job);
  if (!cause || (job.pods.empty() && (!job.group || job.group->api == GroupApi::Workload))) return;
  Demand& demand = demands_[&job] = {*cause, job.wanted.sums()};
  demand.amounts.add(job.foreseen);
  demand_by_cause_[static_cast<size_t>(*cause)].post(Sign::Plus, demand.amounts);
}

Accounting::Balances Accounting::balances_of(const Node& node) const {
  Balances balances;
  for (const NodeAccelerators& kind : node.accelerators) {
    Balance& balance = balances[kind.resources.front()];
    balance.total += kind.total.units();
    if (!node.usable()) {
      balance.unusable += kind.total.units();
    } else if (kind.healthy < kind.total) {
      balance.unusable += count_cards(cluster_, node, kind).unusable;
    }
  }
  for (auto& [kind, balance] : balances) balance.free = balance.total;
  for (const Pod* pod : node.pods) {
    const auto run = runs_.find(pod);
    if (run == runs_.end()) continue;
    for (const Part& part : run->second.parts) balances[part.kind].free -= part.amount;
  }
  for (auto& [kind, balance] : balances) {
    const std::optional<ChipIndex> chip = cluster_.resources.chip(kind);
    const Inventory* inventory = chip ? node.inventory(*chip) : nullptr;
    const int64_t idle = std::max<int64_t>(balance.free, 0);
    balance.unusable = inventory != nullptr && inventory->closed() ? idle : std::min(balance.unusable, idle);
    balance.free = idle - balance.unusable;
  }
  return balances;
}

void Accounting::balance_nodes() {
  const auto add = [this](const Balances& balances, int64_t sign) {
    for (const auto& [kind, balance] : balances) {
      Balance& sum = balances_[kind];
      sum = {sum.total + sign * balance.total, sum.free + sign * balance.free,
             sum.unusable + sign * balance.unusable};
    }
  };
  for (const NodeIndex index : std::exchange(changed_nodes_, {})) {
    const Node* node = cluster_.nodes.at(index);
    Balances& balances = node_balances_[index];
    add(balances, -1);
    balances = node != nullptr ? balances_of(*node) : Balances();
    add(balances, 1);
  }
}

int64_t Accounting::demand_for(Resource kind, IdleCause cause) const {
  const Tally& demand = demand_by_cause_[static_cast<size_t>(cause)];
  const std::optional<ChipIndex> chip = cluster_.resources.chip(kind);
  const Quantity cards = chip ? demand[cluster_.chips[*chip].cards] : Quantity();
  return (cards.positive() ? cards : demand[kind] * SCORIA_WHOLE_CARD).units();
}

/// Free accelerators count under the first cause that accounts for them, and no cause for more than is
/// wanted.
void Accounting::advance(Millis time, const Promised& promised) {
  if (time <= cluster_.now() || cluster_.now() == 0) return;
  balance_nodes();
  std::map<Resource, int64_t> reserved;
  for (auto [node, amount] : promised) {
    for (const auto& [kind, balance] : node_balances_[node]) {
      const int64_t part = std::min(balance.free, amount.units());
      reserved[kind] += part;
      amount -= Quantity(part);
    }
  }
  const auto count = [&](IdleCause cause, int64_t amount) {
    idle_[static_cast<size_t>(cause)] += Wide{amount} * (time - cluster_.now());
    return amount;
  };
  for (const auto& [kind, balance] : balances_) {
    count(IdleCause::Unusable, balance.unusable);
    int64_t left = balance.free - count(IdleCause::Reserved, reserved[kind]);
    for (const IdleCause cause : {IdleCause::Reserved, IdleCause::Fragmented, IdleCause::Quota}) {
      const int64_t served = cause == IdleCause::Fragmented ? reserved[kind] : 0;
      left -= count(cause, std::clamp<int64_t>(demand_for(kind, cause) - served, 0, left));
    }
    count(IdleCause::NoDemand, left);
  }
}

Usage Accounting::usage() {
  const Millis now = cluster_.now();
  std::vector<Account> closed;
  std::erase_if(accounts_, [&](const auto& entry) {
    const Account& account = entry.second;
    const bool closes = account.rate == 0 && account.last_used + account_lifetime < now &&
                        account.key.namespace_name != merged_name;
    if (closes) closed.push_back(account);
    return closes;
  });
  // The sums of a queue never fall.
  for (const Account& account : closed) {
    Account& heir = account_of({account.key.queue, std::string(merged_name), account.key.model});
    heir.used += Wide{accelerator_millis(account.used)} * SCORIA_WHOLE_CARD;
    heir.lost += Wide{accelerator_millis(account.lost)} * SCORIA_WHOLE_CARD;
  }
  Usage usage{.gaps = gaps_};
  for (auto& [name, account] : accounts_) {
    account.count_until(now);
    usage.accounts[account.key] = {accelerator_millis(account.used), accelerator_millis(account.lost)};
  }
  std::ranges::transform(idle_, usage.idle.begin(), accelerator_millis);
  return usage;
}

void Accounting::restore(const Usage& usage, Millis saved, const PastAllocation& past_allocation) {
  const Millis now = cluster_.now();
  for (auto& [name, account] : accounts_) {
    account.used = account.lost = 0;
    account.since = now;
  }
  for (const auto& [key, sums] : usage.accounts) {
    Account& account = account_of(key);
    account.used = Wide{sums.used} * SCORIA_WHOLE_CARD;
    account.lost = Wide{sums.lost} * SCORIA_WHOLE_CARD;
  }
  std::ranges::transform(usage.idle, idle_.begin(),
                         [](int64_t sum) { return Wide{sum} * SCORIA_WHOLE_CARD; });
  const Millis gap = std::max<Millis>(now - saved, 0);
  gaps_ = usage.gaps + gap;
  if (gap == 0) return;

  balance_nodes();
  Wide unexplained = 0;
  for (const auto& [kind, balance] : balances_) unexplained += Wide{balance.total} * gap;
  const auto make_up = [&](Account& account, int64_t amount, Millis start, Millis end) {
    const Wide used = Wide{amount} * std::max<Millis>(std::min(end, now) - std::max(start, saved), 0);
    account.used += used;
    unexplained -= used;
  };
  for (const auto& [pod, run] : runs_) {
    for (const Part& part : run.parts) make_up(*part.account, part.amount, run.start, now);
  }
  for (const auto& [uid, run] : ended_runs_) {
    for (const auto& [key, amount] : run.parts) make_up(account_of(key), amount, run.start, run.end);
  }
  for (auto& [uid, pod] : cluster_.pods) {
    if (pod.object.finished <= saved || takes_room(pod.state()) || ended_runs_.contains(uid)) continue;
    const std::optional<Allocation> allocation = past_allocation(pod);
    for (const Part& part : allocation ? parts_of(pod, *allocation) : std::vector<Part>())
      make_up(*part.account, part.amount, pod.view.scheduled, *pod.object.finished);
  }
  idle_[static_cast<size_t>(IdleCause::Unknown)] += std::max<Wide>(unexplained, 0);
}

void Accounting::lead() {
  if (!std::exchange(leads_, true)) ended_runs_ = {};
}

void Accounting::inherit(const Accounting& old) {
  ended_runs_ = old.ended_runs_;
  records_jobs_ |= old.records_jobs_;
  ended_jobs_ = old.ended_jobs_;
  for (const auto& [job, ending] : old.ending_jobs_) {
    if (const Job* same = find_in(cluster_.jobs, job->key)) ending_jobs_.emplace(same, ending);
  }
  // A reload must not put off the closing of unused accounts.
  for (auto& [name, account] : accounts_) {
    if (const Account* same = find_in(old.accounts_, name)) account.last_used = same->last_used;
  }
}

}  // namespace scoria::host
