// Adapts the observe hook, which the engine sees as four: objects, placements, arrivals and departures.
#include "base/text.hpp"
#include "core/loader/adapters/adapters.hpp"

namespace scoria::host {
namespace {

class ObjectAdapter final : public Adapter<ObjectHook, scoria_observe> {
 public:
  ObjectAdapter(Instance& instance, const scoria_observe& table, std::vector<ApiKind> kinds)
      : Adapter(instance, table), kinds_(std::move(kinds)) {}

  Status observe(const ObservedObject& object) override {
    Status status{Status::Skip};
    Value rest = object.document.root();
    for (uint32_t index = 0; index < kinds_.size(); ++index) {
      const ApiKind& kind = kinds_[index];
      if (kind.kind != object.kind || kind.api_version != object.api_version) continue;
      if (!kind.selection.is_limited()) return show(index, object, rest);
      // The first entry that selects the object gets it, and one that had it before loses it.
      const bool selected = rest && kind.selection.matches(object.namespace_name, rest);
      const std::string key = concat(index, ' ', object.namespace_name, '/', object.name);
      if (selected) {
        shown_.insert(key);
        status = show(index, object, std::exchange(rest, {}));
      } else if (shown_.erase(key) != 0) {
        show(index, object, {});
      }
    }
    return status;
  }

  void observe_access(const KindAccess& access) override {
    for (uint32_t index = 0; index < kinds_.size() && table().access != nullptr; ++index) {
      if (kinds_[index].kind != access.kind || kinds_[index].api_version != access.api_version) continue;
      call("observe.access", table().access,
           {.struct_size = SCORIA_SIZE_THROUGH(scoria_access_args, forbidden),
            .kind = index,
            .forbidden = access.forbidden ? 1U : 0U},
           Refusal::Fault);
    }
  }

 private:
  Status show(uint32_t kind, const ObservedObject& object, Value content) {
    return call("observe.object", table().object,
                {.struct_size = SCORIA_SIZE_THROUGH(scoria_object_args, object),
                 .kind = kind,
                 .namespace_name = to_abi(object.namespace_name),
                 .name = to_abi(object.name),
                 .object = content.raw()});
  }

  std::vector<ApiKind> kinds_;
  std::unordered_set<std::string> shown_;  ///< The plugin has these objects of limited selections.
};

class PlacementAdapter final : public Adapter<PlacementHook, scoria_observe> {
 public:
  using Adapter::Adapter;

  void observe(PlacementEvent event, const Pod& pod, bool trial) override {
    call("observe.placement", table().placement,
         {.struct_size = SCORIA_SIZE_THROUGH(scoria_placement_args, eviction),
          .event = static_cast<uint32_t>(event),
          .pod = &pod.view,
          .node = &pod.allocation.node->view,
          .trial = trial ? 1U : 0U,
          .committed = trial && takes_room(pod.indexed_as) && pod.indexed_as != PodState::Held ? 1U : 0U,
          .eviction = event == PlacementEvent::Evicted ? static_cast<uint32_t>(pod.evicted_for) : 0U},
         Refusal::Fault);
  }
};

class ArrivalAdapter final : public Adapter<ArrivalHook, scoria_observe> {
 public:
  using Adapter::Adapter;

