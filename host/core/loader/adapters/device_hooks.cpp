// Adapts the device hook, which the engine sees as one hook for each chip model.
#include "core/loader/adapters/shaped_adapter.hpp"
#include "core/loader/chips.hpp"
#include "core/loader/containment/restart.hpp"

namespace scoria::host {
namespace {

void add_card(std::vector<CardSpec>& cards, const scoria_card_spec* theirs) {
  const auto card = copy_table<scoria_card_spec>(theirs);
  if (card.id.size == 0) throw std::out_of_range("it added a card without an id, or without its struct_size");
  if (std::min({card.slots, card.memory, card.cores, card.memory_worth, card.cores_worth}) < 0) {
    throw std::out_of_range(concat("its card ", card.id, " has a negative amount"));
  }
  cards.push_back({concat(card.id), card.slots, card.memory, card.cores, card.healthy != 0, card.memory_worth,
                   card.cores_worth, concat(card.model), card.index, card.cordoned != 0});
}

void check_card(const scoria_grant& grant, const Inventory& inventory) {
  if (grant.card >= inventory.specs().size()) {
    throw std::out_of_range(
        concat("it granted card ", grant.card, " of a node with ", inventory.specs().size()));
  }
}

struct Offers {
  size_t containers;
  const Inventory& inventory;
  uint32_t limit;
  std::vector<Proposal>& proposals;  ///< Those from `count` on are overwritten, to reuse their memory.
  size_t count = 0;
};

void add_proposal(Offers& offers, const scoria_grant* first, size_t size) {
  if (offers.count == offers.limit) return;
  const std::span grants = items_of(first, size, "grants");
  for (const scoria_grant& grant : grants) {
    check_card(grant, offers.inventory);
    if (grant.container >= offers.containers) {
      throw std::out_of_range(
          concat("it served container ", grant.container, " of a pod with ", offers.containers));
    }
    if (std::min({grant.slots, grant.memory, grant.cores}) < 0)
      throw std::out_of_range("it granted a negative amount");
  }
  if (!std::ranges::is_sorted(grants, {}, &scoria_grant::container)) {
    throw std::out_of_range("its grants are not ordered by container");
  }
  if (offers.count == offers.proposals.size()) offers.proposals.emplace_back();
  offers.proposals[offers.count++].assign(grants.begin(), grants.end());
}

struct Record {
  const Pod& pod;
  const Inventory& inventory;
  Proposal& grants;
  size_t skipped = 0;
};

void skip_card(Record& record) {
  ++record.skipped;
}

void add_grant(Record& record, const scoria_grant* grant) {
  check_card(*grant, record.inventory);
  const size_t last_container = std::max<size_t>(record.pod.object.containers.size(), 1) - 1;
  record.grants.emplace_back(*grant).container =
      std::min(grant->container, static_cast<uint32_t>(last_container));
}

/// Holds what one call of `encode` wrote. It reaches the bind only if the call succeeds.
struct Encoding {
  StringPairs annotations;
  StringPairs labels;
};

template <StringPairs Encoding::*List>
void add_pair(Encoding& encoding, scoria_str key, scoria_str value) {
  if (key.size == 0) throw std::out_of_range("it wrote an empty key");
  (encoding.*List).emplace_back(text(key), text(value));
}

void move_pairs(StringPairs& from, StringPairs& to) {
  for (auto& pair : from) {
    const auto same = std::ranges::find(to, pair.first, &StringPairs::value_type::first);
    (same != to.end() ? *same : to.emplace_back()) = std::move(pair);
  }
}

struct Edits {
  size_t containers;
  std::vector<PodEdit>& list;

  void add(PodEdit::Kind kind, uint32_t container, scoria_str name, std::string_view value) {
    if (name.size == 0) throw std::out_of_range("it wrote an empty name");
    if ((kind == PodEdit::Amount || kind == PodEdit::Env) && container >= containers) {
      throw std::out_of_range(concat("it changed container ", container, " of a pod with ", containers));
    }
    list.push_back({kind, container, concat(name), std::string(value)});
  }
};

void set_resource(Edits& edits, uint32_t container, scoria_str resource, int64_t amount) {
  if (amount < 0) throw std::out_of_range("it set a negative amount");
  edits.add(PodEdit::Amount, container, resource, std::to_string(amount));
}

void set_env(Edits& edits, uint32_t container, scoria_str name, scoria_str value) {
  edits.add(PodEdit::Env, container, name, text(value));
}

void set_runtime_class(Edits& edits, scoria_str name) {
  edits.add(PodEdit::RuntimeClass, 0, name, "");
}

void set_annotation(Edits& edits, scoria_str key, scoria_str value) {
  edits.add(PodEdit::Annotation, 0, key, text(value));
}

scoria_pod view_of_new_pod(Value pod) {
  static constexpr scoria_amounts nothing{};
  const Value metadata = pod["metadata"];
  return {.struct_size = SCORIA_SIZE_THROUGH(scoria_pod, subgroup),
          .namespace_name = to_abi(metadata["namespace"].text()),
          .name = to_abi(metadata["name"].text()),
          .uid = to_abi(metadata["uid"].text()),
          .object = pod.raw(),
          .labels = metadata["labels"].raw(),
          .annotations = metadata["annotations"].raw(),
          .spec = pod["spec"].raw(),
          .request = &nothing,
          .charge = &nothing,
          .subgroup = no_subgroup};
}

bool has_limit(Value pod, std::string_view resource) {
  for (const std::string_view list : {"initContainers", "containers"}) {
    for (const Value container : pod["spec"][list]) {
      if (container["resources"]["limits"][resource]) return true;
    }
  }
  return false;
}

class ChipAdapter final : public ShapedAdapter<ChipHook, scoria_device> {
 public:
  ChipAdapter(Instance& instance, const scoria_device& table, void* chip)
      : ShapedAdapter(instance, table, chip, "device") {
    require(table.discover, "device", "discover");
    require(table.least_charge, "device", "least_charge");
    require(table.fit, "device", "fit");
    require(table.propose, "device", "propose");
    require(table.encode, "device", "encode");
    require(table.decode, "device", "decode");
    require(table.handover, "device", "handover");
  }

