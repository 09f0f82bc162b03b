#include "k8s/objects/resource_lists.hpp"

#include "base/json/fields.hpp"
#include "core/model/tally.hpp"

namespace scoria::host {
namespace {

constexpr Wide thousand = 1000;

Quantity read_quantity(Value value, Unit unit) {
  if (!value) return {};
  const auto quantity = parse_quantity(unit, trim(value.text()));
  if (!quantity) refuse(value, "a quantity");
  if (*quantity < Quantity()) refuse(value, "zero or more");
  return *quantity;
}

bool is_extended(std::string_view name) {
  return name.find('/') != std::string_view::npos && name.find("kubernetes.io/") == std::string_view::npos;
}

bool may_be_pod_level(std::string_view name) {
  return name == "cpu" || name == "memory" || name.starts_with("hugepages-");
}

/// Amounts in thousandths, because Kubernetes rounds only a pod's total to whole units.
using FineAmounts = std::map<std::string_view, Wide>;

void add_amounts(FineAmounts& sum, FineAmounts part) {
  sum.merge(part);  // This leaves in `part` the names that both have.
  for (const auto& [name, thousandths] : part) sum[name] += thousandths;
}

void raise_amounts(FineAmounts& amounts, const FineAmounts& least) {
  for (const auto& [name, thousandths] : least) {
    Wide& own = amounts[name];
    own = std::max(own, thousandths);
  }
}

std::vector<UnnumberedAmount> rounded_up(const FineAmounts& amounts) {
  std::vector<UnnumberedAmount> result;
  result.reserve(amounts.size());
  for (const auto& [name, thousandths] : amounts) {
    if (thousandths == 0) continue;
    const Wide units =
        unit_of(name) == Unit::Millicores ? thousandths : (thousandths + thousand - 1) / thousand;
    result.push_back(
        {name, Quantity(static_cast<int64_t>(std::min<Wide>(units, Quantity::unlimited().units())))});
  }
  return result;
}

Wide read_thousandths(Value value) {
  const Quantity fine = read_quantity(value, Unit::Millicores);
  const Wide thousandths =
      fine < Quantity::unlimited() ? fine.units() : read_quantity(value, Unit::Count).units() * thousand;
  if (thousandths % thousand != 0 && is_extended(value.key())) refuse(value, "a whole number");
  return thousandths;
}

FineAmounts read_fine_list(Value list, FineAmounts amounts = {}) {
  for (const Value entry : as_object(list)) amounts[entry.key()] = read_thousandths(entry);
  return amounts;
}

FineAmounts as_specified(Value container) {
  const Value resources = as_object(container["resources"]);
  return read_fine_list(resources["requests"], read_fine_list(resources["limits"]));
}

bool resize_is_infeasible(Value status) {
  return std::ranges::any_of(as_object_list(status["conditions"]), [](Value condition) {
    return condition["type"].text() == "PodResizePending" && condition["reason"].text() == "Infeasible";
  });
}

/// The status is a container's, or the pod's own.
FineAmounts as_held(Value status) {
  FineAmounts amounts = read_fine_list(as_object(status["resources"])["requests"]);
  raise_amounts(amounts, read_fine_list(status["allocatedResources"]));
  return amounts;
}

/// Kubernetes 1.37 adds up before it takes the largest amount, which can come to less. The kubelets of
/// earlier releases would refuse a pod that counted on that.
FineAmounts as_resized(Value container, Value status, bool infeasible) {
  FineAmounts amounts = as_specified(container);
  if (!status) return amounts;
  if (infeasible && (status["resources"] || status["allocatedResources"])) amounts.clear();
  raise_amounts(amounts, as_held(status));
  return amounts;
}

FineAmounts request_of_containers(Value spec, Value status) {
  const bool infeasible = resize_is_infeasible(status);
  FineAmounts lasting;
  FineAmounts peak;
  const ContainerStatuses init_statuses(status["initContainerStatuses"]);
  for (const Value container : as_object_list(spec["initContainers"])) {
    if (is_sidecar(container)) {
      add_amounts(lasting, as_resized(container, init_statuses.of(container), infeasible));
      continue;
    }
    // A resource that only the sidecars name has its peak at the end, so it need not be looked at here.
    FineAmounts meanwhile = as_resized(container, init_statuses.of(container), infeasible);
    for (auto& [name, thousandths] : meanwhile) {
      if (const Wide* beside = find_in(lasting, name)) thousandths += *beside;
    }
    raise_amounts(peak, meanwhile);
  }
  const ContainerStatuses statuses(status["containerStatuses"]);
  for (const Value container : as_object_list(spec["containers"]))
    add_amounts(lasting, as_resized(container, statuses.of(container), infeasible));
  raise_amounts(lasting, peak);
  if (status["allocatedResources"] && status["resources"]["requests"])
    raise_amounts(lasting, as_held(status));
  return lasting;
}

void apply_pod_level(Value resources, Value status, FineAmounts& total) {
  // A limit stands in for a missing request, unless the containers have one. Huge pages cannot be
  // overcommitted, so their limit always does.
  for (const auto& [name, thousandths] : read_fine_list(resources["limits"])) {
    if (may_be_pod_level(name) && (!total.contains(name) || name.starts_with("hugepages-")))
      total[name] = thousandths;
  }
  FineAmounts requests = read_fine_list(resources["requests"]);
  if (!requests.empty() && status["resources"]) {
    if (resize_is_infeasible(status)) requests.clear();
    raise_amounts(requests, as_held(status));
  }
  for (const auto& [name, thousandths] : requests) {
    if (may_be_pod_level(name)) total[name] = thousandths;
  }
}

}  // namespace

Resources read_resource_list(Value list, ResourceTable& table) {
  Resources resources;
  for (const Value entry : as_object(list)) {
    const Resource resource = table.number(entry.key());
    resources.set(resource, read_quantity(entry, table.unit(resource)));
  }
  return resources;
}

std::vector<UnnumberedAmount> read_needed_amounts(Value list) {
  std::vector<UnnumberedAmount> amounts;
  for (const Value entry : as_object(list)) {
    const std::string_view name = entry.key();
    if (name.starts_with("count/") || name.starts_with("requests.") || name.starts_with("limits.")) continue;
    if (const Quantity quantity = read_quantity(entry, unit_of(name)); quantity.positive())
      amounts.push_back({name, quantity});
  }
  return amounts;
}

Resources read_needed_resources(Value list, ResourceTable& table) {
  Resources resources;
  for (const auto& [name, quantity] : read_needed_amounts(list)) resources.add(table.number(name), quantity);
  return resources;
}

std::vector<UnnumberedAmount> read_pod_request(Value pod) {
  const Value spec = pod["spec"];
  // Only a pod on a node can have been resized.
  const Value status = spec["nodeName"].text().empty() ? Value() : pod["status"];
  FineAmounts total = request_of_containers(spec, status);
  apply_pod_level(as_object(spec["resources"]), status, total);
  add_amounts(total, read_fine_list(spec["overhead"]));
  total["pods"] = thousand;
  return rounded_up(total);
}

std::vector<UnnumberedAmount> most_pod_may_request(Value pod) {
  FineAmounts total;
  const auto add = [&total](Value limits, Value requests) {
    FineAmounts amounts;
    for (const Value list : {limits, requests}) {
      for (const Value entry : list.is_object() ? list : Value()) {
        const Quantity fine =
            parse_quantity(Unit::Millicores, trim(entry.text())).value_or(Quantity::unlimited());
        amounts[entry.key()] = std::max(fine, Quantity()).units();
      }
    }
    add_amounts(total, std::move(amounts));
  };
  const Value spec = pod["spec"];
  for (const std::string_view list : {"initContainers", "containers"}) {
    for (const Value container : spec[list])
      add(container["resources"]["limits"], container["resources"]["requests"]);
  }
  add(spec["resources"]["limits"], spec["resources"]["requests"]);
  add({}, spec["overhead"]);
  total["pods"] = thousand;
  return rounded_up(total);
}

bool is_sidecar(Value init_container) {
  return as_string(init_container["restartPolicy"]) == "Always";
}

ContainerStatuses::ContainerStatuses(Value list) {
  for (const Value status : as_object_list(list)) by_name_.emplace(status["name"].text(), status);
}

Value ContainerStatuses::of(Value container) const {
  const Value* status = find_in(by_name_, container["name"].text());
  return status != nullptr ? *status : Value();
}

}  // namespace scoria::host
