#include "objects.hpp"

#include <set>

#include "fields.hpp"
#include "json.hpp"

namespace scoria::dra {
namespace {

std::string problem_of_option(Value option) {
  const std::string_view mode = option["allocationMode"].text();
  if (!option["deviceClassName"]) return "has a request with no deviceClassName in exactly or firstAvailable";
  if (!mode.empty() && mode != "ExactCount" && mode != "All") return "has an unsupported allocationMode";
  if (option["count"] && option["count"].integer().value_or(0) < 1) return "has a count that is not positive";
  return "";
}

/// What each entry adds to a claim's cost, unless it is a selector whose results are not yet remembered.
constexpr int64_t cost_of_entry = 4;

/// Compiling is work too, so it stops where the claim is sure to be refused.
class RequestReader {
 public:
  RequestReader(Claim& claim, SelectorTable& table) : claim_(claim), table_(table) {}

  void read(Value devices, bool may_be_flat) {
    for (const Value request : devices["requests"]) add_request(request, may_be_flat);
    for (const Value constraint : devices["constraints"]) add_constraint(constraint);
    // An unknown field may stand in place of one that seems to be missing.
    if (!fields_.first_unknown().empty())
      claim_.problem = concat("has the unsupported field ", fields_.first_unknown());
  }

 private:
  /// The version v1beta1 has no `exactly`, and keeps its fields in the request itself.
  void add_request(Value request, bool may_be_flat) {
    // In a later version, a request of that layout is better told what it lacks.
    const bool flat = !request["exactly"] && !request["deviceClassName"].text().empty();
    if (may_be_flat && request["deviceClassName"] && !request["firstAvailable"].empty()) {
      fields_.check(request, {"name", "deviceClassName", "firstAvailable"});
    } else if (!flat) {
      fields_.check(request, {"name", "exactly", "firstAvailable"});
    }
    const std::string name(request["name"].text());
    claim_.requests.emplace_back();
    for (const Value option : request["firstAvailable"])
      add_option(concat(name, "/", option["name"].text()), option);
    if (claim_.requests.back().empty()) add_option(name, flat && may_be_flat ? request : request["exactly"]);
  }

  void add_option(std::string name, Value option) {
    fields_.check(option, {"name", "deviceClassName", "selectors", "allocationMode", "count", "adminAccess",
                           "tolerations", "capacity"});
    claim_.cost += cost_of_entry;
    const Value tolerations = option["tolerations"];
    claim_.requests.back().push_back({.name = std::move(name),
                                      .class_name = std::string(option["deviceClassName"].text()),
                                      .selectors = read_selectors(option["selectors"]),
                                      .count = option["count"].integer().value_or(1),
                                      .all = option["allocationMode"].text() == "All",
                                      .admin = is_true(option["adminAccess"]),
                                      .tolerations = read_tolerations(tolerations),
                                      .tolerations_json = tolerations.empty() ? "" : to_json(tolerations),
                                      .capacity = read_capacity(option["capacity"])});
    if (claim_.problem.empty()) claim_.problem = problem_of_option(option);
  }

  void add_constraint(Value constraint) {
    fields_.check(constraint, {"requests", "matchAttribute", "distinctAttribute"});
    claim_.cost += cost_of_entry;
    const Value matched = constraint["matchAttribute"];
    const Value distinct = constraint["distinctAttribute"];
    if (!matched == !distinct)
      claim_.problem = "has a constraint that needs one of matchAttribute and distinctAttribute";
    const std::vector<std::string> names = texts_of(constraint["requests"]);
    for (std::vector<Option>& request : claim_.requests) {
      for (Option& option : request) {
        if (option.named_in(names)) option.constraints.push_back(claim_.constraints.size());
      }
    }
    claim_.constraints.push_back({std::string((matched ? matched : distinct).text()), !matched});
  }

  std::vector<DeviceToleration> read_tolerations(Value entries) {
    std::vector<DeviceToleration> tolerations;
    for (const Value entry : entries) {
      if (claim_.cost > most_cost) break;
      claim_.cost += cost_of_entry;
      fields_.check(entry, {"key", "operator", "value", "effect", "tolerationSeconds"});
      tolerations.emplace_back(entry);
    }
    return tolerations;
  }

  NamedAmounts read_capacity(Value capacity) {
    fields_.check(capacity, {"requests"});
    NamedAmounts amounts;
    for (const Value entry : capacity["requests"]) {
      if (claim_.cost > most_cost) break;
      claim_.cost += cost_of_entry;
      const std::optional<Nanos> amount = amount_of(entry);
      if (!amount) claim_.problem = concat("asks for an amount of ", entry.key(), " that no device can have");
      amounts.emplace(entry.key(), amount.value_or(0));
    }
    return amounts;
  }

  Selectors read_selectors(Value entries) {
    // With this least cost, a slice can remember the results of all that a pod may have.
    constexpr int64_t cost_of_new = most_cost / Slice::most_remembered;
    Selectors selectors;
    for (const Value entry : entries) {
      if (unreadable_ || claim_.cost > most_cost) break;
      fields_.check(entry, {"cel"});
      fields_.check(entry["cel"], {"expression"});
      const Selector& selector = *selectors.emplace_back(table_.read(entry));
      unreadable_ = !selector.problem.empty();
      claim_.cost += seen_.insert(selector.id).second ? std::max(selector.cost, cost_of_new) : cost_of_entry;
    }
    return selectors;
  }

