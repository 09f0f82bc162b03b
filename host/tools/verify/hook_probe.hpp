#pragma once

#include "tools/verify/verify_cluster.hpp"

namespace scoria::host::verify {

/// One hook's view of one pod, signed and prepared as the engine would. It must not outlive the bench.
class HookProbe {
 public:
  /// One for each of the plugin's predicate, score and chips that has anything to say about the pod.
  static std::vector<HookProbe> about(VerifyCluster& fixture, const Pod& pod);

  /// The function that ask() calls.
  std::string_view hook() const;

  /// Equal for two questions if the host would take one's answers for the other's.
  const std::string& shape() const { return shape_; }
  bool is_volatile() const { return preparation_.is_volatile; }
  /// Otherwise `prepare` skipped or refused, and no node may be asked about.
  bool is_prepared() const { return preparation_.answer.kind == Status::Yes; }
  /// What it said before it saw any node.
  std::string prepare_result() const;

  /// Those that the host could ask it about.
  std::vector<const Node*> askable(std::span<const Node* const> nodes) const;
  /// In one batch. There is an answer for each node.
  std::vector<std::string> ask(std::span<const Node* const> nodes) const;

  // For a chip.
  const void* prepared() const { return preparation_.data.get(); }
  const Ask& least_charge() const { return least_charge_; }
  std::vector<Proposal> proposals(const Node& node, uint32_t limit, bool for_ranking = false) const;

  struct Fit {
    Reason reason = 0;
    int32_t score = 0;
  };
  std::vector<Fit> fit(std::span<const Node* const> nodes) const;

  /// Nothing if the backend skips or refuses the pod.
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

/// Such as "{container 0: card 1, 1 slots, 2048 MiB, 10 cores}".
std::string describe(const Proposal& grants);

}  // namespace scoria::host::verify