  Preparation prepare(const Pod& pod) override {
    Preparation preparation = ShapedAdapter::prepare(pod);
    if (preparation.is_volatile)
      return {instance().fault("device.prepare", "a device's answers cannot be volatile")};
    return preparation;
  }

  Discovery discover(const Node& node) override {
    using Cards = Sink<std::vector<CardSpec>>;
    Discovery found;
    Cards sink{instance(), found.cards};
    scoria_discover_args args{.struct_size = SCORIA_SIZE_THROUGH(scoria_discover_args, likeness),
                              .node = &node.view,
                              .sink = &sink,
                              .add_card = Cards::callback<add_card>};
    Status status = call("device.discover", table().discover, args);
    found.detail = instance().own("device.release_detail", args.detail, table().release_detail, self());
    if (status.kind != Status::Yes) return {.problem = std::move(status.message)};
    found.follows_pods = args.follows_pods != 0;
    found.has_no_lock = args.has_no_lock != 0;
    // A quarantined node's answer must not stand for its twins, nor theirs for it.
    const Quarantine* quarantine = instance().quarantine();
    found.likeness = quarantine != nullptr && quarantine->splits_batches() ? 0 : args.likeness;
    return found;
  }

  Status ask(const void* prepared, Ask& least) override {
    constexpr const char* hook = "device.least_charge";
    least = {};
    scoria_least_charge_args args{.struct_size = SCORIA_SIZE_THROUGH(scoria_least_charge_args, ignores_ids),
                                  .prepared = shape_of(prepared).data.get()};
    Status status =
        instance().call_about({.shape = &shape_of(prepared)}, hook, table().least_charge, self(), args);
    if (status.kind != Status::Yes) return status;
    if (std::min({args.memory, args.memory_percent, args.cores}) < 0) {
      return instance().fault(hook, "it asked for a negative amount");
    }
    least = {args.whole_cards != 0, Quantity(args.memory), args.memory_percent,
             Quantity(args.cores),  args.has_policy != 0,  args.ignores_ids != 0};
    return status;
  }

  Status fit(const void* prepared, std::span<const scoria_inventory* const> inventories,
             std::span<Reason> reasons, std::span<int32_t> scores, bool ranked) override {
    constexpr const char* hook = "device.fit";
    const PreparedShape& shape = shape_of(prepared);
    const auto ask = [&](const scoria_node* node, size_t first, uint32_t count) {
      return call_on(node, shape, shape.batch_passes, hook, table().fit,
                     {.struct_size = SCORIA_SIZE_THROUGH(scoria_fit_args, padding),
                      .count = count,
                      .prepared = shape.data.get(),
                      .inventories = &inventories[first],
                      .reasons = &reasons[first],
                      .scores = &scores[first],
                      .is_ranked = ranked ? 1U : 0U});
    };
    const auto node_at = [&](size_t i) { return inventories[i]->node; };
    const size_t count = inventories.size();
    return checked(hook, ask_about_nodes(hook, shape, count, reasons, node_at, ask), reasons.first(count),
                   scores.first(count));
  }

  Status propose(const Pod& pod, const void* prepared, const Inventory& inventory, uint32_t limit,
                 std::vector<Proposal>& proposals) override {
    return gather({pod.object.containers.size(), inventory, limit, proposals}, prepared, false);
  }

  Status propose_for_ranking(size_t containers, const void* prepared, const Inventory& inventory,
                             uint32_t limit, std::vector<Proposal>& proposals) override {
    return gather({containers, inventory, limit, proposals}, prepared, true);
  }

