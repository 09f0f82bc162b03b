// Rules that hold for every chip of every backend, on seeded random histories.
#include <rapidcheck.h>

#include <set>

#include "devices/samples.hpp"

namespace scoria::device_test {
namespace {

constexpr uint32_t all_proposals = 64;

void check(int cases, const std::function<void()>& property) {
  const rc::detail::TestParams parameters{.seed = 20260820, .maxSuccess = cases};
  const rc::detail::TestResult result =
      rc::detail::checkTestable(property, rc::detail::TestMetadata(), parameters);
  if (result.is<rc::detail::SuccessResult>()) return;
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  FAIL() << message.str();
}

size_t below(size_t end) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<size_t>(0, end));
}

template <typename Item>
Item one_of(const std::vector<Item>& items) {
  return items[below(items.size())];
}

/// What a pod's grants need of one card at the worst moment, worked out afresh.
int64_t peak(const host::Proposal& grants, const PodSpec& pod, uint32_t card, int32_t scoria_grant::*amount) {
  int64_t most = 0;
  for (size_t moment = 0; moment < pod.containers.size(); ++moment) {
    int64_t sum = 0;
    for (const scoria_grant& grant : grants) {
      const bool lasts = pod.containers[grant.container].kind != Kind::Init;
      if (grant.card == card && (grant.container == moment || (grant.container < moment && lasts)))
        sum += grant.*amount;
    }
    most = std::max(most, sum);
  }
  return most;
}

std::vector<std::string> describe_all(const host::Proposal& grants) {
  std::vector<std::string> lines;
  for (const scoria_grant& grant : grants) lines.push_back(describe(grant));
  return lines;
}

double fullness(const scoria_card& card) {
  const auto share = [](int32_t used, int32_t all) { return all > 0 ? static_cast<double>(used) / all : 0; };
  return share(card.used_slots, card.slots) + share(card.used_memory, card.memory) +
         share(card.used_cores, card.cores);
}

class EveryChip : public testing::TestWithParam<std::string> {
 protected:
  static const Sample& chip() { return sample(GetParam()); }

  static Cards random_cards() {
    Cards cards = numbered("card", one_of<int>({1, 2, 4, 8}));
    for (CardSample& card : cards) {
      card.healthy = !chip().reports_health || below(8) > 0;
      card.more = concat(R"(,"numa":)", below(2), R"(,"linkZone":)", below(3),
                         R"(,"custominfo":{"NetworkID":)", below(2), '}');
    }
    return cards;
  }

  static PodSpec random_pod() {
    PodSpec pod{.annotations = one_of(chip().annotations) +
                               policy(one_of<std::string>({"binpack", "spread", "numa,binpack", "mutex"}))};
    const std::vector<Kind> kinds = one_of<std::vector<Kind>>({{Kind::Main},
                                                               {Kind::Main},
                                                               {Kind::Main},
                                                               {Kind::Main, Kind::Main},
                                                               {Kind::Init, Kind::Main},
                                                               {Kind::Sidecar, Kind::Init, Kind::Main}});
    for (const Kind kind : kinds)
      pod.containers.push_back({below(6) > 0 ? one_of(chip().requests) : Pairs(), kind});
    return pod;
  }

  /// Pods come and go. Returns those that are bound at the end.
  static std::vector<PodSpec> live_through(Rig& rig,
                                           const std::function<void(const PodSpec&)>& before_each = {}) {
    std::vector<PodSpec> bound;
    for (size_t steps = below(14); steps > 0; --steps) {
      if (!bound.empty() && below(5) == 0) {
        const auto leaver = bound.begin() + static_cast<std::ptrdiff_t>(below(bound.size()));
        rig.remove(leaver->name);
        bound.erase(leaver);
        continue;
      }
      const PodSpec pod = random_pod();
      if (before_each) before_each(pod);
      if (const Outcome outcome = rig.schedule(pod); !outcome.cards.empty()) {
        bound.push_back(outcome.pod);
      } else {
        rig.remove(outcome.pod.name);
      }
    }
    return bound;
  }

  static void assert_room_for(const host::Proposal& grants, const PodSpec& pod,
                              const host::Inventory& inventory) {
    for (const scoria_grant& grant : grants) {
      const scoria_card& card = inventory.cards()[grant.card];
      RC_ASSERT(card.healthy != 0U);
      RC_ASSERT(card.used_slots + peak(grants, pod, grant.card, &scoria_grant::slots) <= card.slots);
      RC_ASSERT(card.used_memory + peak(grants, pod, grant.card, &scoria_grant::memory) <= card.memory);
      RC_ASSERT(card.used_cores + peak(grants, pod, grant.card, &scoria_grant::cores) <= card.cores);
      RC_ASSERT((card.used_partitions & grant.partitions) == 0U);
    }
  }

