#include "claim_book.hpp"

namespace scoria::dra {

std::shared_ptr<const Allocation> ClaimState::shared_allocation() const {
  if (is_vacated()) return nullptr;
  return plan || !claim ? plan : claim->allocation;
}

bool ClaimState::is_vacated() const {
  if (users.empty() || !std::ranges::all_of(users, [](const auto& entry) { return entry.second.away; }))
    return false;
  // A manifest need not give its pod a UID, so a reservation may match by name alone.
  return !claim || std::ranges::all_of(claim->reservations, [this](const Claim::Reservation& reservation) {
    return users.contains(reservation.uid) || std::ranges::any_of(users, [&](const auto& entry) {
             return entry.second.name == reservation.pod_name;
           });
  });
}

bool ClaimState::is_abandoned() const {
  return owner_left_at && users.empty() && binds == 0 && claim && claim->allocation &&
         !claim->reserved_for_others_than(claim->owner_uid);
}

bool ClaimState::is_charged_to_other_than(const std::string& uid) const {
  return std::ranges::any_of(users,
                             [&](const auto& entry) { return entry.second.charged && entry.first != uid; });
}

QueueNames ClaimState::queues() const {
  QueueNames names;
  for (const auto& [uid, user] : users) {
    if (!user.queue.empty() && !user.away) names.insert(user.queue);
  }
  return names;
}

const ClaimState& ClaimBook::operator[](const std::string& key) const {
  const auto found = states_.find(key);
  return found != states_.end() ? found->second : unknown_;
}

void ClaimBook::note_owner(const std::string& key, const Claim* before, const Claim* after) {
  if (before != nullptr && before->for_extended_resources) extended_claims_.erase({before->owner_uid, key});
  if (after != nullptr && after->for_extended_resources) extended_claims_.emplace(after->owner_uid, key);
}

std::vector<std::string> ClaimBook::extended_claims_of(const std::string& uid) const {
  std::vector<std::string> keys;
  for (auto each = extended_claims_.lower_bound({uid, ""});
       each != extended_claims_.end() && each->first == uid; ++each)
    keys.push_back(each->second);
  return keys;
}

void ClaimBook::post(const ClaimState& state, int change) {
  if (state.is_abandoned()) return inventory_.post_release(*state.claim->allocation, change);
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
