// Finds a volume, or a way to provision one, for each of a pod's unbound claims.
#pragma once

#include "choices.hpp"

namespace scoria {

enum class Misfit : uint8_t { None, Pinned, OutOfReach, NoVolume, Topology, NoCapacity };

/// It lasts only as long as nothing changes.
class Matcher {
 public:
  /// All the claims await a consumer. Where an `earlier` choice is still open, no other is considered.
  Matcher(const Storage& storage, const Choices& choices, std::vector<const Claim*> claims,
          std::span<const Choice> earlier = {})
      : storage_(storage), choices_(choices) {
    std::ranges::stable_sort(claims, {}, &Claim::size);
    for (const Claim* claim : claims) {
      const auto before = std::ranges::find(earlier, claim->key, &Choice::claim_key);
      wants_.push_back(want_of(*claim, before != earlier.end() ? &*before : nullptr));
    }
  }

  Misfit match(const Node& node) {
    picks_.clear();
    for (Want& want : wants_) {
      if (want.pin && *want.pin != text(node.name)) return Misfit::Pinned;
      const Volume* volume = volume_for(want, node);
      const Misfit misfit = volume != nullptr ? Misfit::None : check_provisioning(want, node);
      if (misfit != Misfit::None) return misfit;
      picks_.push_back(volume);
    }
    return Misfit::None;
  }

  /// Empty if the node does not fit.
  std::vector<Choice> choose(const Node& node) {
    std::vector<Choice> chosen;
    if (match(node) != Misfit::None) return chosen;
    for (size_t i = 0; i < wants_.size(); ++i) {
      chosen.push_back({wants_[i].claim->key, wants_[i].claim->uid,
                        picks_[i] != nullptr ? picks_[i]->name : "", concat(node.name)});
    }
    return chosen;
  }

 private:
  using Pool = Pools<Volume>::Pool;
  using VolumeList = std::vector<const Volume*>;

  /// A larger pool is searched once, not once for each node that it reaches.
  static constexpr size_t small_pool = 16;

  struct Want {
    const Claim* claim;
    const StorageClass* storage_class;
    std::optional<std::string_view> pin;       ///< The node for which it is being provisioned.
    const Volume* only_volume = nullptr;       ///< No other existing volume will do.
    const Pools<Volume>* available = nullptr;  ///< Otherwise, any of these.
    bool settled = false;                      ///< Another pod has chosen a volume for it.
    bool needs_capacity = false;
    const Pools<Capacity>* capacity = nullptr;
    std::unordered_map<const Pool*, VolumeList> shortlists;
  };

  Want want_of(const Claim& claim, const Choice* earlier) const {
    const std::string& class_name = claim.traits.storage_class;
    Want want{.claim = &claim, .storage_class = storage_.classes.find(class_name)};
    const Driver* driver = storage_.drivers.find(want.storage_class->provisioner);
    want.needs_capacity = claim.size && driver != nullptr && driver->reports_capacity;
    want.capacity = storage_.capacity_of(class_name);

    const Choice* choice = choices_.of_claim(claim.key);
    if (choice != nullptr && choice->volume.empty()) {
      want.pin = choice->node;
    } else if (choice != nullptr) {
      want.only_volume = storage_.volumes.find(choice->volume);
      want.settled = true;
    } else if (claim.selected_node) {
      want.pin = *claim.selected_node;
    } else if (const Volume* reserved = storage_.reserved_for(claim)) {
      want.only_volume = reserved;
    } else if (const Volume* kept = earlier != nullptr ? storage_.volumes.find(earlier->volume) : nullptr;
               kept != nullptr && is_free_for(*kept, claim)) {
      want.only_volume = kept;
    } else if (earlier == nullptr || !earlier->volume.empty()) {
      want.available = storage_.available_in(class_name);
    }
    return want;
  }

  bool is_free_for(const Volume& volume, const Claim& claim) const {
    return volume.suits(claim) && choices_.of_volume(volume.name) == nullptr;
  }

  bool picked(const Volume* volume) const { return std::ranges::count(picks_, volume) > 0; }

  const Volume* volume_for(Want& want, const Node& node) const {
    if (want.only_volume != nullptr)
      return want.only_volume->reach.covers(node) && !picked(want.only_volume) ? want.only_volume : nullptr;
    if (want.available == nullptr) return nullptr;
    const Volume* best = nullptr;
    for (const Pool* pool : want.available->on(node)) {
      const VolumeList& volumes = pool->items.size() <= small_pool ? pool->items : shortlist(want, *pool);
      const auto first = std::ranges::find_if(volumes, [&](const Volume* volume) {
        return is_free_for(*volume, *want.claim) && !picked(volume);
      });
      if (first != volumes.end() && (best == nullptr || smaller(*first, best))) best = *first;
    }
    return best;
  }

  /// Long enough that one is left when each of the pod's other claims has taken one.
  const VolumeList& shortlist(Want& want, const Pool& pool) const {
    const auto [entry, added] = want.shortlists.try_emplace(&pool);
    if (!added) return entry->second;
    for (const Volume* volume : pool.items) {
      if (is_free_for(*volume, *want.claim)) entry->second.push_back(volume);
      if (entry->second.size() == wants_.size()) break;
    }
    return entry->second;
  }

  static Misfit check_provisioning(const Want& want, const Node& node) {
    if (want.settled) return Misfit::OutOfReach;
    if (!want.storage_class->provisions) return Misfit::NoVolume;
    if (!want.storage_class->allows(node)) return Misfit::Topology;
    if (!want.needs_capacity) return Misfit::None;
    const auto enough = [&](const Pools<Capacity>::Pool* pool) {
      return !pool->items.empty() && pool->items.back()->size >= want.claim->size;
    };
    const bool fits = want.capacity != nullptr && std::ranges::any_of(want.capacity->on(node), enough);
    return fits ? Misfit::None : Misfit::NoCapacity;
  }

  const Storage& storage_;
  const Choices& choices_;
  std::vector<Want> wants_;  ///< The smallest first.
  VolumeList picks_;         ///< One for each want. Null to provision.
};

}  // namespace scoria
