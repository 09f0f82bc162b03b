// The observe hook, which the engine sees as four: objects, placements, arrivals and departures.
#include "loader/adapters.hpp"

namespace scoria::host {
namespace {

class ObjectAdapter final : public Adapter<ObjectHook> {
 public:
  ObjectAdapter(Instance& instance, const scoria_observe& table, std::vector<ApiKind> kinds)
      : Adapter(instance), table_(table), kinds_(std::move(kinds)) {}

  Answer observe(const ObservedObject& object) override {
    const auto kind = std::ranges::find_if(kinds_, [&object](const ApiKind& wanted) {
      return wanted.kind == object.kind && wanted.api_version == object.api_version;
    });
    if (kind == kinds_.end()) return {Answer::Skip};
    return call("observe.object", table_.object,
                {.struct_size = SCORIA_SIZE_THROUGH(scoria_object_args, object),
                 .kind = static_cast<uint32_t>(kind - kinds_.begin()),
                 .namespace_name = to_abi(object.namespace_name),
                 .name = to_abi(object.name),
                 .object = object.document.root().raw()});
  }

 private:
  scoria_observe table_;
  std::vector<ApiKind> kinds_;
};

class PlacementAdapter final : public Adapter<PlacementHook> {
 public:
  PlacementAdapter(Instance& instance, const scoria_observe& table) : Adapter(instance), table_(table) {}

  void observe(PlacementEvent event, const Pod& pod, bool trial) override {
    call("observe.placement", table_.placement,
         {.struct_size = SCORIA_SIZE_THROUGH(scoria_placement_args, trial),
          .event = static_cast<uint32_t>(event),
          .pod = &pod.view,
          .node = &pod.holding.node->view,
          .trial = trial ? 1U : 0U},
         Refusal::Fault);
  }

 private:
  scoria_observe table_;
};

class ArrivalAdapter final : public Adapter<ArrivalHook> {
 public:
  ArrivalAdapter(Instance& instance, const scoria_observe& table) : Adapter(instance), table_(table) {}

  void observe(const Pod& pod, uint64_t shape, std::span<const scoria_chip_ask> asks,
               const NodeFinder& find_nodes) override {
    Search search{find_nodes, cluster().nodes.slots()};
    Sink<Search> sink{instance(), search};
    call("observe.arrival", table_.arrival,
         {.struct_size = SCORIA_SIZE_THROUGH(scoria_arrival_args, find_nodes),
          .ask_count = static_cast<uint32_t>(asks.size()),
          .pod = &pod.view,
          .asks = asks.data(),
          .shape = shape,
          .sink = &sink,
          .find_nodes = Sink<Search>::callback<run_search>},
         Refusal::Fault);
  }

 private:
  struct Search {
    const NodeFinder& find_nodes;
    size_t nodes;
  };

  static void run_search(Search& search, uint8_t* suitable) { search.find_nodes({suitable, search.nodes}); }

  scoria_observe table_;
};

class DepartureAdapter final : public Adapter<DepartureHook> {
 public:
  DepartureAdapter(Instance& instance, const scoria_observe& table) : Adapter(instance), table_(table) {}

  void observe(const Pod& pod) override {
    call("observe.departure", table_.departure,
         {.struct_size = SCORIA_SIZE_THROUGH(scoria_departure_args, pod), .pod = &pod.view}, Refusal::Fault);
  }

 private:
  scoria_observe table_;
};

}  // namespace

std::vector<ApiKind> observed_kinds(Instance& instance) {
  const scoria_observe table = instance.table<scoria_observe>(SCORIA_OBSERVE).value_or(scoria_observe{});
  std::vector<ApiKind> kinds;
  for (const scoria_api_kind& raw : items_of(table.kinds, table.kind_count, "kinds")) {
    if (raw.api_version.size == 0 || raw.kind.size == 0 || raw.plural.size == 0) {
      throw LoadError("it asks for a kind without an API version, a name or a plural");
    }
    kinds.push_back({concat(raw.api_version), concat(raw.kind), concat(raw.plural)});
  }
  return kinds;
}

void add_observers(Instance& instance, Hooks& hooks) {
  const auto table = instance.table<scoria_observe>(SCORIA_OBSERVE);
  if (!table) return;
  if (std::vector<ApiKind> kinds = observed_kinds(instance); !kinds.empty()) {
    require(table->object, "observe", "object");
    for (const ApiKind& kind : kinds) {
      if (std::ranges::find(hooks.kinds, kind) == hooks.kinds.end()) hooks.kinds.push_back(kind);
    }
    hooks.objects.push_back(std::make_unique<ObjectAdapter>(instance, *table, std::move(kinds)));
  }
  if (table->placement != nullptr)
    hooks.placements.push_back(std::make_unique<PlacementAdapter>(instance, *table));
  if (table->arrival != nullptr) hooks.arrivals.push_back(std::make_unique<ArrivalAdapter>(instance, *table));
  if (table->departure != nullptr)
    hooks.departures.push_back(std::make_unique<DepartureAdapter>(instance, *table));
}

}  // namespace scoria::host
