// Adapts the supply hook.
#include "core/loader/adapters/adapters.hpp"

namespace scoria::host {
namespace {

struct SupplySink {
  const ResourceTable& resources;
  Supply supply;
};

void add_amounts(SupplySink& sink, scoria_resource resource, int64_t allocatable, int64_t total) {
  if (resource >= sink.resources.size() || sink.resources.may_be_unlisted(resource))
    throw std::out_of_range(concat("it named resource ", resource, ", which is unknown or part of a card"));
  if (allocatable < 0 || total < 0) throw std::out_of_range("it gave a negative amount");
  sink.supply.allocatable.add(resource, Quantity(allocatable));
  sink.supply.total.add(resource, Quantity(total));
}

void name_model(SupplySink& sink, scoria_resource resource, const scoria_supplied_model* theirs) {
  add_amounts(sink, resource, 0, 0);
  const auto model = theirs != nullptr ? copy_table<scoria_supplied_model>(theirs) : scoria_supplied_model();
  if (model.name.size == 0) throw std::out_of_range("it named an empty model");
  sink.supply.models.emplace_back(resource, Supply::Model{concat(model.name), model.cards, model.unusable});
}

void add_amount(SupplySink& sink, scoria_resource resource, int64_t amount) {
  add_amounts(sink, resource, amount, 0);
}

class SupplyAdapter final : public Adapter<SupplyHook, scoria_supply> {
 public:
  SupplyAdapter(Instance& instance, const scoria_supply& table) : Adapter(instance, table) {
    require(table.provide, "supply", "provide");
    require(table.consume, "supply", "consume");
  }

  Supply provide(const Node* node) override {
    SupplySink target{cluster().resources};
    Sink<SupplySink> sink{instance(), target};
    const Status status = call("supply.provide", table().provide,
                               {.struct_size = SCORIA_SIZE_THROUGH(scoria_provide_args, name_model),
                                .node = node != nullptr ? &node->view : nullptr,
                                .sink = &sink,
                                .add = Sink<SupplySink>::callback<add_amounts>,
                                .name_model = Sink<SupplySink>::callback<name_model>});
    return status.kind == Status::Yes ? std::move(target.supply) : Supply();
  }

  std::optional<Resources> consume(const Pod& pod, const Node* node) override {
    SupplySink target{cluster().resources};
    Sink<SupplySink> sink{instance(), target};
    const Status status = call("supply.consume", table().consume,
                               {.struct_size = SCORIA_SIZE_THROUGH(scoria_consume_args, add),
                                .pod = &pod.view,
                                .node = node != nullptr ? &node->view : nullptr,
                                .sink = &sink,
                                .add = Sink<SupplySink>::callback<add_amount>});
    if (status.kind != Status::Yes) return std::nullopt;
    return std::move(target.supply.allocatable);
  }
};

}  // namespace

void add_supply_hooks(Instance& instance, Hooks& hooks) {
  if (const auto table = instance.table<scoria_supply>(SCORIA_SUPPLY))
    hooks.suppliers.push_back(std::make_unique<SupplyAdapter>(instance, *table));
}

}  // namespace scoria::host
