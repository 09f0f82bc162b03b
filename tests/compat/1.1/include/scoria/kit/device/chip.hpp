// One chip model. As it stands it speaks HAMi's common protocol; a vendor overrides what differs.
#pragma once

#include "scoria/kit/device/container.hpp"
#include "scoria/kit/device/device_list.hpp"
#include "scoria/kit/device/mutation.hpp"
#include "scoria/kit/device/offer.hpp"
#include "scoria/kit/device/register.hpp"

namespace scoria::device {

/// The pod annotations that hold the device list.
struct ListKeys {
  std::string allocated;    ///< The durable record.
  std::string to_allocate;  ///< The node plugin's copy, which it empties. Empty if it takes none.
  /// The node plugin may empty `allocated` in place of its copy. The fuller list is then the record.
  bool either_is_emptied = false;
  /// The node plugin would also take the copy of a pod that has ended, so the host empties such copies.
  bool read_in_any_phase = false;
};

inline ListKeys record_only(std::string_view stem) {
  return {concat("hami.io/", stem, "-devices-allocated")};
}

inline ListKeys both_lists(std::string_view stem) {
  return {record_only(stem).allocated, concat("hami.io/", stem, "-devices-to-allocate")};
}

struct Binding {
  uint32_t protocol = SCORIA_HANDOVER_OWNER_LOCK;
  std::string lock = "hami.io/mutex.lock";
};

inline Binding without_lock() {
  return {SCORIA_HANDOVER_FREE, ""};
}

/// The pods that a node plugin can serve. Any other waits, with a reason.
struct PodShapes {
  bool init_containers = true;     ///< Init containers and sidecars may have cards.
  bool several_containers = true;  ///< More than one container may have cards.
  bool several_cards = true;       ///< A container may have more than one card.
  bool different_cards = true;     ///< A later container may have a card that no earlier one has.
};

/// A chip's names and defaults. Those that a vendor lacks stay empty.
struct Model {
  std::string word;  ///< Its name, also in device lists.
  std::string count_resource;
  std::string memory_resource;
  std::string cores_resource;
  std::string percent_resource;               ///< Memory, in per cent of a card.
  std::vector<std::string> option_resources;  ///< They mean something to the node alone.
  int32_t memory_unit = 1;                    ///< MiB in one of the memory resource.
  int32_t default_cores = 0;
  int32_t all_cores = whole_percent;  ///< What a container asks for to get a whole card's.
  std::string register_key;           ///< The node annotation. Empty if cards come from the node's capacity.
  ListKeys lists;
  SelectorKeys selectors;
  std::vector<std::string> settings;  ///< Every other pod annotation that reading a request depends on.
  Binding binding;
  PodShapes serves;
  /// The node plugin may advertise the cores resource and not the count.
  bool count_may_be_unlisted = false;
  /// On a card that registers more than `all_cores`, a container that asks for that many may have company.
  bool oversubscribes_cores = false;
};

/// A placement on its way into annotations.
class Writer : public Trial {
 public:
  Writer(const Trial& trial, scoria_encode_args& args, int64_t now) : Trial(trial), args_(args), now_(now) {}

  const Pod& pod() const { return *args_.pod; }
  std::string_view node() const { return text(args_.inventory->node->name); }
  std::string seconds() const { return std::to_string(now_ / 1000); }
  /// It rises from each placement to the next, even within one tick of the cluster's clock.
  std::string nanoseconds() const {
    const bool has_stamp = args_.struct_size >= SCORIA_SIZE_THROUGH(scoria_encode_args, stamp);
    return std::to_string(std::max((Quantity(now_) * 1'000'000).units(), has_stamp ? args_.stamp : 0));
  }

  /// The indexes of the cards of the last container that has any, as a comma list.
  std::string last_indexes() const {
    std::string list;
    for (const Grant& grant : grants) {
      if (grant.container == grants.back().container) add_item(list, std::to_string(card_of(grant).index));
    }
    return list;
  }

  void annotate(std::string_view key, std::string_view value) const {
    args_.annotate(args_.sink, to_abi(key), to_abi(value));
  }
  void label(std::string_view key, std::string_view value) const {
    args_.label(args_.sink, to_abi(key), to_abi(value));
  }
  /// See scoria_encode_args.needs_quiet_node.
  void await_quiet_node() const { args_.needs_quiet_node = 1; }

 private:
  scoria_encode_args& args_;
  int64_t now_;
};

/// A bound pod on its way back from annotations.
struct Record {
  const Pod& pod;
  Value annotations;
  const Board& board;
};

/// How a pod fares on a board that has its own rules.
struct Placement {
  Reason refusal = 0;
  double score = 0;                           ///< From 0 to 1.
  std::vector<std::vector<Grant>> proposals;  ///< Best first, and at least one unless the node is refused.
};

class Chip : public Interface {
 public:
  Chip(Host host, Model model) : host_(host), model_(std::move(model)) {}

  Host host() const { return host_; }
  const Model& model() const { return model_; }

  // Nodes.

