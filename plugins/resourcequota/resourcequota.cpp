#include <map>

#include "scopes.hpp"
#include "scoria/kit/forbidden_kinds.hpp"
#include "scoria/kit/shortfall.hpp"
#include "scoria/plugin.hpp"

namespace {

using namespace scoria;

/// The resource that a key of spec.hard limits, if it is one that pods are charged.
std::optional<std::string_view> resource_of(std::string_view key) {
  if (key == "count/pods") return "pods";
  if (key.starts_with("count/")) return std::nullopt;
  if (key.starts_with("requests.")) return key.substr(key.find('.') + 1);
  if (!key.starts_with("limits.")) return key;
  // Only an extended resource's limit is always its request.
  const bool extended = key.find('/') != std::string_view::npos;
  return extended ? std::optional(key.substr(key.find('.') + 1)) : std::nullopt;
}

struct Limits {
  Scopes scopes;
  Resources hard;
  std::string problem;  ///< Why it could not be read. Its whole namespace then waits.
};

/// Kubernetes stops charging a pod that outlasts its grace period, so that its replacement can run.
struct Terminating {
  int64_t charged_until;
  PodTraits traits;
  Resources charge;
};

std::optional<int64_t> end_of_charge(const Pod& pod) {
  const std::optional<int64_t> grace = Value(pod.object)["metadata"]["deletionGracePeriodSeconds"].integer();
  if (pod.struct_size < SCORIA_SIZE_THROUGH(scoria_pod, deletion) || pod.deletion == 0 || !grace)
    return std::nullopt;
  return (Quantity(pod.deletion) + Quantity(*grace) * 1000).units();
}

struct Namespace {
  std::map<std::string, Terminating, std::less<>> terminating;  ///< By UID.
  std::map<std::string, Limits> quotas;
  std::map<PodTraits, Resources> usage;
};

/// The API server adds up what pods ask for. This adds up what they are granted: card memory for each card,
/// and percentages resolved.
class ResourceQuotas : public Quota, public ObjectObserver, public PlacementObserver {
 public:
  static Description describe() {
    return {.id = "resourcequota",
            .summary = "Holds each namespace to its ResourceQuotas, with cards counted as granted"};
  }

  ResourceQuotas(Host host, Value /*arguments*/) : host_(host) {}

  std::span<const scoria_api_kind> kinds() const override {
    static constexpr scoria_api_kind kind{SCORIA_STR("v1"), SCORIA_STR("ResourceQuota"),
                                          SCORIA_STR("resourcequotas")};
    return {&kind, 1};
  }

  void observe_object(const scoria_object_args& change) override {
    const auto space = find_or_add(text(change.namespace_name));
    const std::string name(text(change.name));
    if (change.object == nullptr) {
      space->second.quotas.erase(name);
      return drop_if_empty(space);
    }
    Limits& limits = space->second.quotas[name];
    try {
      limits = read_limits(Value(change.object)["spec"]);
    } catch (const Refusal& refusal) {
      limits = {.problem = refusal.what()};
      throw;
    }
  }

  void observe_access(const scoria_access_args& access) override { forbidden_.observe(*this, access); }

  void observe_placement(const scoria_placement_args& placement) override {
    if (placement.event == SCORIA_POD_EVICTED) return;
    const auto space = find_or_add(text(placement.pod->namespace_name));
    const auto usage = space->second.usage.try_emplace(PodTraits(*placement.pod)).first;
    track_termination(space->second, placement);
    const int sign = placement.event == SCORIA_POD_PLACED ? 1 : -1;
    for (const auto [resource, quantity] : Amounts(placement.pod->charge))
      usage->second.add(resource, quantity * sign);
    if (usage->second[SCORIA_PODS].positive()) return;
    space->second.usage.erase(usage);
    drop_if_empty(space);
  }

  /// A job has no traits, so only quotas without scopes can refuse its admission.
  Objection admit(Request& request) override {
    return check(request, request.job->namespace_reserved,
                 [](const Scopes& scopes) { return scopes.empty(); });
  }

  Objection charge(Request& request) override {
    return check(request, nothing_,
                 [&](const Scopes& scopes) { return scopes.include(PodTraits(*request.pod)); });
  }

