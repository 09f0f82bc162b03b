// Whole chips under MindCluster.
#pragma once

#include "layouts.hpp"
#include "mindcluster.hpp"

namespace scoria::ascend {

/// What a pod's job says of the chips that it needs.
struct JobTerms {
  std::string layout;  ///< For 910 chips, as the job names it. Empty if it names none.
  bool duo = false;
  bool one_board = false;
  bool distributed = false;
  bool alone = true;  ///< No other pod of the job has chips.
};

struct WholeRequest : device::Request {
  JobTerms terms;
  std::string_view obstacle;  ///< See handover_obstacle().
};

struct WholeServer : Server {
  bool has_duo_boards = false;
  std::string accelerator_type;
};

/// Adds MindCluster's nodes to a chip. HAMi has the same name for some resources, and its nodes, which have
/// a register annotation, stay with `Base`.
template <std::derived_from<device::Chip> Base>
class WholeChips : public Base {
 public:
  /// `memory` is what a queue is charged for a chip, in MiB.
  template <typename... Extras>
  WholeChips(Host host, device::Model model, const DeviceInfos& infos, int32_t memory, Extras&&... extras)
      : Base(host, std::move(model), std::forward<Extras>(extras)...),
        infos_(infos),
        resource_name_(this->model().count_resource),
        resource_(host.resource(resource_name_)),
        kind_(resource_name_.substr(huawei_domain.size())),
        memory_(memory) {}

  std::unique_ptr<device::Board> reported(const Node& node) const override {
    const int32_t count = device::capacity_of(this->host(), node, resource_name_);
    if (count == 0 || Value(node.annotations)[this->model().register_key] || !infos_.has_or_awaits_one(node))
      return nullptr;
    const DeviceInfo& info = infos_.of(node);
    if (info.kind != kind_) device::refuse("its ConfigMap lists ", info.kind, " chips");
    auto server = std::make_unique<WholeServer>();
    const Ids in_use =
        chips_in_use(node, resource_, [this](const Pod& pod) { return chips_of(pod, pod.annotations); });
    add_chips(this->host(), node, *server, info, count, in_use, {.memory = memory_});
    server->has_duo_boards = Value(node.labels)["infer-card-type"].text() == "card-300i-duo";
    server->accelerator_type = Value(node.labels)["accelerator-type"].text();
    return server;
  }

  /// Without a report or a register annotation, the kubelet picks the chips.
  std::unique_ptr<device::Board> discover(const Node& node, std::string_view annotation) const override {
    return this->model().register_key.empty() ? nullptr : Base::discover(node, annotation);
  }

  void sign(const Pod& pod, Signature signature) const override {
    Base::sign(pod, signature);
    const JobTerms terms = terms_of(pod);
    signature.add_text(concat(terms.layout, ' ', terms.duo, terms.one_board, terms.distributed, terms.alone,
                              static_cast<bool>(Value(pod.annotations)[real_chips_key])));
    if (terms.alone) return;
    // The job's first pod was alone when it was signed.
    if (const std::vector<const Pod*> others = others_with_chips(pod); others.size() == 1)
      this->host().sign_again(*others[0]);
  }

  std::unique_ptr<device::Request> new_request(const Pod& pod) const override {
    auto request = std::make_unique<WholeRequest>();
    request->terms = terms_of(pod);
    return request;
  }

  void complete(const Pod& pod, device::Request& request) const override {
    Base::complete(pod, request);
    static_cast<WholeRequest&>(request).obstacle = handover_obstacle(pod, request);
  }

  device::Placement place(const device::Trial& trial) const override {
    const auto& request = static_cast<const WholeRequest&>(trial.request);
    const auto& server = static_cast<const WholeServer&>(trial.board);
    const Layout* layout = layout_for(request.terms, server);
    if (const std::string words = objection(request, server, layout); !words.empty())
      return {.refusal = this->host().reason(words)};

    const bool needs_network = layout->heeds_network && !request.terms.alone;
    ChipCounts counts{.all = static_cast<int32_t>(server.cards.size())};
    Ids usable;
    Ids free;
    for (uint32_t card = 0; card < server.cards.size(); ++card) {
      counts.healthy += trial.cards[card].healthy != 0 ? 1 : 0;
      if (!server.offers(trial, card) || (needs_network && !server.states[card].network_healthy)) continue;
      if (!request.selector.empty() && !request.selector.admits(server.cards[card])) continue;
      usable.push_back(server.cards[card].index);
      if (trial.cards[card].used_slots == 0) free.push_back(usable.back());
    }
    counts.free = static_cast<int32_t>(free.size());

    const device::Demand& demand = request.demands[0];
    const Choice choice = choose_chips(*layout, free, demand.count, request.terms.alone);
    if (choice.chips.empty()) {
      const bool eviction_helps =
          !choose_chips(*layout, usable, demand.count, request.terms.alone).chips.empty();
      const std::string words =
          concat(counts.free >= demand.count ? "with no connected set of " : "with too few ", resource_name_,
                 " chips that are healthy and free", needs_network ? ", and whose network is up" : "");
      return {.refusal = eviction_helps ? this->host().crowding_reason(words) : this->host().reason(words)};
    }
    std::vector<device::Grant> grants;
    for (const int32_t id : choice.chips) grants.push_back(grant_of(demand.container, *server.card_with(id)));
    return {.score = score_server(*layout, counts, choice.penalty, request.policies.node),
            .proposals = {std::move(grants)}};
  }

