#include "extended.hpp"

#include <set>

#include "json.hpp"

namespace scoria::dra {
namespace {

struct Container {
  std::string_view name;
  Value resources;
  bool lasts;
  std::set<std::string_view> resource_names;
};

std::vector<Container> containers_of(const Pod& pod) {
  std::vector<Container> containers;
  for (const std::string_view list : {"initContainers", "containers"}) {
    for (const Value each : Value(pod.spec)[list]) {
      Container& container = containers.emplace_back(
          Container{each["name"].text(), each["resources"],
                    list == "containers" || each["restartPolicy"].text() == "Always"});
      // The API server copies limits to requests, which a manifest has not been through.
      for (const std::string_view side : {"requests", "limits"}) {
        for (const Value amount : container.resources[side]) container.resource_names.insert(amount.key());
      }
    }
  }
  return containers;
}

/// Names the requests for one resource as kube-scheduler does.
class RequestWriter {
 public:
  RequestWriter(Host host, std::span<const Container> containers, std::string_view resource)
      : containers_(containers), wanted_{std::string(resource)} {
    const Resource number = host.resource(resource);
    for (const Container& container : containers) {
      const Value request = container.resources["requests"][resource];
      const Value amount = request ? request : container.resources["limits"][resource];
      counts_.push_back(std::min(host.parse_quantity(number, amount.text()).value_or(Quantity()).units(),
                                 most_devices + 1));
    }
  }

  ExtendedRequests::Wanted write(std::string_view class_name) {
    for (size_t i = 0; i < containers_.size(); ++i) {
      if (!containers_[i].lasts || counts_[i] <= 0) continue;
      add_request(i, counts_[i], class_name);
      add_mapping(i, i);
    }
    // Init containers run one at a time, so they share one request for the most that any of them lacks.
    std::vector<std::pair<int64_t, size_t>> lacks;
    for (size_t i = 0; i < containers_.size(); ++i) {
      if (const int64_t lack = containers_[i].lasts ? 0 : reuse_later_requests(i); lack > 0)
        lacks.emplace_back(lack, i);
    }
    if (lacks.empty()) return std::move(wanted_);
    const auto [most, owner] = std::ranges::max(lacks, {}, &std::pair<int64_t, size_t>::first);
    add_request(owner, most, class_name);
    for (const auto& [lack, container] : lacks) add_mapping(container, owner);
    return std::move(wanted_);
  }

 private:
  /// Returns what the init container still lacks then.
  int64_t reuse_later_requests(size_t container) {
    int64_t lack = counts_[container];
    for (size_t i = container + 1; i < containers_.size() && lack > 0; ++i) {
      if (!containers_[i].lasts || counts_[i] <= 0) continue;
      add_mapping(container, i);
      lack -= counts_[i];
    }
    return lack;
  }

  std::string request_name(size_t container) const {
    const std::set<std::string_view>& names = containers_[container].resource_names;
    return concat("container-", container, "-request-",
                  std::distance(names.begin(), names.find(wanted_.resource)));
  }

  void add_request(size_t container, int64_t count, std::string_view class_name) {
    wanted_.requests.push_back(concat(R"({"name":")", request_name(container),
                                      R"(","exactly":{"deviceClassName":)", json_string(class_name),
                                      R"(,"allocationMode":"ExactCount","count":)", count, "}}"));
  }

  void add_mapping(size_t container, size_t owner) {
    wanted_.mappings.push_back(concat(R"({"containerName":)", json_string(containers_[container].name),
                                      R"(,"resourceName":)", json_string(wanted_.resource),
                                      R"(,"requestName":")", request_name(owner), "\"}"));
  }

  std::span<const Container> containers_;
  std::vector<int64_t> counts_;
  ExtendedRequests::Wanted wanted_;
};

}  // namespace

bool lists_itself(Host host, const Node& node, std::string_view resource) {
  const Value status = Value(node.object)["status"];
  const Value amount = (status["allocatable"] ? status["allocatable"] : status["capacity"])[resource];
  return amount &&
         host.parse_quantity(host.resource(resource), amount.text()).value_or(Quantity()).positive();
}

ExtendedRequests::ExtendedRequests(Host host, const Pod& pod, std::vector<Wanted> wanted)
    : host_(host),
      namespace_name_(text(pod.namespace_name)),
      name_(text(pod.name)),
      uid_(text(pod.uid)),
      wanted_(std::move(wanted)) {}

