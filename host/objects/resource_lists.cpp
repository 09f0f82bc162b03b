#include "objects/resource_lists.hpp"

#include "model/tally.hpp"
#include "objects/fields.hpp"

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
class FineAmounts {
 public:
  bool lists(Resource resource) const {
    return std::ranges::find(items_, resource, &Item::resource) != items_.end();
  }

  Wide& operator[](Resource resource) {
    const auto found = std::ranges::find(items_, resource, &Item::resource);
    if (found != items_.end()) return found->thousandths;
    constexpr size_t typical_size = 6;
    items_.reserve(typical_size);
    return items_.emplace_back(Item{resource, 0}).thousandths;
  }

  void add(const FineAmounts& other) {
    for (const auto& [resource, thousandths] : other.items_) (*this)[resource] += thousandths;
  }

  void raise_to(const FineAmounts& other) {
    for (const auto& [resource, thousandths] : other.items_) {
      Wide& own = (*this)[resource];
      own = std::max(own, thousandths);
    }
  }

  Resources rounded_up(const ResourceTable& table) const {
    Resources result;
    for (const auto& [resource, thousandths] : items_) {
      const Wide units =
          table.unit(resource) == Unit::Millicores ? thousandths : (thousandths + thousand - 1) / thousand;
      result.add(resource,
                 Quantity(static_cast<int64_t>(std::min<Wide>(units, Quantity::unlimited().units()))));
    }
    return result;
  }

 private:
  struct Item {
    Resource resource;
    Wide thousandths;
  };

  std::vector<Item> items_;
};

Wide read_thousandths(Value value) {
  const Quantity fine = read_quantity(value, Unit::Millicores);
  const Wide thousandths =
      fine < Quantity::unlimited() ? fine.units() : read_quantity(value, Unit::Count).units() * thousand;
  if (thousandths % thousand != 0 && is_extended(value.key())) refuse(value, "a whole number");
  return thousandths;
}

class PodRequest {
 public:
  PodRequest(Value pod, ResourceTable& table) : spec_(pod["spec"]), table_(table) {
    // Only a pod on a node can have been resized.
    if (!spec_["nodeName"].text().empty()) status_ = pod["status"];
  }

  Resources read() {
    FineAmounts total = of_containers();
    apply_pod_level(total);
    total.add(of_list(spec_["overhead"]));
    total[SCORIA_PODS] = thousand;
    return total.rounded_up(table_);
  }

 private:
  void set_from(Value list, FineAmounts& amounts) {
    for (const Value entry : as_object(list)) amounts[table_.number(entry.key())] = read_thousandths(entry);
  }

  FineAmounts of_list(Value list) {
    FineAmounts amounts;
    set_from(list, amounts);
    return amounts;
  }

  FineAmounts as_specified(Value container) {
    const Value resources = as_object(container["resources"]);
    FineAmounts amounts = of_list(resources["limits"]);
    set_from(resources["requests"], amounts);
    return amounts;
  }

  bool resize_is_infeasible() const {
    return std::ranges::any_of(as_object_list(status_["conditions"]), [](Value condition) {
      return condition["type"].text() == "PodResizePending" && condition["reason"].text() == "Infeasible";
    });
  }

  FineAmounts as_resized(Value container, Value statuses) {
    FineAmounts amounts = as_specified(container);
    const Value status = status_of(container, statuses);
    const Value actual = as_object(status["resources"]);
    if (!actual) return amounts;
    if (resize_is_infeasible()) amounts = {};
    amounts.raise_to(of_list(actual["requests"]));
    amounts.raise_to(of_list(status["allocatedResources"]));
    return amounts;
  }

  FineAmounts of_containers() {
    FineAmounts lasting;
    FineAmounts peak;
    for (const Value container : as_object_list(spec_["initContainers"])) {
      if (is_sidecar(container)) {
        lasting.add(as_resized(container, status_["initContainerStatuses"]));
      } else {
        FineAmounts meanwhile = as_specified(container);
        meanwhile.add(lasting);
        peak.raise_to(meanwhile);
      }
    }
    for (const Value container : as_object_list(spec_["containers"])) {
      lasting.add(as_resized(container, status_["containerStatuses"]));
    }
    lasting.raise_to(peak);
    return lasting;
  }

  void apply_pod_level(FineAmounts& total) {
    const Value resources = as_object(spec_["resources"]);
    // A limit stands in for a missing request, unless the containers have one. Huge pages cannot be
    // overcommitted, so their limit always does.
    for (const Value limit : as_object(resources["limits"])) {
      const Wide thousandths = read_thousandths(limit);
      if (!may_be_pod_level(limit.key())) continue;
      const Resource resource = table_.number(limit.key());
      if (!total.lists(resource) || limit.key().starts_with("hugepages-")) total[resource] = thousandths;
    }
    for (const Value request : as_object(resources["requests"])) {
      const Wide thousandths = read_thousandths(request);
      if (may_be_pod_level(request.key())) total[table_.number(request.key())] = thousandths;
    }
  }

  Value spec_;
  Value status_;
  ResourceTable& table_;
};

}  // namespace

Resources read_resource_list(Value list, ResourceTable& table) {
  Resources resources;
  for (const Value entry : as_object(list)) {
    const Resource resource = table.number(entry.key());
    resources.set(resource, read_quantity(entry, table.unit(resource)));
  }
  return resources;
}

Resources read_needed_resources(Value list, ResourceTable& table) {
  Resources resources;
  for (const Value entry : as_object(list)) {
    const std::string_view name = entry.key();
    if (name.starts_with("count/") || name.starts_with("requests.") || name.starts_with("limits.")) continue;
    const Resource resource = table.number(name);
    resources.add(resource, read_quantity(entry, table.unit(resource)));
  }
  return resources;
}

Resources read_pod_request(Value pod, ResourceTable& table) {
  return PodRequest(pod, table).read();
}

bool is_sidecar(Value init_container) {
  return as_string(init_container["restartPolicy"]) == "Always";
}

Value status_of(Value container, Value statuses) {
  for (const Value status : as_object_list(statuses)) {
    if (status["name"].text() == container["name"].text()) return status;
  }
  return {};
}

}  // namespace scoria::host