  Status encode(const Pod& pod, const void* prepared, const Inventory& inventory, const Proposal& grants,
                Bind& bind) override {
    encoding_.annotations.clear();
    encoding_.labels.clear();
    Sink<Encoding> sink{instance(), encoding_};
    scoria_encode_args args{.struct_size = SCORIA_SIZE_THROUGH(scoria_encode_args, stamp),
                            .pod = &pod.view,
                            .prepared = shape_of(prepared).data.get(),
                            .inventory = &inventory.view(),
                            .grants = grants.data(),
                            .grant_count = grants.size(),
                            .sink = &sink,
                            .annotate = Sink<Encoding>::callback<add_pair<&Encoding::annotations>>,
                            .label = Sink<Encoding>::callback<add_pair<&Encoding::labels>>,
                            .stamp = bind.stamp};
    Status status = call("device.encode", table().encode, args);
    if (status.kind != Status::Yes) return status;
    move_pairs(encoding_.annotations, bind.annotations);
    move_pairs(encoding_.labels, bind.labels);
    bind.needs_quiet_node |= args.needs_quiet_node != 0;
    return status;
  }

  Status decode(const Pod& pod, const Inventory& inventory, Proposal& grants, size_t* skipped) override {
    grants.clear();
    Record record{pod, inventory, grants};
    Sink<Record> sink{instance(), record};
    Status status = call("device.decode", table().decode,
                         {.struct_size = SCORIA_SIZE_THROUGH(scoria_decode_args, skip_card),
                          .pod = &pod.view,
                          .annotations = pod.device_record.root().raw(),
                          .inventory = &inventory.view(),
                          .sink = &sink,
                          .add_grant = Sink<Record>::callback<add_grant>,
                          .skip_card = Sink<Record>::callback<skip_card>});
    if (skipped != nullptr) *skipped = record.skipped;
    if (status.kind != Status::Yes) grants.clear();
    return status;
  }

  Status blame_proposal(std::string_view cause) override { return instance().fault("device.propose", cause); }

  bool handed_over(const Pod& pod) override {
    scoria_handover_args args{.struct_size = SCORIA_SIZE_THROUGH(scoria_handover_args, pod),
                              .pod = &pod.view};
    const Status::Kind kind = call("device.handover", table().handover, args, Refusal::Fault).kind;
    return kind == Status::Skip || (kind == Status::Yes && args.finished != 0);
  }

  Status mutate(Value pod, std::vector<PodEdit>& list) override {
    list.clear();
    if (table().mutate == nullptr) return {Status::Skip};
    if (Quarantine* quarantine = instance().quarantine(); quarantine != nullptr && quarantine->taken_out()) {
      // The webhook never reloads, and the backend has no objects to miss there.
      if (quarantine->pause_has_ended(time_since_boot())) quarantine->put_back();
      if (quarantine->taken_out())
        return asks_for_own_chips(pod) ? quarantine->absence() : Status{Status::Skip};
    }
    const scoria_pod view = view_of_new_pod(pod);
    Edits edits{pod["spec"]["initContainers"].size() + pod["spec"]["containers"].size(), list};
    Sink<Edits> sink{instance(), edits};
    Status status = call("device.mutate", table().mutate,
                         {.struct_size = SCORIA_SIZE_THROUGH(scoria_mutate_args, annotate),
                          .pod = &view,
                          .sink = &sink,
                          .set_resource = Sink<Edits>::callback<set_resource>,
                          .set_env = Sink<Edits>::callback<set_env>,
                          .set_runtime_class = Sink<Edits>::callback<set_runtime_class>,
                          .annotate = Sink<Edits>::callback<set_annotation>});
    if (status.kind != Status::Yes) list.clear();
    return status;
  }

 private:
  bool asks_for_own_chips(Value pod) const {
    const ResourceTable& resources = cluster().resources;
    for (Resource resource = 0; resource < resources.size(); ++resource) {
      const std::optional<ChipIndex> chip = resources.chip(resource);
      if (chip && cluster().chips[*chip].backend == name() && has_limit(pod, resources.name(resource)))
        return true;
    }
    return false;
  }

  Status gather(Offers offers, const void* prepared, bool for_ranking) {
    Sink<Offers> sink{instance(), offers};
    const PreparedShape& shape = shape_of(prepared);
    Status status =
        call_on(offers.inventory.view().node, shape, shape.card_passes, "device.propose", table().propose,
                {.struct_size = SCORIA_SIZE_THROUGH(scoria_propose_args, for_ranking),
                 .limit = offers.limit,
                 .prepared = shape.data.get(),
                 .inventory = &offers.inventory.view(),
                 .sink = &sink,
                 .add_proposal = Sink<Offers>::callback<add_proposal>,
                 .for_ranking = for_ranking ? 1U : 0U});
    offers.proposals.resize(status.kind == Status::Yes ? offers.count : 0);
    return status;
  }

  Encoding encoding_;
};

}  // namespace

void add_chips(Instance& instance, Hooks& hooks) {
  const auto table = instance.table<scoria_device>(SCORIA_DEVICE);
  if (!table) return;
  for (const scoria_chip* theirs : items_of(table->chips, table->chip_count, "chips")) {
    const auto chip = copy_table<scoria_chip>(theirs);
    hooks.chips.push_back(std::make_unique<ChipAdapter>(instance, *table, chip.self));
    register_chip(instance.name(), chip, instance.cluster());
  }
}

}  // namespace scoria::host