std::shared_ptr<const Draft> ExtendedRequests::draft_for(const Node* node) const {
  std::vector<bool> chosen;
  chosen.reserve(wanted_.size());
  for (const Wanted& each : wanted_)
    chosen.push_back(node == nullptr || !lists_itself(host_, *node, each.resource));
  if (std::ranges::count(chosen, true) == 0) return nullptr;
  std::shared_ptr<const Draft>& draft = drafts_[chosen];
  if (!draft) draft = make_draft(chosen);
  return draft;
}

std::shared_ptr<const Draft> ExtendedRequests::make_draft(const std::vector<bool>& chosen) const {
  std::vector<std::string> requests;
  std::vector<std::string> mappings;
  for (size_t i = 0; i < wanted_.size(); ++i) {
    if (!chosen[i]) continue;
    requests.insert(requests.end(), wanted_[i].requests.begin(), wanted_[i].requests.end());
    mappings.insert(mappings.end(), wanted_[i].mappings.begin(), wanted_[i].mappings.end());
  }
  std::ranges::sort(requests);
  const std::string list = json_array(requests);

  constexpr size_t longest_stem = 200;
  const std::string_view stem = std::string_view(name_).substr(0, longest_stem);
  const std::string prefix = concat(stem.substr(0, stem.find_last_not_of('.') + 1), "-extended-resources-");
  // The name follows from the pod and the requests, so that a lost reply or a new leader makes no second
  // claim.
  const std::string name = concat(prefix, std::hash<std::string>()(uid_ + list) % 10'000'000'000);
  Draft draft{.key = concat(namespace_name_, "/", name)};
  draft.json = concat(R"({"apiVersion":"resource.k8s.io/v1","kind":"ResourceClaim","metadata":{"name":)",
                      json_string(name), R"(,"generateName":)", json_string(prefix), R"(,"namespace":)",
                      json_string(namespace_name_), R"(,"annotations":{")", extended_claim_annotation,
                      R"(":"true"},"finalizers":[")", protection,
                      R"("],"ownerReferences":[{"apiVersion":"v1","kind":"Pod","controller":true,"name":)",
                      json_string(name_), R"(,"uid":)", json_string(uid_),
                      R"(}]},"spec":{"devices":{"requests":)", list, "}}}");
  SelectorTable none;
  draft.claim = std::make_shared<const Claim>(host_.parse_json(draft.json), none);
  draft.pod_status = concat(R"({"resourceClaimName":)", json_string(name), R"(,"requestMappings":)",
                            json_array(mappings), "}");
  return std::make_shared<const Draft>(std::move(draft));
}

void ExtendedResources::review(Host host, const DeviceClasses& classes) {
  *this = {};
  // Of the classes with one name, the newest has it, and then the first by name.
  for (const auto& [name, each] : classes) {
    if (each.extended_name.empty()) continue;
    std::string& holder = classes_.try_emplace(each.extended_name, name).first->second;
    if (each.created > classes.at(holder).created) holder = name;
  }
  for (const auto& [resource, name] : classes_) {
    names_.emplace(name, resource);
    resources_.push_back(host.resource(resource));
  }
  for (const auto& [name, each] : classes) {
    classes_.emplace(concat("deviceclass.resource.kubernetes.io/", name), name);
    classes_.emplace(concat(class_prefix, name), name);
    resources_.push_back(host.resource(concat(class_prefix, name)));
  }
  std::ranges::sort(resources_);
}

std::string_view ExtendedResources::name_of(std::string_view class_name) const {
  const auto found = names_.find(class_name);
  return found != names_.end() ? std::string_view(found->second) : "";
}

std::shared_ptr<const ExtendedRequests> ExtendedResources::requests_of(Host host, const Pod& pod) {
  const Amounts request(pod.request);
  const auto is_served = [this](Amount each) {
    return std::ranges::binary_search(resources_, each.resource);
  };
  if (std::none_of(request.begin(), request.end(), is_served)) return nullptr;
  const auto [entry, is_new] = by_pod_.try_emplace(std::string(text(pod.uid)));
  if (!is_new) return entry->second;

  const std::vector<Container> containers = containers_of(pod);
  std::set<std::string_view> names;
  for (const Container& container : containers)
    names.insert(container.resource_names.begin(), container.resource_names.end());
  std::vector<ExtendedRequests::Wanted> wanted;
  for (const std::string_view name : names) {
    const auto found = classes_.find(name);
    if (found == classes_.end()) continue;
    wanted.push_back(RequestWriter(host, containers, name).write(found->second));
    if (wanted.back().requests.empty()) wanted.pop_back();
  }
  if (!wanted.empty()) entry->second = std::make_shared<const ExtendedRequests>(host, pod, std::move(wanted));
  return entry->second;
}

}  // namespace scoria::dra
