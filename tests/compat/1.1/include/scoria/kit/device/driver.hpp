// Answers the host's device hooks for one chip.
#pragma once

#include "scoria/detail/tables.hpp"
#include "scoria/kit/device/reasons.hpp"
#include "scoria/kit/device/walk.hpp"

namespace scoria::device {

/// A refusal also tells what the webhook would have set.
inline Demand read_demand(const Chip& chip, const Pod& pod, const Container& container) {
  try {
    return chip.read(pod, container);
  } catch (const Refusal& refusal) {
    std::string limits;
    for (const Limit& limit : chip.missing_limits(container)) {
      limits += concat(limits.empty() ? "" : " and ", limit.resource, ' ', limit.amount);
      if (!limit.marker.empty()) limits += concat(" with the annotation ", limit.marker, ": \"true\"");
    }
    if (limits.empty()) throw;
    refuse(refusal.what(), "; the pod has not passed through scoria webhook, which sets ", limits);
  }
}

inline std::unique_ptr<Request> read_request(const Chip& chip, const Pod& pod) {
  const Model& model = chip.model();
  std::unique_ptr<Request> request = chip.new_request(pod);
  for (uint32_t i = 0, count = container_count(pod); i < count; ++i) {
    const Container container = container_at(chip.host(), pod, i);
    if (!chip.concerns(container)) continue;
    Demand& demand = request->demands.emplace_back(read_demand(chip, pod, container));
    demand.container = i;
    demand.transient = container.is_transient();
    for (const std::string* size : {&model.memory_resource, &model.percent_resource, &model.cores_resource}) {
      if (container.wants(*size))
        demand.stated += (demand.stated.empty() ? "" : " and ") + container.quote(*size);
    }
  }
  return request;
}

/// Refuses a pod that the node plugin cannot serve, unless a node with the vendor's plain plugin could.
inline void check_shape(const Chip& chip, const Pod& pod, Request& request) {
  const Model& model = chip.model();
  for (const Demand& demand : request.demands) {
    const Container container = container_at(chip.host(), pod, demand.container);
    std::string_view problem;
    if (!model.serves.init_containers && container.is_init()) {
      problem = "no init container or sidecar";
    } else if (!model.serves.several_containers && &demand != &request.demands.front()) {
      problem = "only one container of a pod";
    } else if (!model.serves.several_cards && demand.count > 1) {
      problem = "only one card to a container";
    } else {
      continue;
    }
    if (model.register_key.empty() || !request.suits_plain_plugin())
      refuse("container ", container.name(), ": the device plugin for ", model.count_resource, " serves ",
             problem);
    request.plain_plugin_only = true;
  }
}

class Driver {
 public:
  Driver(std::unique_ptr<Chip> chip, const Policies& policies)
      : chip_(std::move(chip)),
        host_(chip_->host()),
        model_(chip_->model()),
        policies_(policies),
        count_resource_(host_.resource(model_.count_resource)),
        walk_(*chip_),
        reasons_(*chip_) {
    for (const SelectorKey& selector : model_.selectors) signed_keys_.emplace_back(selector.key);
    for (const std::string& key : model_.settings) signed_keys_.emplace_back(key);
  }

  const Model& model() const { return model_; }

  void discover(scoria_discover_args& args) const {
    std::unique_ptr<Board> board = find_cards(*args.node);
    if (!board) return;
    mark_cordoned(*args.node, *board);
    for (const Card& card : board->cards) {
      const scoria_card_spec spec{.struct_size = SCORIA_SIZE_THROUGH(scoria_card_spec, padding),
                                  .healthy = card.healthy && !card.cordoned ? 1U : 0U,
                                  .id = to_abi(card.id),
                                  .slots = card.slots,
                                  .memory = card.memory,
                                  .cores = card.cores,
                                  .memory_worth = card.memory / model_.memory_unit,
                                  .cores_worth = chip_->cores_worth(card),
                                  .index = card.index,
                                  .model = to_abi(card.model),
                                  .cordoned = card.healthy && card.cordoned ? 1U : 0U};
      args.add_card(args.sink, &spec);
    }
    if (args.struct_size >= SCORIA_SIZE_THROUGH(scoria_discover_args, has_no_lock)) {
      args.follows_pods = board->follows_pods ? 1 : 0;
      args.has_no_lock = board->has_no_lock ? 1 : 0;
    }
    if (args.struct_size >= SCORIA_SIZE_THROUGH(scoria_discover_args, likeness) &&
        chip_->is_told_by_its_cards(*board))
      args.likeness = likeness_of(*board);
    args.detail = board.release();
  }

  void sign(const scoria_sign_args& args) const {
    const Signature signature(args);
    for (const Value annotation : Value(args.pod->annotations)) {
      if (std::find(signed_keys_.begin(), signed_keys_.end(), annotation.key()) == signed_keys_.end())
        continue;
      signature.add_text(annotation.key());
      signature.add(annotation);
    }
    // Refusals name the container.
    for (const std::string_view kind : {"initContainers", "containers"}) {
      for (const Value container : Value(args.pod->spec)[kind]) signature.add(container["name"]);
    }
    chip_->sign(*args.pod, signature);
  }

