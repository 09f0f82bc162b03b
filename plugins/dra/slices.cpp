#include "slices.hpp"

#include "fields.hpp"

namespace scoria::dra {
namespace {

/// `owner` is the device or counter set that has the field.
template <typename T>
T checked(std::optional<T> value, std::string_view owner, Value field) {
  if (value) return std::move(*value);
  throw Refusal(concat(owner, ": the value of ", field.key(), " cannot be read"));
}

CounterSet read_counters(std::string_view owner, Value set, std::string_view name_field, KnownFields fields) {
  CounterSet read{std::string(set[name_field].text())};
  fields.check(set, {name_field, "counters"});
  for (const Value counter : set["counters"]) {
    fields.check(counter, {"value"});
    // An unknown field may stand in place of the value.
    if (counter["value"] || fields.first_unknown().empty())
      read.counters.emplace(counter.key(), checked(amount_of(counter["value"]), owner, counter));
  }
  read.unsupported = fields.first_unknown();
  return read;
}

class DeviceReader {
 public:
  /// An unknown field of the slice holds for each of its devices.
  DeviceReader(const Slice& slice, Value object, KnownFields of_slice)
      : slice_(slice),
        name_(object["name"].text()),
        object_(object["basic"] ? object["basic"] : object),
        title_(concat("device ", name_)),
        fields_(std::move(of_slice)) {
    // The version v1beta1 has all but the name one level down.
    if (object["basic"]) fields_.check(object, {"name", "basic"});
  }

  Device read() {
    fields_.check(
        object_, {"name", "attributes", "capacity", "consumesCounters", "nodeName", "nodeSelector",
                  "allNodes", "taints", "bindsToNode", "bindingConditions", "bindingFailureConditions",
                  "allowMultipleAllocations", "nodeAllocatableResources", "nodeAllocatableResourceMappings"});
    Device device{
        .name = std::string(name_),
        .subject = {.driver = slice_.driver, .shareable = is_true(object_["allowMultipleAllocations"])},
        .binds_to_node = is_true(object_["bindsToNode"]),
        .binding_conditions = texts_of(object_["bindingConditions"]),
        .failure_conditions = texts_of(object_["bindingFailureConditions"])};
    for (const Value attribute : object_["attributes"])
      device.subject.attributes.add(attribute.key(), slice_.driver, read_attribute(attribute));
    for (const Value capacity : object_["capacity"]) {
      const Nanos value = device.capacities.emplace_back(read_capacity(capacity)).value;
      device.subject.capacity.add(capacity.key(), slice_.driver, cel::ExactQuantity{value});
    }
    for (const Value taint : object_["taints"]) {
      fields_.check(taint, {"key", "value", "effect", "timeAdded"});
      if (DeviceTaint each(taint); each.blocks()) device.taints.push_back(std::move(each));
    }
    for (const Value set : object_["consumesCounters"])
      device.consumes.push_back(read_counters(title_, set, "counterSet", {}));
    for (const Value cost : object_["nodeAllocatableResources"])
      device.node_costs.push_back(read_node_cost(cost));
    for (const Value cost : object_["nodeAllocatableResourceMappings"])
      device.node_costs.push_back(read_older_node_cost(cost));
    device.unsupported = fields_.first_unknown();
    if (slice_.locates_each_device && !device.location.emplace(object_).stated && device.unsupported.empty())
      throw Refusal(concat(title_, " needs nodeName, allNodes, or a nodeSelector with one term"));
    return device;
  }

 private:
  cel::Datum read_attribute(Value attribute) {
    fields_.check(attribute, {"string", "int", "bool", "version"});
    if (const Value words = attribute["string"]) return std::string(words.text());
    if (const Value number = attribute["int"]) return checked(number.integer(), title_, attribute);
    if (const Value flag = attribute["bool"]) return checked(flag.boolean(), title_, attribute);
    if (const Value version = attribute["version"])
      return checked(cel::Version::parse(version.text()), title_, attribute);
    return cel::Error{
        concat("attribute ", attribute.key(), " has the unsupported type ", attribute.at(0).key())};
  }

  NodeCost read_node_cost(Value entry) {
    const Value mapping = entry["mapping"];
    const Value overhead = entry["overhead"];
    fields_.check(entry, {"mapping", "overhead"});
    fields_.check(mapping, {"capacityKey", "capacityMultiplier", "deviceMultiplier"});
    fields_.check(overhead, {"perPod", "perContainer"});
    const auto amount = [&](Value quantity) {
      return quantity ? checked(amount_of(quantity), title_, entry) : 0;
    };
    return {.resource = std::string(entry.key()),
            .is_mapped = static_cast<bool>(mapping),
            .capacity = std::string(mapping["capacityKey"].text()),
            .multiplier = amount(mapping[mapping["capacityKey"] ? "capacityMultiplier" : "deviceMultiplier"]),
            .per_pod = amount(overhead["perPod"]),
            .per_container = amount(overhead["perContainer"])};
  }

