#include "objects.hpp"

#include <set>

#include "json.hpp"

namespace scoria::dra {
namespace {

bool is_true(Value flag) {
  return flag.boolean().value_or(false);
}

std::vector<std::string> texts_of(Value list) {
  std::vector<std::string> texts;
  for (const Value item : list) texts.emplace_back(item.text());
  return texts;
}

bool keeps_pods_away(Value taint) {
  return taint["effect"].text() != "None";
}

template <typename T>
T checked(std::optional<T> value, Value device, Value field) {
  if (value) return std::move(*value);
  throw Refusal(concat("device ", device["name"].text(), ": the value of ", field.key(), " cannot be read"));
}

cel::Datum attribute_of(Value device, Value attribute) {
  if (const Value words = attribute["string"]) return std::string(words.text());
  if (const Value number = attribute["int"]) return checked(number.integer(), device, attribute);
  if (const Value flag = attribute["bool"]) return checked(flag.boolean(), device, attribute);
  if (const Value version = attribute["version"])
    return checked(cel::Version::parse(version.text()), device, attribute);
  return cel::Error{concat("attribute ", attribute.key(), " has an unsupported type")};
}

std::string_view unsupported_feature(Value spec, Value device) {
  if (is_true(spec["perDeviceNodeSelection"])) return "per-device node selection";
  if (!device["consumesCounters"].empty()) return "shared counters";
  if (is_true(device["allowMultipleAllocations"])) return "consumable capacity";
  if (!device["bindingConditions"].empty() || is_true(device["bindsToNode"])) return "binding conditions";
  return std::any_of(device["taints"].begin(), device["taints"].end(), keeps_pods_away) ? "taints" : "";
}

Device read_device(Value spec, Value object) {
  const std::string driver(spec["driver"].text());
  Device device{std::string(object["name"].text()), {.driver = driver}, unsupported_feature(spec, object)};
  for (const Value attribute : object["attributes"])
    device.subject.attributes.add(attribute.key(), driver, attribute_of(object, attribute));
  for (const Value capacity : object["capacity"]) {
    device.subject.capacity.add(
        capacity.key(), driver,
        checked(cel::ExactQuantity::parse(capacity["value"].text()), object, capacity));
  }
  return device;
}

std::string problem_of_option(Value option) {
  const std::string_view mode = option["allocationMode"].text();
  if (!option["deviceClassName"]) return "has a request with no deviceClassName in exactly or firstAvailable";
  if (!mode.empty() && mode != "ExactCount" && mode != "All") return "has an unsupported allocationMode";
  if (option["count"] && option["count"].integer().value_or(0) < 1) return "has a count that is not positive";
  if (option["capacity"]) return "asks for consumable capacity, an unsupported feature";
  if (!option["tolerations"].empty()) return "tolerates device taints, an unsupported feature";
  return "";
}

/// What a request, a constraint or a selector whose results are remembered adds to a claim's cost.
constexpr int64_t cost_of_entry = 4;

/// Compiling is work too, so it stops where the claim is sure to be refused.
class RequestReader {
 public:
  RequestReader(Claim& claim, SelectorTable& table) : claim_(claim), table_(table) {}

  void add_request(Value request) {
    const std::string name(request["name"].text());
    claim_.requests.emplace_back();
    for (const Value option : request["firstAvailable"])
      add_option(concat(name, "/", option["name"].text()), option);
    if (claim_.requests.back().empty()) add_option(name, request["exactly"]);
  }

 private:
  void add_option(std::string name, Value option) {
    claim_.cost += cost_of_entry;
    claim_.requests.back().push_back({.name = std::move(name),
                                      .class_name = std::string(option["deviceClassName"].text()),
                                      .selectors = read_selectors(option["selectors"]),
                                      .count = option["count"].integer().value_or(1),
                                      .all = option["allocationMode"].text() == "All",
                                      .admin = is_true(option["adminAccess"])});
    if (claim_.problem.empty()) claim_.problem = problem_of_option(option);
  }

  Selectors read_selectors(Value entries) {
    // With this least cost, a slice can remember the results of all that a pod may have.
    constexpr int64_t cost_of_new = most_cost / Slice::most_remembered;
    Selectors selectors;
    for (const Value entry : entries) {
      if (unreadable_ || claim_.cost > most_cost) break;
      const Selector& selector = *selectors.emplace_back(table_.read(entry));
      unreadable_ = !selector.problem.empty();
      claim_.cost += seen_.insert(selector.id).second ? std::max(selector.cost, cost_of_new) : cost_of_entry;
    }
    return selectors;
  }

