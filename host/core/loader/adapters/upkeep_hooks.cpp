// Adapts the upkeep hook: the timer, durable state and metrics.
#include <spdlog/spdlog.h>
#include <array>

#include <cmath>
#include <map>
#include <set>

#include "base/json/reader.hpp"
#include "base/text.hpp"
#include "core/loader/adapters/adapters.hpp"

namespace scoria::host {
namespace {

constexpr size_t most_samples = 10'000;
constexpr size_t most_labels = 32;
constexpr Millis pause_after_timer_fault = 60'000;

/// The host has families scoria_plugin_NAME of its own, about all plugins.
constexpr auto reserved_metrics = std::to_array<std::string_view>(
    {"calls_total", "faults_total", "incidents", "quarantined", "seconds_total", "taken_out"});

void write_state(std::optional<std::string>& state, scoria_str json) {
  if (state) throw std::out_of_range("it wrote its state twice");
  if (json.size > SCORIA_MAX_STATE)
    throw std::out_of_range(
        concat("its state has ", json.size, " bytes, and the limit is ", int{SCORIA_MAX_STATE}));
  if (!parse_json(text(json))) throw std::out_of_range("its state is not JSON");
  state = text(json);
}

std::string metric_name(scoria_str given) {
  const std::string_view name = text(given);
  if (name.empty() || name.front() < 'a' ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string_view::npos)
    throw std::out_of_range(concat("\"", name, "\" is no name of a metric or a label"));
  return std::string(name);
}

std::string metric_text(scoria_str given, std::string_view metric) {
  const bool is_ascii = std::ranges::all_of(text(given), [](char each) { return (each & 0x80) == 0; });
  // The JSON writer replaces whatever is not UTF-8.
  if (!is_ascii && parse_json(json_string(text(given))).value_or(Document()).root().text() != text(given))
    throw std::out_of_range(concat("its metric ", metric, " has a text that is not UTF-8"));
  return concat(given);
}

/// The result is sorted. Prometheus takes a label with an empty value for none, so it lacks those.
StringPairs labels_of(const scoria_metric& raw) {
  if (raw.label_count > most_labels)
    throw std::out_of_range(concat("its metric ", raw.name, " has more than ", most_labels, " labels"));
  const std::span texts = items_of(raw.labels, 2 * raw.label_count, "labels");
  std::set<std::string> names = {"plugin"};
  StringPairs labels;
  for (size_t i = 0; i < texts.size(); i += 2) {
    if (!names.insert(metric_name(texts[i])).second)
      throw std::out_of_range(concat("its metric ", raw.name, " has the label ", texts[i], " twice"));
    if (texts[i + 1].size > 0) labels.emplace_back(text(texts[i]), metric_text(texts[i + 1], text(raw.name)));
  }
  std::ranges::sort(labels);
  return labels;
}

struct Samples {
  std::vector<PluginMetric> list;
  std::set<std::pair<std::string, StringPairs>> series;
  std::map<std::string, bool> is_counter;
};

/// Prometheus drops a whole scrape for one sample that is malformed or repeated.
void add_sample(Samples& samples, const scoria_metric* theirs) {
  const auto raw = copy_table<scoria_metric>(theirs);
  PluginMetric metric{metric_name(raw.name), metric_text(raw.help, text(raw.name)), raw.is_counter != 0,
                      labels_of(raw), raw.value};
  const auto refuse = [&](std::string_view problem) {
    throw std::out_of_range(concat("its metric ", metric.name, " ", problem));
  };
  if (std::ranges::count(reserved_metrics, metric.name) > 0) refuse("has the name of one of the host's");
  if (!std::isfinite(metric.value)) refuse("is no number");
  if (metric.is_counter && metric.value < 0) refuse("is a counter below zero");
  if (samples.is_counter.try_emplace(metric.name, metric.is_counter).first->second != metric.is_counter)
    refuse("is both a counter and a gauge");
  if (!samples.series.emplace(metric.name, metric.labels).second) refuse("has the same sample twice");
  if (samples.list.size() == most_samples)
    throw std::out_of_range(concat("it gave more than ", most_samples, " samples"));
  samples.list.push_back(std::move(metric));
}

class UpkeepAdapter final : public Adapter<UpkeepHook, scoria_upkeep> {
 public:
  UpkeepAdapter(Instance& instance, const scoria_upkeep& table, Hooks& hooks)
      : Adapter(instance, table),
        hooks_(hooks),
        judges_nodes_(instance.offers(SCORIA_PREDICATE) || instance.offers(SCORIA_SCORE) ||
                      instance.offers(SCORIA_DEVICE)),
        gives_keys_(instance.offers(SCORIA_JOB_ORDER)) {
    if (table.save == nullptr && table.restore == nullptr) return;
    require(table.save, "upkeep", "save");
    require(table.restore, "upkeep", "restore");
  }