  /// The cards that the node's plugin reports in another object; see "scoria/kit/device/node_reports.hpp".
  /// Null leaves the node to discover().
  virtual std::unique_ptr<Board> reported(const Node& /*node*/) const { return nullptr; }

  /// `annotation` is the register annotation, if the model names one. Null stands for a plain device plugin.
  virtual std::unique_ptr<Board> discover(const Node& /*node*/, std::string_view annotation) const {
    auto board = std::make_unique<Board>();
    read_register(host_, annotation, *board);
    return board;
  }

  /// Whether placing on this board reads nothing but its Card records, and not their ids. Idle nodes that are
  /// alike then share one answer.
  virtual bool is_told_by_its_cards(const Board& /*board*/) const { return false; }

  /// What a queue is charged for all the card's cores.
  virtual int32_t cores_worth(const Card& card) const { return card.cores; }

  // Requests.

  /// Writes whatever else of the pod its request depends on, beyond resources and the model's annotations.
  virtual void sign(const Pod& /*pod*/, Signature /*signature*/) const {}
  virtual std::unique_ptr<Request> new_request(const Pod& /*pod*/) const {
    return std::make_unique<Request>();
  }

  /// Whether the container wants any of this chip.
  bool concerns(const Container& container) const {
    return container.wants(model_.count_resource) || !size_resource_in(container).empty();
  }

  /// The one place for a vendor's defaults, rounding and checks. Admission denies what this refuses.
  virtual Demand read(const Pod& /*pod*/, const Container& container) const {
    const std::optional<int32_t> cores = container.amount(model_.cores_resource);
    Demand demand{.count = count_in(container),
                  .memory = container.memory(model_.memory_resource, model_.memory_unit),
                  .percent = container.amount(model_.percent_resource, 0, whole_percent).value_or(0),
                  .cores = std::min(cores.value_or(model_.default_cores), model_.all_cores)};
    if (demand.memory == 0 && demand.percent == 0) demand.percent = whole_percent;
    demand.whole =
        demand.memory == 0 && demand.percent == whole_percent && (!cores || demand.cores == model_.all_cores);
    return demand;
  }

  /// Called once every container is read, if any wants a card.
  virtual void complete(const Pod& /*pod*/, Request& /*request*/) const {}

  // Admission.

  /// Limits that the node insists on, and that the webhook sets for a container which the chip concerns.
  /// `read` must refuse a container that lacks them.
  virtual Limits needed_limits(const Container& /*container*/) const { return {}; }

  /// Those of them that the container lacks.
  Limits missing_limits(const Container& container) const {
    Limits limits = needed_limits(container);
    std::erase_if(limits,
                  [&](const Limit& limit) { return container.large_amount(limit.resource) == limit.amount; });
    return limits;
  }

  /// The webhook's other changes, once the needed limits are there. Take amounts from the request, which has
  /// no demands if the pod wants no card.
  virtual void mutate(const Mutation& /*mutation*/, const Request& /*request*/) const {}

  // Placing.

  /// The offer arrives with the demand's amounts. Change them, or refuse the card. The kit has checked health
  /// and selectors, and checks for room afterwards. This runs for most cards of the cluster: keep it lean.
  virtual Verdict adjust(const Trial& /*trial*/, const Demand& /*demand*/, const Usage& /*card*/,
                         Offer& /*offer*/) const {
    return Verdict::Fits;
  }

  /// The vendor's own words for a verdict, which read well after a count of nodes, such as "with too old a
  /// firmware". It must always be the same for one verdict. An empty text leaves the kit's.
  virtual std::string wording(Verdict /*verdict*/) const { return {}; }

  /// The offers arrive in policy order, and the first `demand.count` are taken. Reorder them, or return false
  /// if no set of them is connected as it must be. Any single card is.
  virtual bool choose(const Trial& /*trial*/, const Demand& /*demand*/, std::span<Offer> /*offers*/) const {
    return true;
  }

  /// From 0 to 1: how good the pod's grants are. `trial.cards` is the node without the pod.
  virtual double rate(const Trial& /*trial*/) const { return 0; }

  /// Takes the place of those three, and of the kit's checks, on a board that has its own rules.
  virtual Placement place(const Trial& /*trial*/) const {
    throw std::logic_error("a board has its own rules, but its chip does not override place()");
  }

  // Annotations.

  virtual void encode(const Writer& writer) const {
    std::string list;
    for (uint32_t container = 0, count = container_count(writer.pod()); container < count; ++container) {
      append_slot(list, writer, container);
      list += ';';
    }
    write_lists(writer, list);
    write_progress(writer,
                   {"hami.io/vgpu-node", "hami.io/vgpu-time", "hami.io/bind-time", "hami.io/bind-phase"});
    // HAMi's monitor selects on this label. A longer name is not a valid value.
    constexpr size_t longest_label = 63;
    if (writer.node().size() <= longest_label) writer.label("hami.io/vgpu-node", writer.node());
  }

  virtual void append(std::string& list, const Writer& writer, const Grant& grant) const {
    append_entry(list, writer.card_of(grant).id, model_.word, grant.memory, grant.cores);
  }

