// Calls one hook about one pod as the engine would, and gives its answers as text that can be compared.
#pragma once

#include "tools/verify/verify_cluster.hpp"

namespace scoria::host::verify {

/// A probe has signed and prepared its pod, and must not outlive the cluster.
class HookProbe {
 public:
  /// Makes a probe for each of the plugin's predicate, score and chips that has a say about the pod.
  static std::vector<HookProbe> about(VerifyCluster& fixture, const Pod& pod);

  /// Names the function that ask() calls.
  std::string_view hook() const;

  /// Two probes have equal shapes if the host would take one's answers for the other's.
  const std::string& shape() const { return shape_; }
  bool is_volatile() const { return preparation_.is_volatile; }
  /// If `prepare` skipped or refused the pod, no node may be asked about.
  bool is_prepared() const { return preparation_.status.kind == Status::Yes; }
  /// Describes what the hook said before it saw any node.
  std::string prepare_result() const;

  /// Returns the nodes that the host could ask the hook about.
  std::vector<const Node*> askable(std::span<const Node* const> nodes) const;
  /// Asks about the nodes in one batch, and returns an answer for each.
  std::vector<std::string> ask(std::span<const Node* const> nodes) const;

  // The members below are only for the probe of a chip.
  const void* prepared() const { return preparation_.data.get(); }
  const Ask& least_charge() const { return least_charge_; }
  std::vector<Proposal> proposals(const Node& node, uint32_t limit, bool for_ranking = false) const;

  struct Fit {
    Reason reason = 0;
    int32_t score = 0;
  };
  std::vector<Fit> fit(std::span<const Node* const> nodes) const;

  /// Returns nothing if the backend skips or refuses the pod.
  static std::optional<HookProbe> for_chip(VerifyCluster& fixture, const Pod& pod, ChipIndex chip);

 private:
  enum class Kind : uint8_t { Filter, Score, Rank, Fit };

  HookProbe(VerifyCluster& fixture, const Pod& pod, Kind kind, ChipIndex chip = 0);

  ShapedHook& shaper() const;
  std::vector<std::string> ask_to_rank(std::span<const Node* const> nodes) const;
  std::string refusal(Reason reason) const;

  VerifyCluster* fixture_;
  Kind kind_;
  ChipIndex chip_;
  std::vector<ContainerKind> containers_;
  std::string shape_;
  Preparation preparation_;
  Ask least_charge_;
  std::shared_ptr<const HookProbe> backend_;  ///< It makes the offers that are ranked.
};

/// Returns text such as "{container 0: card 1, slots 1, memory 2048, cores 10}".
std::string describe(const Proposal& grants);

}  // namespace scoria::host::verify
