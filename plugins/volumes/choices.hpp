// Which volume each unbound claim of a placed pod is to get.
#pragma once

#include "storage.hpp"

namespace scoria {

/// What a claim is to get.
struct Choice {
  std::string claim_key;
  std::string claim_uid;
  std::string volume;  ///< Empty if one is to be provisioned.
  std::string node;
  bool shown = false;  ///< The objects have shown it, so if they no longer do, it has been turned down.
};

/// The choices that stand, whether or not the objects show them yet. Pods that share a claim share its
/// choice.
class Choices {
 public:
  /// If the claim has a choice already, that one stays.
  void hold(const Choice& choice) {
    Entry& entry = by_claim_.try_emplace(choice.claim_key, Entry{choice}).first->second;
    if (entry.holders++ == 0 && !choice.volume.empty()) claim_by_volume_[choice.volume] = choice.claim_key;
  }

  Choice release(const std::string& claim_key) {
    Entry& entry = by_claim_.at(claim_key);
    Choice choice = entry.choice;
    if (--entry.holders > 0) return choice;
    claim_by_volume_.erase(choice.volume);
    by_claim_.erase(choice.claim_key);
    return choice;
  }

  const Choice* of_claim(const std::string& claim_key) const {
    const auto found = by_claim_.find(claim_key);
    return found == by_claim_.end() ? nullptr : &found->second.choice;
  }

  const Choice* of_volume(const std::string& volume) const {
    const auto found = claim_by_volume_.find(volume);
    return found == claim_by_volume_.end() ? nullptr : of_claim(found->second);
  }

  /// Call it whenever the choice's claim or volume may have changed.
  void note_if_shown(const Choice* choice, const Storage& storage) {
    const Claim* claim = choice != nullptr ? storage.claims.find(choice->claim_key) : nullptr;
    if (claim == nullptr) return;
    const Volume* volume = storage.volumes.find(choice->volume);
    by_claim_.at(claim->key).choice.shown |= choice->volume.empty()
                                                 ? claim->selected_node == choice->node
                                                 : volume != nullptr && volume->names(*claim);
  }

 private:
  struct Entry {
    Choice choice;
    int holders = 0;
  };

  std::unordered_map<std::string, Entry> by_claim_;
  std::unordered_map<std::string, std::string> claim_by_volume_;
};

}  // namespace scoria