  std::unique_ptr<Request> prepare(const Pod& pod) const {
    std::unique_ptr<Request> request = read_request(*chip_, pod);
    if (request->demands.empty()) return nullptr;
    request->policies = policies_for(host_, pod, policies_);
    request->selector = Selector(model_.selectors, pod.annotations);
    check_shape(*chip_, pod, *request);
    chip_->complete(pod, *request);
    return request;
  }

  void least_charge(scoria_least_charge_args& args) const {
    const Request& request = detail::prepared_as<Request>(args.prepared);
    const auto percent = [](const Demand& demand) {
      return demand.memory > 0 ? 0 : int64_t{demand.percent} * demand.count;
    };
    const bool staged = std::any_of(request.demands.begin(), request.demands.end(),
                                    [](const Demand& demand) { return demand.transient; });
    args.whole_cards = request.suits_plain_plugin() ? 1 : 0;
    if (args.struct_size >= SCORIA_SIZE_THROUGH(scoria_least_charge_args, ignores_ids)) {
      args.has_policy = request.policies.node_stated || request.policies.card_stated ? 1 : 0;
      args.ignores_ids = request.selector.names_ids() ? 0 : 1;
    }
    if (!model_.cores_resource.empty())
      args.cores = request.peak([](const Demand& demand) { return int64_t{demand.cores} * demand.count; });
    if (model_.memory_resource.empty()) return;
    args.memory_percent = request.peak(percent);
    // The two peaks need not come at the same time, and this must be a lower bound.
    if (staged && args.memory_percent > 0) return;
    args.memory = request.peak([](const Demand& demand) { return int64_t{demand.memory} * demand.count; }) /
                  model_.memory_unit;
  }

  void fit(const scoria_fit_args& args) {
    const Request& request = detail::prepared_as<Request>(args.prepared);
    const Demand& first = request.demands.front();
    const bool one_card = request.demands.size() == 1 && first.count == 1 && request.rating_weight == 0;
    const bool ranked =
        args.struct_size >= SCORIA_SIZE_THROUGH(scoria_fit_args, is_ranked) && args.is_ranked != 0;
    const double policy_weight = ranked ? weight_beside_ranks(request.policies) : 1;
    for (uint32_t i = 0; i < args.count; ++i) {
      if (i + look_ahead < args.count) prefetch(*args.inventories[i + look_ahead]);
      const scoria_inventory& inventory = *args.inventories[i];
      if (inventory.card_count == 0) {
        args.scores[i] = score(request, policy_weight, plain_fullness(*inventory.node), 0);
        continue;
      }
      const Trial trial = trial_on(inventory, request);
      if (trial.board.has_own_rules) {
        const Placement placement = chip_->place(trial);
        args.reasons[i] = placement.refusal;
        if (placement.refusal == 0) args.scores[i] = to_score(placement.score);
        continue;
      }
      const Appraisal node = one_card ? appraise_for_one_card(trial, first) : appraise(trial);
      if (node.verdict == Verdict::Fits) {
        args.scores[i] = score(request, policy_weight, fullness(node.used, node.size), node.rating);
      } else {
        args.reasons[i] = reasons_.of(node.verdict, one_card ? first : walk_.stuck());
      }
    }
  }

  void propose(const scoria_propose_args& args) {
    const Trial trial = trial_on(*args.inventory, detail::prepared_as<Request>(args.prepared));
    const bool for_ranking = args.for_ranking != 0;
    const bool decided = trial.request.policies.card_stated || trial.board.has_own_rules;
    const uint32_t limit = for_ranking && decided ? 1 : args.limit;
    const auto add = [&args](std::span<const Grant> grants) {
      args.add_proposal(args.sink, grants.data(), grants.size());
    };
    if (trial.board.has_own_rules) {
      const std::vector<std::vector<Grant>> proposals = chip_->place(trial).proposals;
      for (size_t i = 0; i < proposals.size() && i < limit; ++i) add(proposals[i]);
      return;
    }
    walk_.search(trial, limit, add, for_ranking ? Walk::Twins::Skip : Walk::Twins::Keep);
  }

  void encode(scoria_encode_args& args) const {
    Trial trial = trial_on(*args.inventory, detail::prepared_as<Request>(args.prepared));
    trial.grants = {args.grants, args.grant_count};
    chip_->encode(Writer(trial, args, host_.cluster().now));
  }