  Claim& claim_;
  SelectorTable& table_;
  std::set<uint64_t> seen_;
  bool unreadable_ = false;
};

std::string spelling_of(const Claim& claim) {
  std::string spelling = "{";
  for (const std::vector<Option>& request : claim.requests) {
    spelling += '[';
    for (const Option& option : request) {
      spelling += concat("(", option.class_name.size(), ":", option.class_name, option.all ? "A" : "-",
                         option.admin ? "a" : "-", option.count);
      for (const auto& selector : option.selectors) spelling += concat("s", selector->id);
      for (const size_t constraint : option.constraints) spelling += concat("c", constraint);
    }
  }
  for (const std::string& attribute : claim.matched_attributes)
    spelling += concat("=", attribute.size(), ":", attribute);
  return spelling;
}

void add_constraint(Claim& claim, Value constraint) {
  claim.cost += cost_of_entry;
  if (!constraint["matchAttribute"])
    claim.problem = "has a constraint other than matchAttribute, an unsupported feature";
  const std::vector<std::string> names = texts_of(constraint["requests"]);
  for (std::vector<Option>& request : claim.requests) {
    for (Option& option : request) {
      if (option.named_in(names)) option.constraints.push_back(claim.matched_attributes.size());
    }
  }
  claim.matched_attributes.emplace_back(constraint["matchAttribute"].text());
}

}  // namespace

Reach::Reach(Value selector) : everywhere_(!selector) {
  try {
    for (const Value term : selector["nodeSelectorTerms"]) terms_.emplace_back(term);
  } catch (const Refusal&) {
    terms_.clear();
  }
}

bool Reach::has(const Node& node) const {
  return everywhere_ || std::ranges::any_of(terms_, [&](const auto& term) { return term.matches(node); });
}

Slice::Slice(Value object) : name(object["metadata"]["name"].text()) {
  const Value spec = object["spec"];
  driver = spec["driver"].text();
  pool = spec["pool"]["name"].text();
  generation = spec["pool"]["generation"].integer().value_or(0);
  slice_count = spec["pool"]["resourceSliceCount"].integer().value_or(1);
  node_name = spec["nodeName"].text();
  reach = Reach(spec["nodeSelector"]);
  try {
    read_devices(spec);
  } catch (const Refusal& refusal) {
    problem = refusal.what();
    devices.clear();
  }
}

void Slice::read_devices(Value spec) {
  const Value terms = spec["nodeSelector"]["nodeSelectorTerms"];
  if (node_name.empty() && terms.size() != 1 && !is_true(spec["allNodes"]) &&
      !is_true(spec["perDeviceNodeSelection"]))
    throw Refusal("it needs nodeName, allNodes, or a nodeSelector with one term");
  for (const Value list : terms.at(0)) {
    for (const Value requirement : list)
      requirements[std::string(list.key())].push_back(to_json(requirement));
  }
  for (const Value device : spec["devices"]) devices.push_back(read_device(spec, device));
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

TaintRule::TaintRule(Value object) {
  const Value selector = object["spec"]["deviceSelector"];
  in_force = keeps_pods_away(object["spec"]["taint"]);
  driver = selector["driver"].text();
  pool = selector["pool"].text();
  device = selector["device"].text();
}

bool TaintRule::covers(const Slice& slice, const Device& candidate) const {
  return in_force && (driver.empty() || driver == slice.driver) && (pool.empty() || pool == slice.pool) &&
         (device.empty() || device == candidate.name);
}

DeviceClass::DeviceClass(Value object, SelectorTable& table) {
  for (const Value entry : object["spec"]["selectors"]) selectors.push_back(table.read(entry));
  for (const Value config : object["spec"]["config"]) configs.push_back(to_json(config["opaque"]));
}

bool Option::named_in(std::span<const std::string> requests) const {
  const std::string_view request = std::string_view(name).substr(0, name.find('/'));
  return requests.empty() || std::ranges::any_of(requests, [&](const std::string& each) {
           return each == name || each == request;
         });
}

Allocation::Allocation(Value allocation, const Claim& claim) : reach(allocation["nodeSelector"]) {
  for (const Value result : allocation["devices"]["results"]) {
    if (is_true(result["adminAccess"])) continue;
    taken.push_back({std::string(result["driver"].text()), std::string(result["pool"].text()),
                     std::string(result["device"].text())});
    for (const std::vector<Option>& request : claim.requests) {
      const auto option = std::ranges::find(request, result["request"].text(), &Option::name);
      if (option != request.end()) ++by_class[option->class_name];
    }
  }
}

Claim::Claim(Value object, SelectorTable& table) {
  const Value metadata = object["metadata"];
  name = metadata["name"].text();
  uid = metadata["uid"].text();
  terminating = static_cast<bool>(metadata["deletionTimestamp"]);
  finalizers = texts_of(metadata["finalizers"]);
  for (const Value owner : metadata["ownerReferences"]) {
    if (is_true(owner["controller"])) owner_uid = owner["uid"].text();
  }

  const Value devices = object["spec"]["devices"];
  RequestReader reader(*this, table);
  for (const Value request : devices["requests"]) reader.add_request(request);
  for (const Value constraint : devices["constraints"]) add_constraint(*this, constraint);
  spelling = spelling_of(*this);
  for (const Value config : devices["config"])
    configs.push_back({texts_of(config["requests"]), to_json(config["opaque"])});

  const Value status = object["status"];
  if (status["allocation"]) allocation = std::make_shared<const Allocation>(status["allocation"], *this);
  for (const Value consumer : status["reservedFor"])
    reservations.push_back({std::string(consumer["uid"].text()), to_json(consumer)});
}

bool Claim::reserved_for(std::string_view pod_uid) const {
  return std::ranges::find(reservations, pod_uid, &Reservation::uid) != reservations.end();
}

bool Claim::reserved_for_others_than(std::string_view pod_uid) const {
  return reservations.size() > (reserved_for(pod_uid) ? 1U : 0U);
}

}  // namespace scoria::dra
