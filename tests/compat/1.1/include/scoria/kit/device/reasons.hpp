// Verdicts in words, as they read after a count of nodes.
#pragma once

#include "scoria/kit/device/chip.hpp"

namespace scoria::device {

class Reasons {
 public:
  explicit Reasons(const Chip& chip) : chip_(chip) {}

  Reason of(Verdict verdict, const Demand& demand) {
    if (lacks_free_cards(verdict, demand)) return general(Verdict::NoFreeCard);
    if (verdict == Verdict::TooSmall && demand.too_small == 0) demand.too_small = naming_the_size(demand);
    return verdict == Verdict::TooSmall ? demand.too_small : general(verdict);
  }

 private:
  /// Whoever needs all of a card is kept out by any tenant, whichever amount happens to run short first.
  static bool lacks_free_cards(Verdict verdict, const Demand& demand) {
    if (demand.whole) return verdict >= Verdict::NoSlot && verdict <= Verdict::NoPartition;
    return verdict == Verdict::NoMemory && demand.memory == 0 && demand.percent == whole_percent;
  }

  Reason general(Verdict verdict) {
    Reason& code = codes_[static_cast<size_t>(verdict)];
    if (code == 0) code = declare(verdict);
    return code;
  }

  [[gnu::cold]] Reason declare(Verdict verdict) const {
    std::string words = chip_.wording(verdict);
    if (words.empty()) words = usual_words(verdict);
    return is_crowding(verdict) ? chip_.host().crowding_reason(words) : chip_.host().reason(words);
  }

  std::string usual_words(Verdict verdict) const {
    std::string words(wording(verdict));
    const Model& model = chip_.model();
    const std::string& resource = verdict == Verdict::NoMemory  ? model.memory_resource
                                  : verdict == Verdict::NoCores ? model.cores_resource
                                                                : model.count_resource;
    words.replace(words.find('%'), 1, resource.empty() ? model.count_resource : resource);
    return words;
  }

  /// The host never frees a code, so only so many sizes get one of their own.
  [[gnu::cold]] Reason naming_the_size(const Demand& demand) {
    constexpr size_t most_sizes = 256;
    if (!chip_.wording(Verdict::TooSmall).empty()) return general(Verdict::TooSmall);
    const bool known = std::find(sizes_.begin(), sizes_.end(), demand.stated) != sizes_.end();
    if (demand.stated.empty() || (!known && sizes_.size() == most_sizes)) return general(Verdict::TooSmall);
    if (!known) sizes_.push_back(demand.stated);
    return chip_.host().reason("with no card large enough for " + demand.stated);
  }

  static std::string_view wording(Verdict verdict) {
    switch (verdict) {
      case Verdict::Unhealthy:
        return "with no healthy % card";
      case Verdict::Cordoned:
        return "with their % cards cordoned";
      case Verdict::Unselected:
        return "with no % card that the pod's annotations select";
      case Verdict::WrongShape:
        return "whose % device plugin cannot serve this pod's set of containers";
      case Verdict::NotCalled:
        return "whose device plugin lists no %, and serves only containers with a limit for memory or cores";
      case Verdict::WrongMode:
        return "with no % card in the sharing mode that the pod needs";
      case Verdict::WrongCount:
        return "whose % cards are not linked in sets of that size";
      case Verdict::NoProfile:
        return "with no % profile of that size";
      case Verdict::TooSmall:
        return "with no % card large enough";
      case Verdict::TooFew:
        return "with too few suitable % cards";
      case Verdict::NoSlot:
        return "with too few % cards that take another container";
      case Verdict::Taken:
        return "with too few % cards free of exclusive use";
      case Verdict::NoMemory:
      case Verdict::NoCores:
        return "with too little % free on a card";
      case Verdict::NoPartition:
        return "with no free % partition of that size";
      case Verdict::WrongCompany:
        return "with % cards whose tenants this container may not join";
      case Verdict::NoNumaNode:
        return "with too few free % cards on one NUMA node";
      case Verdict::Unconnected:
        return "with no connected set of free % cards";
      case Verdict::NoFreeCard:
        return "with too few free % cards";
      case Verdict::OutOfBudget:
        return "where the search for % cards for the pod's containers ran out of budget";
      case Verdict::Fits:
        break;
    }
    throw std::logic_error("a card that fits needs no reason");
  }

  const Chip& chip_;
  std::array<Reason, static_cast<size_t>(Verdict::OutOfBudget) + 1> codes_{};
  std::vector<std::string> sizes_;
};

}  // namespace scoria::device