  void fire_timer(Millis due) override {
    if (table().timer == nullptr) return;
    const Status status = call("upkeep.timer", table().timer,
                               {SCORIA_SIZE_THROUGH(scoria_timer_args, due), due}, Refusal::Fault);
    // The call may have failed before it set the next time, and one fault must not stop the timer for good.
    if (!status.ok()) hooks_.timers.try_emplace(name(), cluster().now() + pause_after_timer_fault);
  }

  std::string state_name() const override {
    return table().save != nullptr ? instance().library().description().id : "";
  }

  std::optional<std::string> save() override {
    using State = Sink<std::optional<std::string>>;
    std::optional<std::string> state;
    if (table().save == nullptr) return state;
    State sink{instance(), state};
    const Status status = call(
        "upkeep.save", table().save,
        {SCORIA_SIZE_THROUGH(scoria_save_args, write), &sink, State::callback<write_state>}, Refusal::Fault);
    if (status.kind == Status::Yes && !state) instance().fault("upkeep.save", "it wrote no state");
    return status.kind == Status::Yes ? state : std::nullopt;
  }

  Status restore(Value state, Millis saved) override {
    if (table().restore == nullptr) return {Status::Skip};
    // The plugin made these without its state.
    instance().services().withdraw_proposals();
    Status status = call("upkeep.restore", table().restore,
                         {SCORIA_SIZE_THROUGH(scoria_restore_args, saved), state.raw(), saved});
    if (status.kind == Status::Yes) forget_answers();
    if (status.kind == Status::No)
      spdlog::warn("{} starts without its stored state, which is left as it is: {}", name(),
                   printable(status.message));
    return status;
  }

  std::vector<PluginMetric> metrics() override {
    if (table().report == nullptr) return {};
    Samples samples;
    Sink<Samples> sink{instance(), samples};
    const Status status =
        call("upkeep.report", table().report,
             {SCORIA_SIZE_THROUGH(scoria_report_args, add), &sink, Sink<Samples>::callback<add_sample>},
             Refusal::Fault);
    return status.kind == Status::Yes ? std::move(samples.list) : std::vector<PluginMetric>();
  }

 private:
  void forget_answers() {
    if (judges_nodes_) {
      hooks_.invalidate = true;
      hooks_.invalidating_plugins.insert(name());
    }
    if (!gives_keys_) return;
    hooks_.stale_orders.emplace();
    for (const Queue* queue : cluster().queues.ordered()) hooks_.stale_orders.insert(queue->name);
  }

  Hooks& hooks_;
  bool judges_nodes_;
  bool gives_keys_;
};

}  // namespace

void add_upkeep_hooks(Instance& instance, Hooks& hooks) {
  if (const auto table = instance.table<scoria_upkeep>(SCORIA_UPKEEP))
    hooks.upkeeps.push_back(std::make_unique<UpkeepAdapter>(instance, *table, hooks));
}

}  // namespace scoria::host
