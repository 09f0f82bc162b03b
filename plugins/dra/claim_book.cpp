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
  if (state.plan) inventory_.post(*state.plan, change);
  if (state.claim && state.claim->allocation) inventory_.post(*state.claim->allocation, change);

  const QueueNames queues = state.queues();
  if (queues.empty()) return;
  ClassCounts& counts = usage_[queues];
  for (const auto& [name, count] : state.allocation()->by_class) counts[name] += change * count;
  std::erase_if(counts, [](const auto& entry) { return entry.second == 0; });
  if (counts.empty()) usage_.erase(queues);
}

void ClaimBook::conclude(const std::string& key, ClaimState& state) {
  const bool awaited = state.binds > 0 ||
                       std::ranges::any_of(state.users, [](const auto& user) { return !user.second.bound; });
  if (!awaited) state.plan.reset();
  post(state, 1);
  if (!state.claim && state.users.empty() && state.binds == 0) states_.erase(key);
}

}  // namespace scoria::dra
