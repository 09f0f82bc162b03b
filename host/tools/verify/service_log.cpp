#include "tools/verify/service_log.hpp"

#include "core/loader/tables.hpp"
#include "scoria/value.hpp"

namespace scoria::host::verify {
namespace {

/// The tables of all instances have the same functions.
scoria_host real_services;

void note_expiry(ServiceLog& log, int64_t time) {
  log.first_expiry = std::min(log.first_expiry.value_or(time), time);
}

void note_invalidation(ServiceLog& log) {
  log.forgets_node_answers = log.forgets_keys = true;
}

template <typename Name>
void note_stale_node(ServiceLog& log, Name /*node*/) {
  log.forgets_node_answers = true;
}

void note_stale_keys(ServiceLog& log, const scoria_queue* /*queue*/) {
  log.forgets_keys = true;
}

void note_timer(ServiceLog& log, int64_t time) {
  log.timer = time != 0 ? std::optional(time) : std::nullopt;
}

void note_state_change(ServiceLog& log) {
  ++log.state_changes;
}

void note_event(ServiceLog& log, const scoria_event* theirs) {
  const auto event = copy_table<scoria_event>(theirs);
  const std::string_view name = Value(event.object)["metadata"]["name"].text();
  log.event_messages[concat(event.reason, " about ", event.kind, " ", name)].emplace(text(event.message));
}

void note_proposal(ServiceLog& log, const scoria_pod* pod, scoria_str /*reason*/) {
  if (pod == nullptr) return;
  log.proposals.push_back({concat(pod->namespace_name, "/", pod->name), pod->node != nullptr, log.in_trial});
}

template <auto Service, auto Note, typename... Args>
void pass_on(void* context, Args... args) {
  Note(ServiceLog::get(), args...);
  (real_services.*Service)(context, args...);
}

template <auto Service, auto Note>
void watch_service(scoria_host& table) {
  table.*Service = pass_on<Service, Note>;
}

}  // namespace

ServiceLog& ServiceLog::get() {
  static ServiceLog only;
  return only;
}

void ServiceLog::intercept(scoria_host& table) {
  real_services = table;
  watch_service<&scoria_host::valid_until, note_expiry>(table);
  watch_service<&scoria_host::retry_at, note_expiry>(table);
  watch_service<&scoria_host::invalidate, note_invalidation>(table);
  watch_service<&scoria_host::filter_again, note_stale_node<uint32_t>>(table);
  watch_service<&scoria_host::score_again, note_stale_node<uint32_t>>(table);
  watch_service<&scoria_host::rediscover, note_stale_node<scoria_str>>(table);
  watch_service<&scoria_host::order_again, note_stale_keys>(table);
  watch_service<&scoria_host::set_timer, note_timer>(table);
  watch_service<&scoria_host::state_changed, note_state_change>(table);
  watch_service<&scoria_host::event, note_event>(table);
  watch_service<&scoria_host::propose_eviction, note_proposal>(table);
}

}  // namespace scoria::host::verify
