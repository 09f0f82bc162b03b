#include "core/loader/host_services.hpp"

#include "base/json/reader.hpp"
#include "base/text.hpp"
#include "core/loader/containment/subject.hpp"
#include "core/loader/tables.hpp"

namespace scoria::host {

namespace {

/// The plugins may make no more events or proposals than this between two decisions. Further ones are
/// dropped.
constexpr size_t most_queued_requests = 1024;
constexpr size_t longest_event_reason = 128;
constexpr size_t longest_eviction_reason = 512;

Millis next_second(Millis now) {
  constexpr Millis second = 1000;
  return (now / second + 1) * second;
}

}  // namespace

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
      table_{.struct_size = SCORIA_SIZE_THROUGH(scoria_host, propose_eviction),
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
             .provide_again = Service<&HostServices::provide_again>::call,
             .valid_until = Service<&HostServices::valid_until>::call,
             .order_again = Service<&HostServices::order_again>::call,
             .set_timer = Service<&HostServices::set_timer>::call,
             .state_changed = Service<&HostServices::state_changed>::call,
             .event = Service<&HostServices::event>::call,
             .propose_eviction = Service<&HostServices::propose_eviction>::call} {}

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
  if (role == ResourceRole::Model) return uint32_t{SCORIA_RESOURCE_ON_CARD} | uint32_t{SCORIA_RESOURCE_MODEL};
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

void HostServices::valid_until(int64_t time) {
  // An answer that has expired already is asked for again in a second, and not for ever.
  const Millis now = cluster_.now();
  hooks_.expiries.push_back(
      {time > now ? std::min(time, unknown_end) : next_second(now), log_.plugin_name()});
}

void HostServices::order_again(const scoria_queue* queue) {
  hooks_.stale_orders.emplace(queue != nullptr ? text(queue->name) : "");
}

void HostServices::set_timer(int64_t time) {
  if (time == 0) {
    hooks_.timers.erase(log_.plugin_name());
    return;
  }
  // No timer fires twice within one second of the clock, so a time that is always past cannot keep the host
  // busy. One that is due stays so, or a stream of calls could put it off for ever.
  const Millis now = cluster_.now();
  const auto [timer, is_new] = hooks_.timers.try_emplace(log_.plugin_name());
  if (is_new || timer->second > now || time > now)
    timer->second = std::clamp(time, next_second(now), unknown_end);
}

void HostServices::state_changed() {
  hooks_.state_changed = true;
}

void HostServices::event(const scoria_event* theirs) {
  const auto event = copy_table<scoria_event>(theirs);
  const Value metadata = Value(event.object)["metadata"];
  if (metadata["name"].text().empty() || event.kind.size == 0 || event.api_version.size == 0)
    throw std::out_of_range("its event is about no object with an API version, a kind and a name");
  if (event.reason.size == 0 || event.reason.size > longest_event_reason ||
      !is_alnum_or(text(event.reason), ""))
    throw std::out_of_range(
        concat("the reason of its event, \"", abridged(text(event.reason)), "\", is not one word"));
  if (hooks_.events.size() >= most_queued_requests) return;
  WarningEvent told{
      concat(event.api_version),
      concat(event.kind),
      {concat(metadata["namespace"].text()), concat(metadata["name"].text()), concat(metadata["uid"].text())},
      concat(event.reason),
      concat(log_.plugin_name(), ": ", event.message),
      event.is_warning == 0};
  if (!is_repeat(told)) hooks_.events.push_back(std::move(told));
}

/// The API server turns a repeat away too, but each would cost a request and a line in the log.
bool HostServices::is_repeat(const WarningEvent& event) {
  constexpr Millis memory = 60'000;
  constexpr size_t most_remembered = 16'384;
  if (cluster_.now() >= events_forgotten_at_ + memory || recent_events_.size() == most_remembered) {
    recent_events_.clear();
    events_forgotten_at_ = cluster_.now();
  }
  const ObjectName& object = event.object;
  KeyHash hash(event.kind);
  hash.add(object.namespace_name).add(object.name).add(object.uid).add(event.reason).add(event.message);
  return !recent_events_.insert(hash.key()).second;
}

void HostServices::propose_eviction(const scoria_pod* pod, scoria_str words) {
  if (pod == nullptr) throw std::out_of_range("it proposed to evict a NULL pod");
  if (words.size == 0) throw std::out_of_range("it proposed an eviction without a reason");
  if (hooks_.proposed_evictions.size() >= most_queued_requests) return;
  hooks_.proposed_evictions.push_back(
      {concat(pod->uid), log_.plugin_name(), abridged(text(words), longest_eviction_reason)});
}

void HostServices::withdraw_proposals() {
  std::erase_if(hooks_.proposed_evictions, [this](const Hooks::ProposedEviction& proposal) {
    return proposal.plugin == log_.plugin_name();
  });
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
