#include "core/loader/host_services.hpp"

#include "base/json/reader.hpp"

namespace scoria::host {

/// Makes a C function of a method.
template <typename Result, typename... Args, Result (HostServices::*Method)(Args...)>
struct HostServices::Service<Method> {
  static Result call(void* context, Args... args) noexcept {
    HostServices& services = *static_cast<HostServices*>(context);
    return services.catching([&] { return (services.*Method)(args...); });
  }
};

HostServices::HostServices(Cluster& cluster, Hooks& hooks, PluginLog& log)
    : cluster_(cluster),
      hooks_(hooks),
      log_(log),
      table_{.struct_size = SCORIA_SIZE_THROUGH(scoria_host, provide_again),
             .context = this,
             .cluster = &cluster.view,
             .log = Service<&HostServices::log>::call,
             .explain = Service<&HostServices::explain>::call,
             .reason = Service<&HostServices::reason>::call,
             .resource = Service<&HostServices::resource>::call,
             .resource_name = Service<&HostServices::resource_name>::call,
             .resource_flags = Service<&HostServices::resource_flags>::call,
             .parse_quantity = Service<&HostServices::parse_quantity>::call,
             .format_quantity = Service<&HostServices::format_quantity>::call,
             .parse_json = Service<&HostServices::parse_json>::call,
             .invalidate = Service<&HostServices::invalidate>::call,
             .retry_at = Service<&HostServices::retry_at>::call,
             .rediscover = Service<&HostServices::rediscover>::call,
             .sign_again = Service<&HostServices::sign_again>::call,
             .filter_again = Service<&HostServices::filter_again>::call,
             .score_again = Service<&HostServices::score_again>::call,
             .provide_again = Service<&HostServices::provide_again>::call} {}

Resource HostServices::known(scoria_resource id) const {
  if (id >= cluster_.resources.size()) throw std::out_of_range(concat("no resource has the number ", id));
  return id;
}

void HostServices::log(uint32_t level, scoria_str words) {
  log_.write(level, text(words));
}

void HostServices::explain(scoria_str words) {
  call_.explanation = text(words);
}

scoria_reason HostServices::reason(scoria_str words, uint32_t flags) {
  if ((flags & SCORIA_REASON_PASSING) != 0) return cluster_.reasons.passing_code(text(words), flags);
  return cluster_.reasons.code(text(words), (flags & SCORIA_REASON_EVICTION_HELPS) != 0,
                               (flags & SCORIA_REASON_ANY_NODE) != 0, flags);
}

scoria_resource HostServices::resource(scoria_str name) {
  return cluster_.resource(text(name));
}

scoria_str HostServices::resource_name(scoria_resource id) {
  return to_abi(cluster_.resources.name(known(id)));
}

uint32_t HostServices::resource_flags(scoria_resource id) {
  const ResourceRole role = cluster_.resources.role(known(id));
  return role == ResourceRole::OnCard || role == ResourceRole::Cards ? SCORIA_RESOURCE_ON_CARD : 0;
}

scoria_status HostServices::parse_quantity(scoria_resource id, scoria_str spelling, int64_t* value) {
  const std::optional<Quantity> quantity = cluster_.resources.parse(known(id), text(spelling));
  if (!quantity) return SCORIA_REFUSE;
  *value = quantity->units();
  return SCORIA_OK;
}

scoria_str HostServices::format_quantity(scoria_resource id, int64_t value) {
  return to_abi(call_.texts.emplace_front(cluster_.resources.format(known(id), Quantity(value))));
}

const scoria_value* HostServices::parse_json(scoria_str json) {
  std::optional<Document> document = host::parse_json(text(json));
  return document ? call_.documents.emplace_back(std::move(*document)).root().raw() : nullptr;
}

void HostServices::invalidate() {
  hooks_.invalidate = true;
  hooks_.invalidating_plugins.insert(log_.plugin_name());
}

void HostServices::retry_at(int64_t time) {
  ++hooks_.retries_asked;
  Hooks::Retry retry{time, log_.plugin_name()};
  if (hooks_.retries.empty() || hooks_.retries.back() != retry) hooks_.retries.push_back(std::move(retry));
}

void HostServices::rediscover(scoria_str node_name) {
  if (cluster_.nodes.find(text(node_name)) != nullptr) hooks_.stale_nodes.emplace(text(node_name));
}

void HostServices::provide_again(scoria_str node_name) {
  if (node_name.size == 0 || cluster_.nodes.find(text(node_name)) != nullptr)
    hooks_.stale_supplies.emplace(text(node_name));
}

void HostServices::sign_again(const scoria_pod* pod) {
  if (pod == nullptr) throw std::out_of_range("it asked to sign a NULL pod again");
  hooks_.pods_to_sign.emplace(text(pod->uid));
}

void HostServices::forget_answers_about(uint32_t node) {
  if (node >= cluster_.nodes.slots()) throw std::out_of_range(concat("no node has the index ", node));
  cluster_.nodes.log().note(node);
}

void HostServices::filter_again(uint32_t node) {
  forget_answers_about(node);
  hooks_.answers_changed = true;
}

void HostServices::score_again(uint32_t node) {
  if (node == SCORIA_EVERY_NODE) {
    hooks_.scores_changed = true;
  } else {
    forget_answers_about(node);
  }
}

}  // namespace scoria::host