  /// Every entry of the pod's record, with its container and amounts. The kit then finds their cards by id.
  virtual std::vector<Entry> decode(const Record& record) const {
    std::string_view list = record.annotations[model_.lists.allocated].text();
    if (model_.lists.either_is_emptied) {
      const std::string_view copy = record.annotations[model_.lists.to_allocate].text();
      if (std::count(copy.begin(), copy.end(), ',') > std::count(list.begin(), list.end(), ',')) list = copy;
    }
    std::vector<Entry> entries = read_list(list, BadEntries::Refuse);
    const auto slots = static_cast<uint32_t>(std::count(list.begin(), list.end(), ';'));
    find_containers(record.pod, entries, 0, slots);
    return entries;
  }

  /// Adds what the list does not say, such as partitions and tags, to the entries whose cards exist.
  virtual void restore(const Record& /*record*/, std::span<Entry> /*entries*/) const {}

  /// Whether the node plugin has said that it is done with the pod.
  virtual bool served(Value annotations) const {
    return annotations["hami.io/bind-phase"].text() == "failed" || list_is_used_up(annotations);
  }

  /// Whether the next pod may follow this one to its node.
  virtual bool handed_over(const Pod& pod) const {
    // The kubelet reports on containers only after it has allocated all their devices.
    const Value status = Value(pod.object)["status"];
    const bool admitted = !status["containerStatuses"].empty() || status["phase"].text() == "Running";
    return admitted || served(pod.annotations);
  }

 protected:
  int32_t count_in(const Container& container) const {
    const int32_t count = container.amount(model_.count_resource).value_or(0);
    if (count > 0) return count;
    // The kubelet calls the node plugin only for the count resource, and a scheduler cannot add it.
    container.reject(size_resource_in(container),
                     concat("needs a limit for ", model_.count_resource, " too"));
  }

  /// For vendors that register nothing, but advertise the sums of their cards' memory and cores.
  std::unique_ptr<Board> cards_from_sums(const Node& node, std::string_view infix) const {
    constexpr int32_t slots = 100;
    const int64_t cores = capacity_of(host_, node, model_.cores_resource);
    if (cores == 0) refuse("the node has no capacity for ", model_.cores_resource);
    const Quantity memory = Quantity(capacity_of(host_, node, model_.memory_resource)) * model_.memory_unit;
    const Quantity each((memory * model_.all_cores).units() / cores);
    return numbered_cards(
        concat(node.name, infix), (cores + model_.all_cores - 1) / model_.all_cores,
        {.slots = slots, .memory = checked_amount(model_.memory_resource, each), .cores = model_.all_cores});
  }

  /// For vendors that register nothing, and hand out whole cards of a nominal size.
  std::unique_ptr<Board> cards_from_count(const Node& node, std::string_view infix, int32_t memory) const {
    return numbered_cards(concat(node.name, infix), capacity_of(host_, node, model_.count_resource),
                          {.memory = memory, .cores = whole_percent});
  }

  void append_slot(std::string& list, const Writer& writer, uint32_t container) const {
    for (const Grant& grant : writer.grants) {
      if (grant.container == container) append(list, writer, grant);
    }
  }

  void write_lists(const Writer& writer, std::string_view list) const {
    writer.annotate(model_.lists.allocated, list);
    if (!model_.lists.to_allocate.empty()) writer.annotate(model_.lists.to_allocate, list);
  }

  struct ProgressKeys {
    std::string_view node, placed, bound, phase;
  };

  static void write_progress(const Writer& writer, const ProgressKeys& keys) {
    const std::string now = writer.seconds();
    writer.annotate(keys.node, writer.node());
    writer.annotate(keys.placed, now);
    writer.annotate(keys.bound, now);
    writer.annotate(keys.phase, "allocating");
  }

  /// A version of the pod from before its Binding has no list at all.
  bool list_is_used_up(Value annotations) const {
    const auto used_up = [annotations](const std::string& key) {
      return annotations[key] && !lists_a_device(annotations[key].text());
    };
    return used_up(model_.lists.to_allocate) ||
           (model_.lists.either_is_emptied && used_up(model_.lists.allocated));
  }

  /// For a list of `slots` slots, of which the first stands for container `first` if none is left out.
  void find_containers(const Pod& pod, std::span<Entry> entries, uint32_t first, uint32_t slots) const {
    const uint32_t count = container_count(pod);
    const uint32_t last = std::max(count, 1U) - 1;
    if (first + slots >= count) {
      for (Entry& entry : entries) entry.grant.container = std::min(first + entry.slot, last);
      return;
    }
    std::vector<uint32_t> askers;
    for (uint32_t i = first; i < count; ++i) {
      if (concerns(container_at(host_, pod, i))) askers.push_back(i);
    }
    match_in_order(entries, askers, last);
  }

 private:
  std::string_view size_resource_in(const Container& container) const {
    for (const std::string* name :
         {&model_.memory_resource, &model_.percent_resource, &model_.cores_resource}) {
      if (container.wants(*name)) return *name;
    }
    return {};
  }

  Host host_;
  Model model_;
};

}  // namespace scoria::device