  static host::Proposal encode_and_decode(Rig& rig, const host::Pod& pod, const void* prepared, PodSpec spec,
                                          const host::Proposal& grants) {
    host::Bind bind;
    rig.hook(chip().word).encode(pod, prepared, rig.inventory(chip().word), grants, bind);
    spec.annotations = spec.annotations + Pairs(bind.annotations.begin(), bind.annotations.end());
    spec.name = "echo";
    spec.node = "elsewhere";
    host::Proposal decoded;
    rig.hook(chip().word).decode(rig.add(spec), rig.inventory(chip().word), decoded);
    rig.remove(spec.name);
    return decoded;
  }

  /// Asks the backend itself, so that the host's own checks hide nothing.
  static std::vector<host::Proposal> checked_proposals(Rig& rig, PodSpec spec) {
    spec.name = "probe";
    const host::Pod& pod = rig.add(spec);
    host::ChipHook& hook = rig.hook(chip().word);
    const host::Inventory& inventory = rig.inventory(chip().word);
    std::vector<host::Proposal> proposals;
    if (const host::Preparation shape = hook.prepare(pod); shape.status.kind == host::Status::Yes) {
      const std::array inventories{&inventory.view()};
      std::array<host::Reason, 1> reason{};
      std::array<int32_t, 1> score{};
      RC_ASSERT(hook.fit(shape.data.get(), inventories, reason, score).ok());
      RC_ASSERT(hook.propose(pod, shape.data.get(), inventory, all_proposals, proposals).ok());
      RC_ASSERT((reason[0] != 0) == proposals.empty());
      for (const host::Proposal& grants : proposals) {
        assert_room_for(grants, spec, inventory);
        RC_ASSERT(describe_all(encode_and_decode(rig, pod, shape.data.get(), spec, grants)) ==
                  describe_all(grants));
      }
    }
    rig.remove(spec.name);
    return proposals;
  }

  /// Only the chip's own backend, which is quicker to load.
  static std::string config() {
    static const Rig all;
    return backend(all.chip(chip().word).backend);
  }
};

TEST_P(EveryChip, ProposalsFitTheirCardsAgreeWithFitAndSurviveEncoding) {
  size_t proposals = 0;
  check(20, [&] {
    Rig rig(chip().node(random_cards()), config());
    live_through(rig, [&](const PodSpec& pod) { proposals += checked_proposals(rig, pod).size(); });
  });
  EXPECT_GT(proposals, 20);
}

TEST_P(EveryChip, ARestartRebuildsTheSameLedgerWhateverComesFirst) {
  check(15, [] {
    const NodeSpec node = chip().node(random_cards());
    Rig rig(node, config());
    const std::vector<PodSpec> bound = live_through(rig);
    Rig restarted(config());
    if (below(2) == 0) restarted.add(node);
    for (const PodSpec& pod : bound) restarted.add(pod);
    restarted.add(node);
    RC_ASSERT(restarted.ledger() == rig.ledger());
  });
}

TEST_P(EveryChip, UsageIsCountedOncePerPodFromTheListThatThePluginLeaves) {
  check(15, [] {
    const NodeSpec node = chip().node(random_cards());
    Rig rig(node, config());
    Rig muddled(node, config());
    for (PodSpec pod : live_through(rig)) {
      std::string kept = chip().allocated_key;
      std::string emptied = chip().to_allocate_key;
      if (chip().word == "Biren" && below(2) == 0) std::swap(kept, emptied);
      if (!emptied.empty()) pod.annotations[emptied] = one_of<std::string>({"", ";;"});
      pod.annotations[kept] += chip().word == "gpu-share" ? ",99" : "gone,X,1000,10:";
      muddled.add(pod);
      muddled.add(pod);
      if (below(3) > 0) continue;
      rig.remove(pod.name);
      muddled.remove(pod.name);
      muddled.remove(pod.name);
    }
    RC_ASSERT(muddled.ledger() == rig.ledger());
  });
}

