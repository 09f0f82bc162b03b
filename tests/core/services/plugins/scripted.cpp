// Uses each service of the ABI 1.1, rightly or wrongly, as the annotations of the namespace `script` say.
#include <array>
#include <csignal>
#include <map>

#include "scoria/plugin.hpp"

namespace {

using namespace scoria;

class Closed : public NodeFilter {
 public:
  Closed(Host host, int64_t until) : host_(host), until_(until) {}

  void filter(std::span<const uint32_t> /*nodes*/, std::span<Reason> reasons) const override {
    if (host_.cluster().now >= until_) return;
    host_.valid_until(until_);
    std::ranges::fill(reasons, host_.reason("closed"));
  }

 private:
  Host host_;
  int64_t until_;
};

class Scripted : public ObjectObserver,
                 public PlacementObserver,
                 public Predicate,
                 public JobOrder,
                 public QueueOrder,
                 public Quota,
                 public MoveRule,
                 public TimerHandler,
                 public StatefulPlugin,
                 public MetricReporter {
 public:
  static Description describe() {
    return {.id = "test.scripted",
            .arguments = {{"queues_first", SCORIA_ARGUMENT_BOOLEAN, "false"},
                          {"source", SCORIA_ARGUMENT_TABLE, "{}"}}};
  }

  Scripted(Host host, Value arguments) : host_(host), arguments_(arguments) {}

  std::span<const scoria_api_kind> kinds() const override {
    static constexpr std::array<scoria_api_kind, 2> all{
        {{SCORIA_STR("v1"), SCORIA_STR("Namespace"), SCORIA_STR("namespaces")}, PolledSource::kind}};
    return std::span(all).first(arguments_["source"]["listed"].boolean() == true ? 2 : 1);
  }

  std::vector<PolledSource> polled_sources() const override {
    const Value source = arguments_["source"];
    const PolledSource one{concat(source["name"].text()), concat(source["url"].text()),
                           static_cast<uint32_t>(source["seconds"].integer().value_or(60))};
    return {static_cast<size_t>(source["copies"].integer().value_or(0)), one};
  }

  void observe_object(const scoria_object_args& change) override {
    if (text(change.name) != "script") return;
    script_.clear();
    for (const Value line : Value(change.object)["metadata"]["annotations"])
      script_.emplace(line.key(), line.text());
    if (has("timer")) host_.set_timer(number("timer"));
    if (has("order_again")) {
      host_.order_again();
      for (const Queue* queue : host_.queues()) host_.order_again(queue);
    }
    if (has("event")) {
      host_.event(has("normal") ? Host::EventType::Normal : Host::EventType::Warning, "v1", "Namespace",
                  has("no_object") ? nullptr : change.object, word("event"), word("message"));
    }
    if (!has("timer")) propose();
  }

  void observe_placement(const scoria_placement_args& placement) override {
    if (placement.event == SCORIA_POD_EVICTED) seen_["eviction"] = concat(placement.eviction);
  }

  bool sign_filter(const Pod& /*pod*/, Signature /*signature*/) override { return has("closed_until"); }
  std::unique_ptr<NodeFilter> prepare_filter(const Pod& /*pod*/) override {
    if (!has("in_prepare")) return std::make_unique<Closed>(host_, number("closed_until"));
    if (host_.cluster().now >= number("closed_until")) return nullptr;
    host_.valid_until(number("closed_until"));
    throw Refusal("closed");
  }

  int64_t job_key(const Job& job) override { return job.pod_count > 0 ? key_of(job.pods[0]->name) : 1; }
  int64_t queue_key(const Queue& queue) override { return key_of(queue.name); }
  bool orders_queues_first() const override { return arguments_["queues_first"].boolean() == true; }

  bool wants_placement() const override { return true; }
  Objection admit(Request& /*request*/) override { return std::nullopt; }
  Objection charge(Request& request) override {
    if (request.node == nullptr) return std::nullopt;
    std::string place = concat(request.node->name);
    for (const scoria_offer& offer : std::span(request.offers, request.offer_count)) {
      place += concat(" ", host_.name_of(offer.inventory->count_resource));
      for (const scoria_grant& grant : std::span(offer.grants, offer.grant_count))
        place += concat(" ", offer.inventory->specs[grant.card]->id, ":", grant.memory);
    }
    seen_["charge"] = place;
    if (!has("only") || place.find(word("only")) != std::string::npos) return std::nullopt;
    return concat("only ", word("only"), " will do");
  }

  bool movable(const Pod& pod) override {
    if (has("movable_fails")) throw std::runtime_error("as told");
    return text(pod.name) == word("movable");
  }
  Objection permit(const scoria_victim_args& eviction) override {
    seen_["permit"] = concat(eviction.kind, " ", eviction.count, " ", eviction.whole_gang);
    if (has("guard_fails")) throw std::runtime_error("as told");
    return has("guard") ? Objection("guarded") : std::nullopt;
  }

  void on_timer() override {
    seen_["firings"] = concat(++firings_);
    if (has("timer_crashes")) std::raise(SIGSEGV);
    if (has("again")) host_.set_timer(number("again"));
    propose();
  }

  std::string save_state() override {
    const auto size = static_cast<size_t>(number("state_size"));
    if (size > 0) return json_quoted(std::string(size - 2, 'x'));
    return has("state") ? word("state") : json_quoted(word("first"));
  }
  void restore_state(Value state, int64_t saved) override {
    if (state.text() == "unknown") throw Refusal("it is too new");
    if (state.text() == "poison") throw std::runtime_error("as told");
    script_["first"] = state.text();
    seen_["saved"] = concat(saved);
  }

  void report_metrics(MetricWriter metrics) override {
    for (const auto& [what, value] : seen_) metrics.gauge("seen", "", 1, {{"value", value}, {"what", what}});
    const std::string flaw = word("metric");
    if (has("metric_name")) metrics.gauge(word("metric_name"), "", 1);
    if (has("label")) metrics.gauge("a", "", 1, {{word("label"), "1"}, {"b", "2"}});
    if (flaw == "not a number") metrics.gauge("a", "", std::nan(""));
    if (flaw == "negative") metrics.counter("a", "", -1);
    if (flaw == "not UTF-8") metrics.gauge("a", "", 1, {{"b", "\xFF"}});
    if (flaw == "text") metrics.gauge("a", "\"\xC3\xA9\"\n", 1, {{"b", "\"\xC3\xA9\"\n"}});
    if (flaw == "two types") metrics.counter("seen", "", 1);
    if (flaw == "empty label")
      metrics.gauge("seen", "", 1, {{"value", "0"}, {"what", "firings"}, {"more", ""}});
    if (flaw == "repeat") metrics.gauge("seen", "", 1, {{"what", "firings"}, {"value", "0"}});
    for (int64_t i = 0; i < number("samples"); ++i) metrics.gauge("a", "", 1, {{"b", concat(i)}});
  }

 private:
  bool has(const std::string& key) const { return script_.contains(key); }
  std::string word(const std::string& key) const { return has(key) ? script_.at(key) : ""; }
  int64_t number(const std::string& key) const { return parse_integer(word(key)).value_or(0); }

  int64_t key_of(scoria_str name) const {
    if (has("expired")) host_.valid_until(1);
    if (text(name) != word("first")) return 1;
    if (host_.cluster().now >= number("first_from")) return 0;
    host_.valid_until(number("first_from"));
    return 2;
  }

  void propose() const {
    for (const Node* node :
         std::span(host_.cluster().nodes, has("propose") ? host_.cluster().node_count : 0)) {
      for (const Pod* pod : pods_on(*node)) {
        if (text(pod->name).starts_with(word("propose")))
          host_.propose_eviction(*pod, has("reason") ? word("reason") : "as told");
      }
    }
    if (has("fail")) throw std::runtime_error("as told");
  }

  Host host_;
  Value arguments_;
  std::map<std::string, std::string> script_;
  std::map<std::string, std::string> seen_{{"firings", "0"}};
  int firings_ = 0;
};

}  // namespace

SCORIA_EXPORT(Scripted)
