#include <utility>

#include "loads.hpp"
#include "scoria/plugin.hpp"

namespace {

using namespace scoria;
using namespace scoria::usage;

std::string source_name(Measure measure) {
  return concat("usage-", measure_keys[measure]);
}

/// GPU load counts only for these pods.
bool uses_gpus(Host host, const Pod& pod) {
  const auto is_nvidias = [host](Amount amount) {
    return amount.quantity.positive() && host.name_of(amount.resource).starts_with("nvidia.com/");
  };
  const Amounts request(pod.request);
  return wants_cards(host, pod) || !Value(pod.spec)["resourceClaims"].empty() ||
         std::any_of(request.begin(), request.end(), is_nvidias);
}

class Thresholds {
 public:
  Thresholds(Host host, const Arguments& arguments) : arguments_(arguments) {
    for (const Measure measure : measures) {
      const std::string words =
          concat(measure_words[measure], " load above ", arguments.thresholds[measure], "%");
      measured_[measure] = host.reason(concat("with ", words));
      expected_[measure] = host.reason(concat("expecting ", words, " from new pods"));
    }
  }

  /// GPU load is judged last, so the verdicts with and without it differ only where it is too high.
  Reason verdict(const NodeLoad& loads, bool with_gpus) const {
    for (const Measure measure : measures) {
      const std::optional<Load>& load = loads[measure];
      if (!load || (measure == Gpu && !with_gpus)) continue;
      const int64_t threshold = arguments_.thresholds[measure] * one_percent;
      if (load->measured > threshold) return measured_[measure];
      if (arguments_.filters_estimates && load->expected() > threshold) return expected_[measure];
    }
    return 0;
  }

 private:
  const Arguments& arguments_;
  ByMeasure<Reason> measured_{};
  ByMeasure<Reason> expected_{};
};

class LoadFilter : public NodeFilter {
 public:
  LoadFilter(Host host, const Loads& loads, const Thresholds& thresholds, bool with_gpus)
      : host_(host), loads_(loads), thresholds_(thresholds), with_gpus_(with_gpus) {}

  void filter(std::span<const uint32_t> nodes, std::span<Reason> reasons) const override {
    for (size_t i = 0; i < nodes.size(); ++i)
      reasons[i] = thresholds_.verdict(loads_.of(host_.node(nodes[i])), with_gpus_);
  }

 private:
  Host host_;
  const Loads& loads_;
  const Thresholds& thresholds_;
  bool with_gpus_;
};

class LoadScore : public NodeScore {
 public:
  LoadScore(Host host, const Loads& loads, ByMeasure<double> weights)
      : host_(host), loads_(loads), weights_(weights) {}

  void score(std::span<const uint32_t> nodes, std::span<int32_t> scores) const override {
    for (size_t i = 0; i < nodes.size(); ++i)
      scores[i] =
          to_score(1 - mean_of(loads_.of(host_.node(nodes[i])), weights_, &Load::expected).value_or(1));
  }

