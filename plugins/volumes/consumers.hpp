// Makes the choices of pods as they are placed, and takes them back.
#pragma once

#include <utility>

#include "matcher.hpp"
#include "usage.hpp"

namespace scoria {

/// A trial that is undone must leave no trace, and a pod that is lifted and put back must keep its choices.
/// So placements are logged, and one that is the opposite of the last entry cancels it.
class Consumers {
 public:
  struct Consumer {
    uint32_t node;
    std::vector<std::string> claim_keys;  ///< Whose choices it holds.
    bool binding = false;                 ///< Until it ends, wherever the pod is.
  };

  Consumers(Host host, const Storage& storage, Choices& choices)
      : host_(host), storage_(storage), choices_(choices) {}

  void observe(const scoria_placement_args& placement) {
    if (placement.event == SCORIA_POD_EVICTED) return;
    if (std::exchange(node_revision_, host_.cluster().node_revision) != host_.cluster().node_revision)
      forget_trials();
    const bool placed = placement.event == SCORIA_POD_PLACED;
    if (placement.trial == 0 && !placed) forget_trials();
    follow(*placement.pod, *placement.node, placed);
    if (placement.trial == 0 && placed) forget_trials();
  }

  /// For whenever something has changed that no trial undoes.
  void forget_trials() { log_.clear(); }

  /// False if the pod needs nothing. Objects may have changed while its room was held, so it chooses again.
  bool begin(const Pod& pod, const Node& node) {
    const std::vector<const Claim*> claims = open_claims(mounts_of(pod));
    if (claims.empty() && consumers_.empty()) return false;
    forget_trials();
    const std::string uid(text(pod.uid));
    const std::vector<Choice> earlier = release(uid);
    if (claims.empty()) return false;
    const std::vector<Choice> chosen = choose(claims, node, earlier);
    if (chosen.empty()) throw Refusal(concat("its volume claims can no longer be met on node ", node.name));
    hold(uid, node, chosen);
    consumers_.at(uid).binding = true;
    return true;
  }

  void end(std::string_view uid) {
    forget_trials();
    release(std::string(uid));
  }

  const Consumer& at(std::string_view uid) const { return consumers_.at(std::string(uid)); }

 private:
  struct Move {
    std::string uid;
    uint32_t node;
    bool placed;
    std::vector<Choice> given_up;
  };

  /// Those that await a consumer, each once.
  std::vector<const Claim*> open_claims(const std::vector<Mount>& mounts) const {
    std::vector<const Claim*> claims;
    for (const Mount& mount : mounts) {
      const Claim* claim = storage_.claims.find(mount.claim_key);
      if (claim != nullptr && storage_.awaits_consumer(*claim) && std::ranges::count(claims, claim) == 0)
        claims.push_back(claim);
    }
    return claims;
  }

  void follow(const Pod& pod, const Node& node, bool placed) {
    const std::vector<Mount> mounts = mounts_of(pod);
    if (mounts.empty() || !Value(pod.spec)["nodeName"].text().empty()) return;
    const std::vector<const Claim*> claims = open_claims(mounts);
    if (claims.empty() && consumers_.empty() && log_.empty()) return;
    const std::string uid(text(pod.uid));
    const auto known = consumers_.find(uid);
    if (known != consumers_.end() && known->second.binding) return;

    if (!log_.empty() && log_.back().uid == uid && log_.back().node == node.index) {
      release(uid);
      hold(uid, node, log_.back().given_up);
      log_.pop_back();
    } else if (placed) {
      hold(uid, node, choose(claims, node, last_given_up(uid, node)));
      log_.push_back({uid, node.index, true});
    } else {
      log_.push_back({uid, node.index, false, release(uid)});
    }
  }

  std::span<const Choice> last_given_up(const std::string& uid, const Node& node) const {
    const auto last = std::find_if(log_.rbegin(), log_.rend(), [&](const Move& move) {
      return !move.placed && move.node == node.index && move.uid == uid;
    });
    return last != log_.rend() ? last->given_up : std::span<const Choice>();
  }

  /// Empty if there is no way, as for a pod that is put back after another has taken its volume.
  std::vector<Choice> choose(const std::vector<const Claim*>& claims, const Node& node,
                             std::span<const Choice> earlier) const {
    std::vector<Choice> chosen = Matcher(storage_, choices_, claims, earlier).choose(node);
    return chosen.empty() && !earlier.empty() ? Matcher(storage_, choices_, claims).choose(node) : chosen;
  }

  void hold(const std::string& uid, const Node& node, std::span<const Choice> chosen) {
    for (const Choice& choice : chosen) {
      choices_.hold(choice);
      choices_.note_if_shown(choices_.of_claim(choice.claim_key), storage_);
      consumers_.try_emplace(uid, Consumer{node.index}).first->second.claim_keys.push_back(choice.claim_key);
    }
  }

  std::vector<Choice> release(const std::string& uid) {
    std::vector<Choice> given_up;
    const auto consumer = consumers_.extract(uid);
    if (consumer.empty()) return given_up;
    for (const std::string& key : consumer.mapped().claim_keys) given_up.push_back(choices_.release(key));
    return given_up;
  }

  Host host_;
  const Storage& storage_;
  Choices& choices_;
  std::unordered_map<std::string, Consumer> consumers_;  ///< By the pod's UID.
  std::vector<Move> log_;
  uint64_t node_revision_ = 0;
};

}  // namespace scoria
