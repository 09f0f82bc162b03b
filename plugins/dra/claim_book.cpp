#include "claim_book.hpp"

namespace scoria::dra {

const Allocation* ClaimState::allocation() const {
  if (plan) return plan.get();
  return claim ? claim->allocation.get() : nullptr;
}

QueueNames ClaimState::queues() const {
  QueueNames names;
  for (const auto& [uid, user] : users) {
    if (!user.queue.empty()) names.insert(user.queue);
  }
  return names;
}

const ClaimState& ClaimBook::operator[](const std::string& key) const {
  const auto found = states_.find(key);
  return found != states_.end() ? found->second : unknown_;
}

void ClaimBook::post(const ClaimState& state, int change) {
  if (state.allocation() == nullptr) return;
  const Allocation* stored = state.claim ? state.claim->allocation.get() : nullptr;
  if (stored != nullptr) inventory_.post(*stored, change);
  // A plan outlasts its write, and its shares must not count twice meanwhile.
  if (state.plan && (stored == nullptr || stored->taken != state.plan->taken))
    inventory_.post(*state.plan, change);

  const QueueNames queues = state.queues();
  if (queues.empty()) return;
  ClassCounts& counts = usage_[queues];
  for (const auto& [name, count] : state.allocation()->by_class) counts[name] += change * count;
  std::erase_if(counts, [](const auto& entry) { return entry.second == 0; });
  if (counts.empty()) usage_.erase(queues);
}

void ClaimBook::conclude(const std::string& key, ClaimState& state) {
  // A pod that is held elsewhere keeps no local devices, or its leaving would change another node's answers.
  const auto awaits_plan = [&](const auto& entry) {
    const ClaimState::User& user = entry.second;
    return !user.bound && state.plan->only_node.value_or(user.node) == user.node;
  };
  if (state.plan && state.binds == 0 && std::ranges::none_of(state.users, awaits_plan)) state.plan.reset();
  post(state, 1);
  if (!state.claim && state.users.empty() && state.binds == 0) states_.erase(key);
}

}  // namespace scoria::dra