  NodeCost read_older_node_cost(Value entry) {
    constexpr Nanos one = 1'000'000'000;
    const Value multiplier = entry["allocationMultiplier"];
    fields_.check(entry, {"capacityKey", "allocationMultiplier"});
    return {.resource = std::string(entry.key()),
            .is_mapped = true,
            .capacity = std::string(entry["capacityKey"].text()),
            .multiplier = multiplier ? checked(amount_of(multiplier), title_, entry) : one,
            .as_in_1_36 = true};
  }

  Capacity read_capacity(Value entry) {
    const Value policy = entry["requestPolicy"];
    const Value range = policy["validRange"];
    fields_.check(entry, {"value", "requestPolicy"});
    fields_.check(policy, {"default", "validValues", "validRange"});
    fields_.check(range, {"min", "max", "step"});
    const auto amount = [&](Value quantity) { return checked(amount_of(quantity), title_, entry); };
    const auto amount_or = [&](Value quantity, Nanos absent) { return quantity ? amount(quantity) : absent; };
    const Nanos value = amount(entry["value"]);
    Capacity capacity{.name = std::string(entry.key()),
                      .value = value,
                      .unasked = amount_or(policy["default"], value),
                      .least = amount_or(range["min"], 0),
                      .most = amount_or(range["max"], value),
                      .step = amount_or(range["step"], 0)};
    for (const Value valid : policy["validValues"]) capacity.valid_values.push_back(amount(valid));
    std::sort(capacity.valid_values.begin(), capacity.valid_values.end());
    return capacity;
  }

  const Slice& slice_;
  std::string_view name_;
  Value object_;
  std::string title_;
  KnownFields fields_;
};

}  // namespace

Slice::Slice(Value object) : name(object["metadata"]["name"].text()), location(object["spec"]) {
  const Value spec = object["spec"];
  driver = spec["driver"].text();
  pool = spec["pool"]["name"].text();
  generation = spec["pool"]["generation"].integer().value_or(0);
  slice_count = spec["pool"]["resourceSliceCount"].integer().value_or(1);
  locates_each_device = is_true(spec["perDeviceNodeSelection"]);
  try {
    read_contents(spec);
  } catch (const Refusal& refusal) {
    problem = refusal.what();
    devices.clear();
    counter_sets.clear();
  }
}

void Slice::read_contents(Value spec) {
  KnownFields fields;
  // The partitionTypeAttribute only labels devices, so it asks nothing of a scheduler.
  fields.check(spec, {"driver", "pool", "nodeName", "nodeSelector", "allNodes", "perDeviceNodeSelection",
                      "devices", "sharedCounters", "partitionTypeAttribute"});
  fields.check(spec["pool"], {"name", "generation", "resourceSliceCount"});
  if (!location.stated && !locates_each_device && fields.first_unknown().empty())
    throw Refusal("it needs nodeName, allNodes, or a nodeSelector with one term");
  for (const Value device : spec["devices"]) {
    devices.push_back(DeviceReader(*this, device, fields).read());
    has_binding_conditions |= !devices.back().binding_conditions.empty();
    has_node_costs |= !devices.back().node_costs.empty();
  }
  for (const Value set : spec["sharedCounters"])
    counter_sets.push_back(read_counters(concat("counter set ", set["name"].text()), set, "name", fields));
}

bool Slice::serves(const Node& node) const {
  if (!locates_each_device || !problem.empty()) return location.has(node);
  return std::ranges::any_of(devices, [&](const Device& device) { return device.location->has(node); });
}

Slice::Match Slice::match(const Selector& selector, size_t device) const {
  auto known = std::ranges::find_if(matches_, [&](const auto& entry) { return entry.first == selector.id; });
  if (known == matches_.end()) {
    if (matches_.size() == most_remembered) matches_.erase(matches_.begin());
    known = matches_.emplace(matches_.end(), selector.id, std::vector(devices.size(), Match::Unknown));
  }
  Match& result = known->second[device];
  if (result != Match::Unknown) return result;
  const cel::Datum value = cel::evaluate(selector.term, devices[device].subject);
  result = Match::Error;
  if (const bool* truth = std::get_if<bool>(&value)) result = *truth ? Match::Yes : Match::No;
  return result;
}

}  // namespace scoria::dra