  void encode(const device::Writer& writer) const override {
    if (!writer.board.has_own_rules) return Base::encode(writer);
    std::string chips;
    for (const device::Grant& grant : writer.grants) device::add_item(chips, writer.card_of(grant).id);
    write_chips(writer, resource_name_, chips);
  }

  std::vector<device::Entry> decode(const device::Record& record) const override {
    if (!record.board.has_own_rules) return Base::decode(record);
    const auto& server = static_cast<const Server&>(record.board);
    const uint32_t container = asking_container(this->host(), record.pod, resource_name_);
    std::vector<device::Entry> entries;
    for (const int32_t id : chips_of(record.pod, record.annotations)) {
      if (const std::optional<uint32_t> card = server.card_with(id))
        entries.push_back({.id = server.cards[*card].id, .grant = grant_of(container, *card)});
    }
    return entries;
  }

  void restore(const device::Record& record, std::span<device::Entry> entries) const override {
    if (!record.board.has_own_rules) Base::restore(record, entries);
  }

  bool served(Value annotations) const override {
    if (!annotations[resource_name_].text().starts_with(kind_)) return Base::served(annotations);
    // A pod that takes all of a node's chips is never marked.
    return annotations[turn_key].text() == turn_taken || annotations[real_chips_key];
  }

 private:
  device::Grant grant_of(uint32_t container, uint32_t card) const {
    return {.container = container, .card = card, .slots = 1, .memory = memory_};
  }

  /// Empty unless the annotation names as many chips as the pod asks for.
  Ids real_chips_of(const Pod& pod) const {
    try {
      const Ids ids = read_ids(Value(pod.annotations)[real_chips_key].text(), kind_ + '-');
      return std::ssize(ids) == Amounts(pod.request)[resource_].units() ? ids : Ids();
    } catch (const Refusal&) {
      return {};
    }
  }

  /// A plugin that runs without -volcanoType ignores the record, and says later what the pod really has. That
  /// never frees a recorded chip: the pod's owner could forge it, and the plugin's list of free chips would
  /// then follow the forgery.
  Ids chips_of(const Pod& pod, Value record) const {
    Ids ids = read_ids(record[resource_name_].text(), kind_ + '-');
    for (const int32_t id : real_chips_of(pod)) add_id(ids, id);
    return ids;
  }

  /// Two at most.
  std::vector<const Pod*> others_with_chips(const Pod& pod) const {
    std::vector<const Pod*> others;
    if (pod.job == nullptr) return others;
    for (const Pod* other : pods_of(*pod.job)) {
      if (text(other->uid) == text(pod.uid) || !Amounts(other->request)[resource_].positive()) continue;
      const std::string_view phase = Value(other->object)["status"]["phase"].text();
      if (phase == "Succeeded" || phase == "Failed" || other->terminating != 0) continue;
      others.push_back(other);
      if (others.size() == 2) break;
    }
    return others;
  }

  JobTerms terms_of(const Pod& pod) const {
    JobTerms terms;
    if (kind_ == kind_910) {
      terms.layout = job_setting(pod, "annotations", "huawei.com/schedule_policy");
      if (terms.layout.empty() && !job_setting(pod, "annotations", "sp-block").empty())
        terms.layout = "sp-block";
      if (terms.layout.empty()) terms.layout = Value(pod.spec)["nodeSelector"]["accelerator-type"].text();
    } else {
      terms.duo = job_setting(pod, "labels", "duo") == "true";
      terms.one_board = terms.duo && job_setting(pod, "labels", "npu-310-strategy") == "card";
      terms.distributed = terms.duo && job_setting(pod, "labels", "distributed") == "true";
    }
    if (kind_ == kind_910 || terms.distributed) terms.alone = others_with_chips(pod).empty();
    return terms;
  }

  const Layout* layout_for(const JobTerms& terms, const WholeServer& server) const {
    if (kind_ != kind_910) {
      if (terms.one_board) return &duo_board;
      if (terms.distributed) return &duo_distributed;
      return terms.duo ? &duo_chips : &any_310p;
    }
    if (!terms.layout.empty()) return layout_of_910(terms.layout, terms.alone);
    // The default cannot describe a larger server, but the server's own label can.
    const bool is_large = std::ssize(server.cards) > module_910.most_chips;
    const Layout* labelled = is_large ? layout_of_910(server.accelerator_type, terms.alone) : nullptr;
    return labelled != nullptr ? labelled : &module_910;
  }

  /// Why the pod could not run on this server even if it were idle. Empty if it could.
  std::string objection(const WholeRequest& request, const WholeServer& server, const Layout* layout) const {
    const device::Demand& demand = request.demands[0];
    if (!request.obstacle.empty()) return concat("whose MindCluster plugin ", request.obstacle);
    if (!demand.whole) return concat("whose MindCluster plugin hands out ", resource_name_, " whole only");
    if (layout == nullptr) {
      return "under MindCluster, where Scoria lacks the layout that the job names by sp-block, "
             "huawei.com/schedule_policy or accelerator-type";
    }
    if (request.terms.distributed && !request.terms.alone)
      return "under MindCluster, where a job with distributed=true may have only one pod with chips";
    if (!layout->allows(demand.count))
      return concat("where the layout ", layout->name,
                    " allows only these numbers of chips: ", layout->counts);
    if (std::ssize(server.cards) > layout->most_chips)
      return concat("with more chips than the layout ", layout->name, " has");
    if (layout->needs_duo_boards && !server.has_duo_boards) return "without boards of two chips";
    return "";
  }

  const DeviceInfos& infos_;
  std::string resource_name_;
  Resource resource_;
  std::string kind_;
  int32_t memory_;
};

}  // namespace scoria::ascend