 private:
  Host host_;
  const Loads& loads_;
  ByMeasure<double> weights_;
};

class Usage : public Predicate,
              public Scorer,
              public ObjectObserver,
              public TimerHandler,
              public MetricReporter {
 public:
  static Description describe() {
    return {.id = "usage",
            .summary = "Keeps pods off nodes that Prometheus measures as busy, and prefers the least busy",
            .arguments = Arguments::describe()};
  }

  Usage(Host host, Value arguments) : host_(host), arguments_(host, arguments) {}

  std::span<const scoria_api_kind> kinds() const override { return {&PolledSource::kind, 1}; }

  std::vector<PolledSource> polled_sources() const override {
    std::vector<PolledSource> sources;
    for (const Measure measure : measures) {
      if (arguments_.address.empty() || !arguments_.uses(measure)) continue;
      sources.push_back({source_name(measure), query_url(arguments_.address, arguments_.queries[measure]),
                         static_cast<uint32_t>(arguments_.interval / 1000), arguments_.token_file,
                         arguments_.ca_file});
    }
    return sources;
  }

  /// After a failed poll, the last reading counts until it is too old.
  void observe_object(const scoria_object_args& change) override {
    const Value object(change.object);
    for (const Measure measure : measures) {
      if (text(change.name) != source_name(measure) || !arguments_.uses(measure) || object["error"]) continue;
      if (object) {
        take_answer(measure, object);
      } else {
        replace(measure, {});
      }
    }
    set_timer();
  }

  void on_timer() override {
    for (const Measure measure : measures) {
      const Reading& reading = loads_.readings[measure];
      if (reading.percent_by_node.empty() || !is_stale(reading)) continue;
      host_.warn(concat("the ", measure_words[measure], " load is older than max_age, and no longer counts"));
      replace(measure, {});
    }
    set_timer();
  }

  void report_metrics(MetricWriter metrics) override {
    for (const Measure measure : measures) {
      if (!arguments_.uses(measure)) continue;
      metrics.gauge("measured_nodes", "The nodes whose load is known.", measured_nodes(measure),
                    {{"measure", measure_keys[measure]}});
    }
  }

  bool sign_filter(const Pod& pod, Signature signature) override {
    return sign_score(pod, signature) && std::ranges::min(arguments_.thresholds) < 100;
  }

  std::unique_ptr<NodeFilter> prepare_filter(const Pod& pod) override {
    return std::make_unique<LoadFilter>(host_, loads_, thresholds_, uses_gpus(host_, pod));
  }

  bool sign_score(const Pod& pod, Signature signature) override {
    signature.add_text(uses_gpus(host_, pod) ? "gpu" : "");
    return true;
  }

  std::unique_ptr<NodeScore> prepare_score(const Pod& pod) override {
    // The constructor cannot object, since `scoria plugin list` creates every plugin with its defaults.
    if (arguments_.address.empty() && std::ranges::all_of(loads_.readings, is_empty))
      host_.warn("it knows no load, and does nothing; set its argument address");
    ByMeasure<double> weights = arguments_.weights;
    if (!uses_gpus(host_, pod)) weights[Gpu] = 0;
    return std::make_unique<LoadScore>(host_, loads_, weights);
  }

 private:
  static bool is_empty(const Reading& reading) { return reading.percent_by_node.empty(); }
  bool is_stale(const Reading& reading) const {
    return reading.time + arguments_.max_age <= host_.cluster().now;
  }

  std::vector<const Node*> nodes() const {
    std::vector<const Node*> present(host_.cluster().nodes,
                                     host_.cluster().nodes + host_.cluster().node_count);
    std::erase(present, nullptr);
    return present;
  }

  /// A wrong query gives an unreadable answer at every poll, of which only the first is reported.
  void take_answer(Measure measure, Value object) {
    try {
      Reading reading = read_answer(object);
      replace(measure, is_stale(reading) ? Reading() : std::move(reading));
      warn_if_useless(measure);
      complaints_[measure].clear();
    } catch (const Refusal& refusal) {
      if (std::exchange(complaints_[measure], refusal.what()) != refusal.what()) throw;
    }
  }

  /// Only the nodes whose load has changed are judged again, and only a new verdict wakes waiting jobs.
  void replace(Measure measure, Reading reading) {
    const std::vector<const Node*> present = nodes();
    std::vector<NodeLoad> before;
    before.reserve(present.size());
    for (const Node* node : present) before.push_back(loads_.of(*node));
    loads_.readings[measure] = std::move(reading);
    for (size_t i = 0; i < present.size(); ++i) {
      const NodeLoad after = loads_.of(*present[i]);
      if (thresholds_.verdict(before[i], true) != thresholds_.verdict(after, true)) {
        host_.filter_again(present[i]->index);
      } else if (before[i] != after) {
        host_.score_again(present[i]->index);
      }
    }
  }

  void set_timer() const {
    int64_t first = 0;
    for (const Reading& reading : loads_.readings) {
      const int64_t end = reading.time + arguments_.max_age;
      if (!is_empty(reading) && (first == 0 || end < first)) first = end;
    }
    host_.set_timer(first);
  }

  int measured_nodes(Measure measure) const {
    const auto& percents = loads_.readings[measure].percent_by_node;
    return static_cast<int>(std::ranges::count_if(
        nodes(), [&](const Node* node) { return percents.contains(text(node->name)); }));
  }

  /// Many installations label their series with a node's address, and not with its name.
  void warn_if_useless(Measure measure) const {
    const Reading& reading = loads_.readings[measure];
    if (is_empty(reading) || nodes().empty() || measured_nodes(measure) > 0) return;
    host_.warn(
        concat("the ", measure_words[measure], " load is for no node of the cluster, but for names such as ",
               json_quoted(reading.percent_by_node.begin()->first), "; set queries.", measure_keys[measure]));
  }

  Host host_;
  Arguments arguments_;
  Loads loads_{host_, arguments_};
  Thresholds thresholds_{host_, arguments_};
  ByMeasure<std::string> complaints_;
};

}  // namespace

SCORIA_EXPORT(Usage)
