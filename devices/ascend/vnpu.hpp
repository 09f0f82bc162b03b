// MindCluster's dynamic vNPUs. A pod asks for AI cores, and the node cuts its slice when the pod starts.
// A card's slots are its AI cores. A grant's tag names its template, and so its AI CPUs.
#pragma once

#include "mindcluster.hpp"
#include "vnpu_templates.hpp"

namespace scoria::ascend {

constexpr std::string_view npu_core_resource = "huawei.com/npu-core";

class DynamicVnpu : public device::Chip {
 public:
  /// `card_policy` replaces the backend's, unless a pod has its own.
  DynamicVnpu(Host host, device::Model model, const DeviceInfos& infos, device::CardPolicy card_policy)
      : Chip(host, std::move(model)),
        infos_(infos),
        resource_(host.resource(npu_core_resource)),
        card_policy_(card_policy) {}

  std::unique_ptr<device::Board> discover(const Node& node, std::string_view /*annotation*/) const override {
    const int32_t all_cores = device::capacity_of(host(), node, npu_core_resource);
    if (all_cores == 0) return nullptr;  // The kubelet keeps listing the resources of a plugin that has gone.
    const DeviceInfo& info = infos_.of(node);
    const std::string_view server_type = Value(node.labels)["servertype"].text();
    const std::vector<std::string_view> parts = split(server_type, '-');
    const int32_t cores = parts.size() > 1 ? parse_integer<int32_t>(parts[1]).value_or(0) : 0;
    if (cores < 1 || all_cores % cores != 0) {
      device::refuse("the label servertype ", device::excerpt(server_type), " does not divide ", all_cores,
                     " AI cores into chips");
    }
    auto server = std::make_unique<SlicedServer>();
    server->kind = info.kind;
    server->family = family_of(info.kind, server_type, chip_name_of(node));
    const Ids in_use =
        chips_in_use(node, resource_, [](const Pod& pod) { return read_record(pod.annotations).chips; });
    add_chips(host(), node, *server, info, all_cores / cores, in_use, {.slots = cores});
    return server;
  }

  void sign(const Pod& pod, Signature signature) const override {
    for (const std::string_view key : {level_key, dvpp_key, product_key})
      signature.add_text(job_setting(pod, "labels", key));
    signature.add(Value(pod.annotations)[real_chips_key]);
  }

  std::unique_ptr<device::Request> new_request(const Pod& pod) const override {
    auto request = std::make_unique<SliceRequest>();
    if (job_setting(pod, "labels", level_key) == "high") request->level = Level::High;
    const std::string_view dvpp = job_setting(pod, "labels", dvpp_key);
    if (!dvpp.empty() && dvpp != "null")
      request->dvpp = dvpp == "yes" ? Dvpp::Whole : dvpp == "no" ? Dvpp::None : Dvpp::Misspelt;
    const std::string_view product = job_setting(pod, "labels", product_key);
    if (product == "ascend-310P") request->kind = kind_310p;
    if (product.starts_with("ascend-910")) request->kind = kind_910;
    return request;
  }

  device::Demand read(const Pod& /*pod*/, const device::Container& container) const override {
    return {.count = count_in(container)};
  }

  void complete(const Pod& pod, device::Request& request) const override {
    if (const std::string_view obstacle = handover_obstacle(pod, request); !obstacle.empty())
      device::refuse("the plugin for ", npu_core_resource, ' ', obstacle);
    if (!request.policies.card_by_pod) request.policies.card = card_policy_;
  }

  device::Placement place(const device::Trial& trial) const override {
    const auto& request = static_cast<const SliceRequest&>(trial.request);
    const auto& server = static_cast<const SlicedServer&>(trial.board);
    if (!request.kind.empty() && request.kind != server.kind)
      return {.refusal = host().reason(concat("with other chips than the label ", product_key, " names"))};
    const int32_t cores = request.demands[0].count;
    if (cores % server.cards[0].slots == 0) return place_whole(trial, cores / server.cards[0].slots);

    const SliceTemplate* wanted = template_for(server.family, cores, request.level, request.dvpp);
    if (wanted == nullptr) {
      return {.refusal = host().reason(concat("with no template for that amount of ", npu_core_resource,
                                              " and the labels ", level_key, " and ", dvpp_key))};
    }
    device::Placement placement = place_slice(trial, *wanted);
    if (placement.refusal == 0 || wanted->level != Level::High) return placement;
    // A node that needs this fallback comes after all that do not.
    placement = place_slice(trial, *template_for(server.family, cores, Level::Low, request.dvpp));
    placement.score -= 0.5;
    return placement;
  }

  void encode(const device::Writer& writer) const override {
    std::string record;
    for (const device::Grant& grant : writer.grants) {
      device::add_item(record, std::to_string(writer.card_of(grant).index));
      if (const SliceTemplate* slice = template_with(grant.tag)) record += concat('-', slice->name);
    }
    write_chips(writer, npu_core_resource, record);
  }

  std::vector<device::Entry> decode(const device::Record& record) const override {
    const auto& server = static_cast<const Server&>(record.board);
    const auto [chips, slice] = read_record(record.annotations);
    const uint32_t container = asking_container(host(), record.pod, npu_core_resource);
    std::vector<device::Entry> entries;
    for (const int32_t id : chips) {
      if (const std::optional<uint32_t> card = server.card_with(id))
        entries.push_back({.id = server.cards[*card].id, .grant = grant_of(server, container, *card, slice)});
    }
    return entries;
  }

  /// The plugin tells pods apart by their cores alone, and destroys the slices that it knows no pod for. So
  /// the next pod waits until this one's slice is on record.
  bool handed_over(const Pod& pod) const override {
    return static_cast<bool>(Value(pod.annotations)[real_chips_key]);
  }