  Claim& claim_;
  SelectorTable& table_;
  KnownFields fields_;
  std::set<uint64_t> seen_;
  bool unreadable_ = false;
};

std::string spelling_of(const Option& option) {
  std::string spelling = concat("(", option.class_name.size(), ":", option.class_name, option.all ? "A" : "-",
                                option.admin ? "a" : "-", option.count, option.tolerations_json);
  for (const auto& selector : option.selectors) spelling += concat("s", selector->id);
  for (const size_t constraint : option.constraints) spelling += concat("c", constraint);
  for (const auto& [name, amount] : option.capacity)
    spelling += concat("+", name.size(), ":", name, amount_text(amount));
  return spelling;
}

std::string spelling_of(const Claim& claim) {
  std::string spelling = "{";
  for (const std::vector<Option>& request : claim.requests) {
    spelling += '[';
    for (const Option& option : request) spelling += spelling_of(option);
  }
  for (const auto& [attribute, distinct] : claim.constraints)
    spelling += concat(distinct ? "!" : "=", attribute.size(), ":", attribute);
  return spelling;
}

/// In doubt the whole device is taken, so this returns nothing for a share that cannot be read.
std::optional<NamedAmounts> held_share(Value result) {
  if (!result["shareID"]) return std::nullopt;
  NamedAmounts share;
  for (const Value entry : result["consumedCapacity"]) {
    const std::optional<Nanos> amount = amount_of(entry);
    if (!amount) return std::nullopt;
    share.emplace(entry.key(), *amount);
  }
  return share;
}

}  // namespace

DeviceClass::DeviceClass(Value object, SelectorTable& table)
    : extended_name(object["spec"]["extendedResourceName"].text()),
      created(object["metadata"]["creationTimestamp"].text()) {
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
  KnownFields fields;
  for (const Value result : allocation["devices"]["results"]) {
    fields.check(result, {"request", "driver", "pool", "device", "adminAccess", "tolerations",
                          "bindingConditions", "bindingFailureConditions", "shareID", "consumedCapacity"});
    if (is_true(result["adminAccess"])) continue;
    taken.push_back({std::string(result["driver"].text()), std::string(result["pool"].text()),
                     std::string(result["device"].text()), held_share(result)});
    for (const std::vector<Option>& request : claim.requests) {
      const auto option = std::ranges::find(request, result["request"].text(), &Option::name);
      if (option != request.end()) ++by_class[taken.back().class_name = option->class_name];
    }
  }
  unsupported = fields.first_unknown();
}

Claim::Claim(Value object, SelectorTable& table) {
  const Value metadata = object["metadata"];
  name = metadata["name"].text();
  uid = metadata["uid"].text();
  terminating = static_cast<bool>(metadata["deletionTimestamp"]);
  for_extended_resources = metadata["annotations"][extended_claim_annotation].text() == "true";
  finalizers = texts_of(metadata["finalizers"]);
  for (const Value owner : metadata["ownerReferences"]) {
    if (is_true(owner["controller"])) owner_uid = owner["uid"].text();
  }

  const Value devices = object["spec"]["devices"];
  // The items of a list need not say their version.
  const bool may_be_flat = !object["apiVersion"] || object["apiVersion"].text().ends_with("/v1beta1");
  RequestReader(*this, table).read(devices, may_be_flat);
  spelling = spelling_of(*this);
  for (const Value config : devices["config"])
    configs.push_back({texts_of(config["requests"]), to_json(config["opaque"])});

  const Value status = object["status"];
  if (status["allocation"]) allocation = std::make_shared<const Allocation>(status["allocation"], *this);
  conditions = BindingConditions(status);
  for (const Value consumer : status["reservedFor"]) {
    const bool is_pod = consumer["resource"].text() == "pods";
    reservations.push_back({std::string(consumer["uid"].text()),
                            std::string(is_pod ? consumer["name"].text() : ""), to_json(consumer)});
  }
}

bool Claim::reserved_for(std::string_view pod_uid) const {
  return std::ranges::find(reservations, pod_uid, &Reservation::uid) != reservations.end();
}

bool Claim::reserved_for_others_than(std::string_view pod_uid) const {
  return reservations.size() > (reserved_for(pod_uid) ? 1U : 0U);
}

bool has_fixed_counts(const Claim& claim) {
  return std::ranges::all_of(claim.requests, [](const std::vector<Option>& request) {
    const Option& option = request.front();
    return request.size() == 1 && !option.all && !option.admin;
  });
}

void add_fewest(const Claim& claim, ClassCounts& counts) {
  for (const std::vector<Option>& request : claim.requests) {
    const std::string& name = request.front().class_name;
    int64_t fewest = most_devices;
    for (const Option& option : request)
      fewest = std::min(fewest, option.class_name == name && !option.admin ? option.count : 0);
    if (fewest > 0) counts[name] += fewest;
  }
}

}  // namespace scoria::dra