  void decode(const scoria_decode_args& args) const {
    if (args.inventory->card_count == 0) return;
    const Record record{*args.pod, args.annotations, board_of(*args.inventory)};
    const std::string& place = record.board.has_own_rules ? model_.count_resource : model_.lists.allocated;
    std::vector<Entry> known;
    std::optional<std::string_view> unknown;
    for (Entry& entry : reading(place, [&] { return chip_->decode(record); })) {
      // A partition's id is its card's, with a suffix in brackets.
      if (const std::optional<uint32_t> card = record.board.find(entry.id.substr(0, entry.id.find('[')))) {
        entry.grant.card = *card;
        known.push_back(entry);
      } else {
        unknown = entry.id;
        if (args.struct_size >= SCORIA_SIZE_THROUGH(scoria_decode_args, skip_card)) args.skip_card(args.sink);
      }
    }
    if (unknown) {
      warn_about(host_, *args.pod,
                 concat("node ", args.inventory->node->name, " has no card ", excerpt(*unknown)));
    }
    chip_->restore(record, known);
    for (const Entry& entry : known) args.add_grant(args.sink, &entry.grant);
  }

  void handover(scoria_handover_args& args) const { args.finished = chip_->handed_over(*args.pod) ? 1 : 0; }

  void mutate(const scoria_mutate_args& args) const {
    const Mutation mutation(host_, args);
    // The request cannot be read without them, and the host asks again once they are set.
    if (set_missing_limits(mutation)) return;
    const std::unique_ptr<Request> request = read_request(*chip_, *args.pod);
    check_shape(*chip_, *args.pod, *request);
    if (!request->demands.empty()) chip_->complete(*args.pod, *request);
    chip_->mutate(mutation, *request);
  }

 private:
  /// Null for a plain device plugin.
  std::unique_ptr<Board> find_cards(const Node& node) const {
    if (std::unique_ptr<Board> board = chip_->reported(node)) {
      check_ids(*board);
      return board;
    }
    const Value annotation = Value(node.annotations)[model_.register_key];
    if (!model_.register_key.empty() && !annotation) return nullptr;
    return reading(annotation ? model_.register_key : model_.count_resource, [&] {
      std::unique_ptr<Board> board = chip_->discover(node, annotation.text());
      if (board) check_ids(*board);
      return board;
    });
  }

  bool set_missing_limits(const Mutation& mutation) const {
    bool any = false;
    for (const Container& container : mutation.containers()) {
      if (!chip_->concerns(container)) continue;
      for (const Limit& limit : chip_->missing_limits(container)) {
        mutation.set_limit(container, limit);
        any = true;
      }
    }
    return any;
  }

  static const Board& board_of(const scoria_inventory& inventory) {
    return *static_cast<const Board*>(inventory.detail);
  }

  /// A pass over a large cluster mostly waits for memory.
  static constexpr uint32_t look_ahead = 4;
  static void prefetch(const scoria_inventory& inventory) {
    __builtin_prefetch(inventory.detail);
    for (uint32_t card = 0; card < inventory.card_count; ++card) __builtin_prefetch(&inventory.cards[card]);
  }

  static Trial trial_on(const scoria_inventory& inventory, const Request& request) {
    return {request, board_of(inventory), {inventory.cards, inventory.card_count}};
  }

  struct Appraisal {
    Verdict verdict = Verdict::Unhealthy;
    double rating = 0;
    Sums used;
    Sums size;

    void count(const Usage& card) {
      used.add(used_of(card));
      size.add(size_of(card));
    }
  };

  /// The common request needs no order, since which card it gets does not change the node's score.
  Appraisal appraise_for_one_card(const Trial& trial, const Demand& demand) const {
    Appraisal node;
    Offer offer;
    for (uint32_t i = 0; i < trial.cards.size(); ++i) {
      node.count(trial.cards[i]);
      if (node.verdict == Verdict::Fits) continue;
      const Verdict verdict = make_offer(*chip_, trial, demand, i, trial.cards[i], offer);
      node.verdict = verdict == Verdict::Fits ? verdict : std::max(node.verdict, verdict);
    }
    return node;
  }

  Appraisal appraise(const Trial& trial) {
    Appraisal node;
    for (const Usage& card : trial.cards) node.count(card);
    node.verdict = walk_.search(trial, 1, [&](std::span<const Grant> grants) {
      if (trial.request.rating_weight == 0) return;
      node.rating = chip_->rate({trial.request, trial.board, trial.cards, grants});
    });
    return node;
  }

  double plain_fullness(const Node& node) const {
    const Cluster& cluster = host_.cluster();
    return Quantity(cluster.used[count_resource_][node.index])
        .fraction_of(Quantity(cluster.allocatable[count_resource_][node.index]));
  }

  /// With only a card policy, this undoes the host's factor. With none, it leaves just near ties to settle.
  static double weight_beside_ranks(const Policies& policies) {
    return policies.node_stated ? 1 : policies.card_stated ? 0.01 : 0.001;
  }

  static int32_t score(const Request& request, double policy_weight, double full, double rating) {
    const double by_policy = request.policies.node == NodePolicy::Binpack ? full : 1 - full;
    return to_score((1 - request.rating_weight) * policy_weight * by_policy + request.rating_weight * rating);
  }

  std::unique_ptr<Chip> chip_;
  Host host_;
  const Model& model_;
  Policies policies_;
  Resource count_resource_;
  std::vector<std::string_view> signed_keys_{device_policy_key, node_policy_key, weights_key};
  Walk walk_;
  Reasons reasons_;
};

}  // namespace scoria::device