 private:
  static constexpr std::string_view level_key = "vnpu-level";
  static constexpr std::string_view dvpp_key = "vnpu-dvpp";
  static constexpr std::string_view product_key = "ring-controller.atlas";

  struct SlicedServer : Server {
    std::string kind;
    Family family = Family::Other;
  };

  struct SliceRequest : device::Request {
    Level level = Level::Low;
    Dvpp dvpp = Dvpp::Share;
    std::string_view kind;  ///< Empty for any.
  };

  struct SliceRecord {
    Ids chips;
    const SliceTemplate* slice = nullptr;
  };

  /// "2-vir04_3c" for a slice, or "0,1" for whole chips.
  static SliceRecord read_record(Value annotations) {
    const std::string_view record = annotations[npu_core_resource].text();
    const size_t dash = record.find('-');
    Ids chips = read_ids(record.substr(0, dash), "");
    if (dash == std::string_view::npos) return {std::move(chips)};
    if (chips.size() != 1) device::refuse(device::excerpt(record), " is not a slice of one chip");
    return {std::move(chips), &template_named(record.substr(dash + 1))};
  }

  static device::Grant grant_of(const Server& server, uint32_t container, uint32_t card,
                                const SliceTemplate* slice) {
    if (slice == nullptr) return {.container = container, .card = card, .slots = server.cards[card].slots};
    return {.container = container, .card = card, .slots = slice->cores, .tag = tag_of(*slice)};
  }

  /// From 0.5 to 1. Under binpack, the node with the fewest free cores is best.
  static double score_of(const device::Trial& trial) {
    constexpr double half_way = 32;
    double free = 0;
    for (const device::Usage& card : trial.cards) free += std::max(0, card.slots - card.used_slots);
    const double full = half_way / (half_way + free);
    return 0.5 + 0.5 * (trial.request.policies.node == device::NodePolicy::Binpack ? full : 1 - full);
  }

  device::Placement refusal(bool eviction_helps, std::string_view words) const {
    return {.refusal = eviction_helps ? host().crowding_reason(words) : host().reason(words)};
  }

  device::Placement place_whole(const device::Trial& trial, int32_t count) const {
    const auto& server = static_cast<const Server&>(trial.board);
    std::vector<device::Grant> grants;
    int32_t usable = 0;
    for (uint32_t card = 0; card < server.cards.size() && std::ssize(grants) < count; ++card) {
      if (!server.offers(trial, card)) continue;
      ++usable;
      if (trial.cards[card].used_slots == 0)
        grants.push_back(grant_of(server, trial.request.demands[0].container, card, nullptr));
    }
    if (std::ssize(grants) < count)
      return refusal(usable >= count, "with too few Ascend chips that are healthy, free and uncut");
    return {.score = score_of(trial), .proposals = {std::move(grants)}};
  }

  device::Placement place_slice(const device::Trial& trial, const SliceTemplate& slice) const {
    const auto& server = static_cast<const Server&>(trial.board);
    const device::CardPolicy& policy = trial.request.policies.card;
    std::vector<device::Offer> offers;
    bool any_usable = false;
    for (uint32_t card = 0; card < server.cards.size(); ++card) {
      if (!server.offers(trial, card)) continue;
      any_usable = true;
      const device::Usage& usage = trial.cards[card];
      const device::Grant grant = grant_of(server, trial.request.demands[0].container, card, &slice);
      if (device::room_for(grant, usage) != device::Verdict::Fits || !may_join(slice, usage)) continue;
      if (policy.idle_only() && usage.used_slots > 0) continue;
      offers.push_back({.grant = grant, .rank = policy.rank(server.cards[card], usage, grant)});
    }
    if (offers.empty())
      return refusal(any_usable, concat("with no healthy Ascend chip that has room for ", slice.name));
    std::stable_sort(offers.begin(), offers.end(),
                     [](const device::Offer& a, const device::Offer& b) { return a.rank < b.rank; });
    device::Placement placement{.score = score_of(trial)};
    for (const device::Offer& offer : offers) placement.proposals.push_back({offer.grant});
    return placement;
  }

  static bool may_join(const SliceTemplate& slice, const device::Usage& chip) {
    int32_t cpus = slice.cpus;
    for (const scoria_tenant& tenant : device::tenants_of(chip)) {
      const SliceTemplate* other = template_with(tenant.tag);
      if (other == nullptr) return false;
      cpus += other->cpus;
      const bool both_use_dvpp = slice.dvpp != Dvpp::None && other->dvpp != Dvpp::None;
      if (both_use_dvpp && (slice.dvpp == Dvpp::Whole || other->dvpp == Dvpp::Whole)) return false;
    }
    if (cpus > cpus_of(slice.family)) return false;
    if (slice.family != Family::Ascend310P) return true;
    const size_t groups = groups_in_use(chip);
    return groups < 3 || slice.cores <= (groups == 3 ? 2 : 1);
  }

  /// The driver puts each slice of a 310P in a group, whose number ends the slice's real name. Until that is
  /// known, a slice counts as a group of its own, and two slices of one core as one.
  static size_t groups_in_use(const device::Usage& chip) {
    std::set<std::string_view> known;
    size_t halves = 0;
    for (const scoria_tenant& tenant : device::tenants_of(chip)) {
      const std::string_view real = Value(tenant.pod->annotations)[real_chips_key].text();
      if (const size_t mark = real.rfind('_'); mark != std::string_view::npos) {
        known.insert(real.substr(mark));
      } else {
        halves += tenant.slots == 1 ? 1 : 2;
      }
    }
    return known.size() + (halves + 1) / 2;
  }

  const DeviceInfos& infos_;
  Resource resource_;
  device::CardPolicy card_policy_;
};

}  // namespace scoria::ascend