  void observe(const Pod& pod, uint64_t shape, std::span<const scoria_chip_ask> asks,
               const NodeFinder& find_nodes) override {
    Search search{find_nodes, cluster().nodes.slots()};
    Sink<Search> sink{instance(), search};
    call("observe.arrival", table().arrival,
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
};

class DepartureAdapter final : public Adapter<DepartureHook, scoria_observe> {
 public:
  using Adapter::Adapter;

  void observe(const Pod& pod) override {
    call("observe.departure", table().departure,
         {.struct_size = SCORIA_SIZE_THROUGH(scoria_departure_args, pod), .pod = &pod.view}, Refusal::Fault);
  }
};

/// Namespaces and labels go into the path and the query of a watch, so they must need no escaping.
Selection read_selection(const scoria_selection& raw, std::string_view plural) {
  const std::string lead = concat("its selection of ", plural);
  Selection selection{.namespace_name = concat(raw.namespace_name)};
  if (!is_alnum_or(selection.namespace_name, "-"))
    throw LoadError(concat(lead, " has the namespace \"", raw.namespace_name, "\", which is not a name"));
  for (const std::string_view label : split(text(raw.labels), ',')) {
    if (raw.labels.size == 0) break;
    const std::vector<std::string_view> sides = split(label, '=');
    if (sides.size() != 2 || sides[0].empty() || !is_alnum_or(sides[0], "-_./") ||
        !is_alnum_or(sides[1], "-_.") || !selection.labels.emplace(sides[0], sides[1]).second) {
      throw LoadError(
          concat(lead, " has the labels \"", raw.labels, "\", which are not key=value,key=value"));
    }
  }
  for (const scoria_str field : items_of(raw.fields, raw.field_count, "fields")) {
    if (std::ranges::any_of(split(text(field), '/'), &std::string_view::empty))
      throw LoadError(concat(lead, " has the field \"", field, "\", which is not a path such as data/cards"));
    selection.fields.emplace_back(text(field));
  }
  return selection;
}

std::vector<std::string> read_versions(std::string_view versions, const ApiKind& kind) {
  std::vector<std::string> api_versions;
  if (versions.empty()) return api_versions;
  const std::string group = kind.api_version.substr(0, kind.api_version.find('/') + 1);
  const std::string lead =
      concat("its selection of ", kind.plural, " has the versions \"", versions, "\", which ");
  for (const std::string_view version : split(versions, ',')) {
    if (version.empty() || !is_alnum_or(version, ""))
      throw LoadError(lead + "are not a list such as v1,v1beta2");
    api_versions.push_back(concat(group, version));
  }
  if (std::ranges::count(api_versions, kind.api_version) == 0)
    throw LoadError(concat(lead, "lack its own, ", kind.api_version));
  return api_versions;
}

void add_sources(const scoria_observe& table, std::span<const ApiKind> kinds, Hooks& hooks) {
  constexpr scoria_api_kind polled = SCORIA_POLLED_KIND;
  for (const scoria_source* theirs : items_of(table.sources, table.source_count, "sources")) {
    const auto raw = copy_table<scoria_source>(theirs);
    PolledUrl source{concat(raw.name), concat(raw.url), Millis{raw.interval_seconds} * 1000,
                     concat(raw.token_file), concat(raw.ca_file)};
    const std::string lead = concat("its source \"", source.name, "\" ");
    if (!is_object_name(source.name)) throw LoadError(lead + "is not named as an object may be");
    if (std::ranges::count(hooks.sources, source.name, &PolledUrl::name) > 0)
      throw LoadError(lead + "has the name of another");
    if (!source.url.starts_with("http://") && !source.url.starts_with("https://"))
      throw LoadError(lead + "has a URL that does not start with http:// or https://");
    if (split(source.url, '/')[2].find('@') != std::string_view::npos)
      throw LoadError(lead + "has a URL with a user name; credentials go in a token file");
    if (source.interval == 0) throw LoadError(lead + "has no interval");
    if (std::ranges::count(kinds, text(polled.kind), &ApiKind::kind) == 0)
      throw LoadError(lead + "cannot reach it, since its kinds lack SCORIA_POLLED_KIND");
    hooks.sources.push_back(std::move(source));
  }
}

}  // namespace

std::vector<ApiKind> observed_kinds(Instance& instance) {
  const scoria_observe table = instance.table<scoria_observe>(SCORIA_OBSERVE).value_or(scoria_observe{});
  std::vector<ApiKind> kinds;
  for (const scoria_api_kind& raw : items_of(table.kinds, table.kind_count, "kinds")) {
    if (raw.api_version.size == 0 || raw.kind.size == 0 || raw.plural.size == 0) {
      throw LoadError("it asks for a kind without an API version, a name or a plural");
    }
    const scoria_selection* theirs = table.selections != nullptr ? table.selections[kinds.size()] : nullptr;
    const auto selection = copy_table<scoria_selection>(theirs);
    kinds.push_back({concat(raw.api_version), concat(raw.kind), concat(raw.plural),
                     read_selection(selection, text(raw.plural))});
    kinds.back().selection.api_versions = read_versions(text(selection.versions), kinds.back());
  }
  return kinds;
}

void add_observers(Instance& instance, Hooks& hooks) {
  const auto table = instance.table<scoria_observe>(SCORIA_OBSERVE);
  if (!table) return;
  std::vector<ApiKind> kinds = observed_kinds(instance);
  add_sources(*table, kinds, hooks);
  if (!kinds.empty()) {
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