TEST_P(EveryChip, CardsAreUsableByAllocatableCountAndHealthAlone) {
  check(20, [] {
    const bool healthy = !chip().reports_health || below(3) > 0;
    const bool allocatable = below(3) > 0;
    Cards cards = numbered("card", 4);
    for (size_t i = 0; i < cards.size(); ++i)
      cards[i].healthy = !chip().reports_health || (healthy && i >= 2);
    NodeSpec node = chip().node(cards);
    const std::string handshake = vector_text(
        one_of<std::string>({"handshake-requesting", "handshake-dotted-date", "handshake-reported"}));
    for (const std::string& suffix :
         std::vector<std::string>{"", "-dcu", "-xpu", "-biren", "-va", "-" + chip().word}) {
      if (below(2) == 0) node.annotations["hami.io/node-handshake" + suffix] = handshake;
    }
    Rig rig(config());
    const host::Chip& loaded = rig.chip(chip().word);
    if (!allocatable)
      node.allocatable[rig.cluster().resources.name(loaded.advertised.value_or(loaded.count))] = "0";
    rig.add(node);
    RC_ASSERT(rig.place(chip().requests[0]).reason.empty() == (healthy && allocatable));
    for (const scoria_card& card : rig.inventory(chip().word).cards())
      RC_ASSERT(card.healthy != 0U || card.used_slots == 0);
  });
}

TEST_P(EveryChip, BinpackTakesTheFullestCardAndSpreadTheEmptiest) {
  int decided = 0;
  // With superPod it takes no single card.
  const bool in_pairs = chip().word == "Ascend910C";
  const std::string toml =
      in_pairs ? backend("ascend", R"(chips = [{ commonWord = "Ascend910C", memoryAllocatable = 65536, )"
                                   R"(templates = [{ name = "quarter", memory = 16384 }] }])")
               : config();
  const Pairs least = in_pairs ? chip().requests[1] : chip().requests[0];
  check(20, [&] {
    Rig rig(chip().node(random_cards()), toml);
    live_through(rig);
    const host::Inventory& inventory = rig.inventory(chip().word);
    for (const bool packs : {true, false}) {
      const PodSpec pod = asking(least, policy(packs ? "binpack" : "spread"));
      std::map<std::string, double> fitting;
      std::vector<double> in_order;
      for (const host::Proposal& grants : checked_proposals(rig, pod)) {
        const double full = fullness(inventory.cards()[grants[0].card]);
        fitting[inventory.specs()[grants[0].card].id] = full;
        in_order.push_back(packs ? -full : full);
      }
      for (size_t i = 0; i < inventory.cards().size(); ++i) {
        const scoria_card& card = inventory.cards()[i];
        RC_ASSERT(card.healthy == 0U || card.used_slots > 0 || fitting.contains(inventory.specs()[i].id));
      }
      if (fitting.empty()) continue;
      constexpr double rounding = 1e-9;
      RC_ASSERT(std::ranges::adjacent_find(in_order, [](double a, double b) { return a > b + rounding; }) ==
                in_order.end());
      const Outcome outcome = rig.schedule(pod);
      RC_ASSERT(std::abs(fitting.at(outcome.cards.at(0)) - std::abs(in_order.front())) < rounding);
      ++decided;
    }
  });
  EXPECT_GT(decided, 0);
}

INSTANTIATE_TEST_SUITE_P(Devices, EveryChip, testing::ValuesIn(sample_names()), parameter_name);

TEST(AllChips, HaveASample) {
  // A sample is only a node, and these need a ConfigMap too. `plugin verify` tests their properties.
  std::set<std::string> sampled{"Ascend910", "npu-core"};
  for (const Sample& one : samples()) sampled.insert(one.word);
  const Rig rig;
  std::set<std::string> loaded;
  for (const host::Chip& chip : rig.cluster().chips) loaded.insert(chip.name);
  EXPECT_EQ(loaded, sampled);
}

TEST(AllChips, AnyMixWorksAtOnceUnderEachQuotaPlugin) {
  for (const char* quota : {"capacity", "proportion", "overcommit"}) {
    check(5, [quota] {
      Rig rig(concat("[[plugin]]\nname = \"", quota, "\"\n", every_backend()));
      std::vector<const Sample*> present;
      for (const Sample& one : samples()) {
        if (below(2) == 0) continue;
        NodeSpec node = one.node(numbered("card", 4));
        node.name = concat("node-", present.size());
        rig.add(node);
        present.push_back(&one);
      }
      // The second round runs while every other model's memory is in use.
      for (int round = 0; round < 2; ++round) {
        for (const Sample* one : present) RC_ASSERT(rig.place(one->requests[0]).reason == std::string());
      }
    });
  }
}

}  // namespace
}  // namespace scoria::device_test
