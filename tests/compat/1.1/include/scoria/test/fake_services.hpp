// The scoria_host table of "scoria/test/fake_host.hpp". It carries nothing out, and records each request.
#pragma once

#include <set>
#include <utility>

#include "scoria/test/fake_cluster.hpp"

namespace scoria::test {

/// A test may read and clear any of these.
struct Requests {
  struct Event {
    bool is_warning = false;
    std::string object;  ///< It is the name alone.
    std::string reason;
    std::string message;
  };
  struct Eviction {
    std::string pod;  ///< It is the name alone.
    std::string reason;
  };

  std::vector<std::string> log;
  std::vector<Event> events;
  std::vector<Eviction> evictions;
  int64_t timer = 0;  ///< It is 0 while none is set.
  std::set<int64_t> valid_until;
  std::set<int64_t> retry_at;
  bool state_changed = false;
  /// Each call that withdraws answers adds its name and subject, such as "invalidate" or "score_again
  /// node-a".
  std::vector<std::string> withdrawals;
};

class FakeServices : public FakeCluster {
 public:
  /// A class from "scoria/hooks.hpp" can also be made directly with this, and with values from json().
  Host host() const { return Host(&table_); }
  Value json(std::string_view spelling) { return store().parse(spelling); }

  Requests requests;

 protected:
  ~FakeServices() = default;

  const scoria_host& table() const { return table_; }
  std::string take_explanation() { return std::exchange(explanation_, {}); }
  const std::string& words_of(Reason reason) const { return reasons_.at(reason); }

 private:
  static FakeServices& of(void* context) { return *static_cast<FakeServices*>(context); }

  static void withdraw(void* context, std::string_view service, std::string_view subject) {
    of(context).requests.withdrawals.push_back(concat(service, subject.empty() ? "" : " ", subject));
  }

  static std::string_view node_name(void* context, uint32_t node) {
    return node == SCORIA_EVERY_NODE ? "" : text(of(context).cluster().nodes[node]->name);
  }

  static scoria_reason code_of(void* context, scoria_str words, uint32_t /*flags*/) {
    std::vector<std::string>& known = of(context).reasons_;
    const auto code =
        static_cast<Reason>(std::find(known.begin() + 1, known.end(), text(words)) - known.begin());
    if (code == known.size()) known.emplace_back(text(words));
    return code;
  }

  static scoria_status parse_quantity(void* /*context*/, Resource id, scoria_str spelling, int64_t* value) {
    const std::optional<Quantity> amount = quantity(id, text(spelling));
    if (amount) *value = amount->units();
    return amount ? SCORIA_OK : SCORIA_REFUSE;
  }

  static scoria_str format_quantity(void* context, Resource id, int64_t value) {
    const bool in_cores = id == SCORIA_CPU && value % 1000 == 0;
    const std::string spelling = in_cores ? concat(value / 1000) : concat(value, id == SCORIA_CPU ? "m" : "");
    return to_abi(of(context).json(json_quoted(spelling)).text());
  }

  static const scoria_value* parse_json(void* context, scoria_str spelling) {
    try {
      return of(context).json(text(spelling)).raw();
    } catch (const std::invalid_argument&) {
      return nullptr;
    }
  }

  static void note_event(void* context, const scoria_event* event) {
    of(context).requests.events.push_back({event->is_warning != 0,
                                           concat(Value(event->object)["metadata"]["name"].text()),
                                           concat(event->reason), concat(event->message)});
  }

  std::string explanation_;
  std::vector<std::string> reasons_{""};
  scoria_host table_{
      .struct_size = SCORIA_SIZE_THROUGH(scoria_host, propose_eviction),
      .context = this,
      .cluster = &cluster(),
      .log = [](void* self, uint32_t /*level*/,
                scoria_str words) { of(self).requests.log.push_back(concat(words)); },
      .explain = [](void* self, scoria_str words) { of(self).explanation_ = text(words); },
      .reason = code_of,
      .resource = [](void* self, scoria_str name) { return of(self).resource(text(name)); },
      .resource_name = [](void* self, Resource id) { return to_abi(of(self).resource_name(id)); },
      .resource_flags = [](void* /*self*/, Resource /*id*/) { return 0U; },
      .parse_quantity = parse_quantity,
      .format_quantity = format_quantity,
      .parse_json = parse_json,
      .invalidate = [](void* self) { withdraw(self, "invalidate", ""); },
      .retry_at = [](void* self, int64_t time) { of(self).requests.retry_at.insert(time); },
      .rediscover = [](void* self, scoria_str node) { withdraw(self, "rediscover", text(node)); },
      .sign_again = [](void* self, const Pod* pod) { withdraw(self, "sign_again", text(pod->uid)); },
      .filter_again = [](void* self,
                         uint32_t node) { withdraw(self, "filter_again", node_name(self, node)); },
      .score_again = [](void* self, uint32_t node) { withdraw(self, "score_again", node_name(self, node)); },
      .provide_again = [](void* self, scoria_str node) { withdraw(self, "provide_again", text(node)); },
      .valid_until = [](void* self, int64_t time) { of(self).requests.valid_until.insert(time); },
      .order_again =
          [](void* self, const Queue* queue) {
            withdraw(self, "order_again", queue != nullptr ? text(queue->name) : "");
          },
      .set_timer = [](void* self, int64_t time) { of(self).requests.timer = time; },
      .state_changed = [](void* self) { of(self).requests.state_changed = true; },
      .event = note_event,
      .propose_eviction =
          [](void* self, const Pod* pod, scoria_str reason) {
            of(self).requests.evictions.push_back({concat(pod->name), concat(reason)});
          }};
};

}  // namespace scoria::test