 private:
  using Namespaces = std::map<std::string, Namespace, std::less<>>;

  Namespaces::iterator find_or_add(std::string_view name) {
    const auto found = namespaces_.find(name);
    return found != namespaces_.end() ? found : namespaces_.try_emplace(std::string(name)).first;
  }

  static void track_termination(Namespace& space, const scoria_placement_args& placement) {
    const Pod& pod = *placement.pod;
    if (pod.terminating == 0) return;
    const std::string uid(text(pod.uid));
    space.terminating.erase(uid);
    const std::optional<int64_t> end =
        placement.event == SCORIA_POD_PLACED ? end_of_charge(pod) : std::nullopt;
    if (end)
      space.terminating.emplace(uid, Terminating{*end, PodTraits(pod), Resources(Amounts(pod.charge))});
  }

  void drop_if_empty(Namespaces::iterator space) {
    if (space->second.quotas.empty() && space->second.usage.empty()) namespaces_.erase(space);
  }

  Limits read_limits(Value spec) const {
    Limits limits{Scopes(spec)};
    for (const Value entry : spec["hard"]) {
      const std::optional<std::string_view> name = resource_of(entry.key());
      if (!name) continue;
      const Resource resource = host_.resource(*name);
      const std::optional<Quantity> hard = host_.parse_quantity(resource, entry.text());
      if (!hard)
        throw Refusal(concat("spec.hard.", entry.key(), ": \"", entry.text(), "\" is not a quantity"));
      limits.hard.set(resource, std::min(*hard, limits.hard.find(resource).value_or(*hard)));
    }
    return limits;
  }

  bool has_extended_resource(Amounts amounts) const {
    return std::any_of(amounts.begin(), amounts.end(), [this](Amount amount) {
      return host_.name_of(amount.resource).find('/') != std::string_view::npos;
    });
  }

  template <typename Applies>
  Objection check(Request& request, Amounts reserved, const Applies& applies) const {
    // The API server enforces a quota on Kubernetes' own resources too, so those need not wait.
    if (Objection objection = forbidden_.objection(); objection && has_extended_resource(request.amounts))
      return objection;
    const auto space = namespaces_.find(text(request.job->namespace_name));
    if (space == namespaces_.end()) return std::nullopt;
    for (const auto& quota : space->second.quotas) {
      const Limits& limits = quota.second;
      if (!limits.problem.empty())
        return concat("ResourceQuota ", space->first, "/", quota.first, " cannot be read: ", limits.problem);
      if (!applies(limits.scopes)) continue;
      for (const Amount need : Amounts(request.amounts)) {
        const std::optional<Quantity> hard = limits.hard.find(need.resource);
        if (!hard) continue;
        const Quantity left =
            hard->beyond(used(space->second, limits.scopes, need.resource) + reserved[need.resource]);
        if (need.quantity <= left) continue;
        retry_when_a_charge_ends(space->second);
        return refuse(host_, request, {need, left, *hard, "the limit"},
                      [&] { return concat("ResourceQuota ", space->first, "/", quota.first); });
      }
    }
    return std::nullopt;
  }

  void retry_when_a_charge_ends(const Namespace& space) const {
    std::optional<int64_t> next;
    for (const auto& [uid, pod] : space.terminating) {
      if (pod.charged_until >= host_.cluster().now)
        next = std::min(pod.charged_until, next.value_or(pod.charged_until));
    }
    if (next) host_.retry_at((Quantity(*next) + Quantity(1)).units());
  }

  Quantity used(const Namespace& space, const Scopes& scopes, Resource resource) const {
    Quantity sum;
    for (const auto& [traits, usage] : space.usage) {
      if (scopes.include(traits)) sum += usage[resource];
    }
    for (const auto& [uid, pod] : space.terminating) {
      if (pod.charged_until < host_.cluster().now && scopes.include(pod.traits)) sum -= pod.charge[resource];
    }
    return sum;
  }

  Host host_;
  Namespaces namespaces_;
  ForbiddenKinds forbidden_;
  Resources nothing_;
};

}  // namespace

SCORIA_EXPORT(ResourceQuotas)
