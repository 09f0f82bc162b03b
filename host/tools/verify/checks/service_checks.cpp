// Checks the plugin's durable state, metrics, events, proposed evictions and polled data.
#include <array>
#include <functional>
#include <map>

#include "base/json/writer.hpp"
#include "base/time.hpp"
#include "tools/verify/check.hpp"
#include "tools/verify/checks/checks.hpp"
#include "tools/verify/documents.hpp"
#include "tools/verify/isolation.hpp"
#include "tools/verify/service_log.hpp"
#include "tools/verify/transcript.hpp"

namespace scoria::host::verify {
namespace {

using Episode = std::function<void()>;

/// Schedules, evicts, and then lets two days pass in growing steps. `around` runs each episode, during which
/// the clock stands still.
void live_through(
    VerifyCluster& fixture,
    const std::function<void(const Episode&)>& around = [](const Episode& episode) { episode(); }) {
  constexpr Millis steps = 30;
  constexpr Millis unit = 20'000;
  around([&] { Transcript().play(fixture); });
  for (Millis step = 1; step <= steps; ++step) {
    fixture.simulation().apply(Clock{fixture.cluster().now() + step * step * unit});
    around([&] { fixture.simulation().run_woken_jobs(); });
  }
}

/// Members and items are sorted, since a plugin may write them in the order of a hash table.
std::string in_sorted_form(Value value) {
  if (!value.is_object() && !value.is_array()) return to_json(value);
  std::vector<std::string> parts;
  parts.reserve(value.size());
  for (const Value part : value)
    parts.push_back((value.is_object() ? json_string(part.key()) + ":" : "") + in_sorted_form(part));
  std::ranges::sort(parts);
  return value.is_object() ? concat('{', listed(parts, ","), '}') : concat('[', listed(parts, ","), ']');
}

UpkeepHook* upkeep_of(VerifyCluster& fixture) {
  return fixture.hooks().upkeeps.empty() ? nullptr : fixture.hooks().upkeeps[0].get();
}

std::string state_of(VerifyCluster& fixture) {
  return in_sorted_form(json(upkeep_of(fixture)->save().value_or("null")).root());
}

void need_state(VerifyCluster& fixture) {
  if (upkeep_of(fixture) == nullptr || upkeep_of(fixture)->state_name().empty()) skip("it saves no state");
}

Transcript survey_of(VerifyCluster& fixture) {
  Transcript transcript;
  transcript.ranks_keys = true;  // A new instance may number the same order otherwise.
  transcript.survey(fixture);
  return transcript;
}

/// Reloads the plugin as `run` does, and then restores the state once more.
void expect_round_trip(const PluginUnderTest& tested, VerifyCluster& fixture) {
  const Transcript answers = survey_of(fixture);
  const std::optional<std::string> written = upkeep_of(fixture)->save();
  if (!written) return;
  const std::string state = state_of(fixture);
  if (state != in_sorted_form(json(*written).root()))
    fail("upkeep.save wrote another state when asked again");
  answers.expect_same(survey_of(fixture), "after upkeep.save");

  VerifyCluster reloaded(tested);
  reloaded.simulation().take_over(fixture.simulation());
  const std::string first = state_of(reloaded);
  const Status status = upkeep_of(reloaded)->restore(json(*written).root(), fixture.cluster().now());
  if (!status.ok()) fail("upkeep.restore refuses the state that upkeep.save wrote: ", status.message);
  for (const auto& [restored, when] :
       {std::pair(first, "a new instance"), std::pair(state_of(reloaded), "a second restore")}) {
    if (restored != state)
      fail("upkeep.save wrote ", abridged(state), ", but ", abridged(restored), " after that went through ",
           when);
  }
  answers.expect_same(survey_of(reloaded), "in a new instance with the saved state");
}

std::string check_state(PluginUnderTest& tested) {
  constexpr size_t most_round_trips = 4;
  VerifyCluster fixture(tested);
  need_state(fixture);
  fixture.populate();
  expect_round_trip(tested, fixture);
  const std::string first = state_of(fixture);
  size_t changes = 0;
  live_through(fixture, [&](const Episode& episode) {
    const std::string before = state_of(fixture);
    episode();
    if (state_of(fixture) != before && ++changes <= most_round_trips) expect_round_trip(tested, fixture);
  });
  expect_round_trip(tested, fixture);
  if (changes > 0 && ServiceLog::get().state_changes == 0)
    fail("its state changed, but it never called state_changed, so the leader may not save it");
  if (changes == 0 && state_of(fixture) != first) return "a state that changed only with time";
  if (changes == 0) return "a state that never changed; give objects that concern it with --samples";
  return concat("a state that changed ", changes, changes == 1 ? " time" : " times");
}

/// Returns values of every type, and copies of the sound one in which such a value replaces one member.
std::vector<Document> damaged_copies(Value sound) {
  constexpr auto wrong =
      std::to_array<std::string_view>({"null", "-1", "9223372036854775807", "1e308", R"("x")", "[]", "[[]]",
                                       "[[-1,null],{}]", "{}", R"({"":{"":[]}})"});
  std::vector<Document> copies;
  for (const std::string_view spelling : wrong) {
    copies.push_back(json(spelling));
    if (!sound.is_object()) continue;
    for (const Value member : sound)
      copies.push_back(with_field(sound, {member.key()}, json(spelling).root()));
  }
  return copies;
}

std::string check_bad_state(PluginUnderTest& tested) {
  VerifyCluster fixture(tested);
  need_state(fixture);
  fixture.populate();
  Transcript().schedule(fixture);
  UpkeepHook& plugin = *upkeep_of(fixture);
  const Document sound = json(plugin.save().value_or("null"));
  const std::vector<Document> copies = damaged_copies(sound.root());
  size_t refused = 0;
  for (const Document& copy : copies) {
    set_case(concat("the state ", abridged(to_json(copy.root()))));
    plugin.restore(sound.root(), fixture.cluster().now());
    const std::string before = state_of(fixture);
    if (plugin.restore(copy.root(), fixture.cluster().now()).kind == Status::No) {
      if (state_of(fixture) != before) fail("upkeep.restore refused it, but changed its own state");
      ++refused;
    }
    fixture.simulation().apply(Clock{fixture.cluster().now() + 61'000});
    survey_of(fixture);
    plugin.metrics();
    plugin.save();
    tested.monitor().expect_no_fault();
  }
  return concat("it refused ", refused, " damaged states, and ran with ", copies.size() - refused);
}

using Series = std::map<std::string, PluginMetric>;

Series series_of(VerifyCluster& fixture) {
  Series series;
  for (PluginMetric& metric : upkeep_of(fixture)->metrics()) {
    std::string name = metric.name;
    for (const auto& [label, value] : metric.labels) name += concat(' ', label, '=', value);
    series.emplace(std::move(name), std::move(metric));
  }
  return series;
}

void expect_continuous(const Series& earlier, const Series& later, bool nothing_happened) {
  for (const auto& [name, metric] : later) {
    const auto known = earlier.find(name);
    if (known == earlier.end()) continue;
    const PluginMetric& old = known->second;
    const std::string change = fmt::format("{} went from {} to {}", name, old.value, metric.value);
    if (old.is_counter != metric.is_counter) fail("the metric ", name, " is both a counter and a gauge");
    if (nothing_happened && old.value != metric.value) fail("the metric ", change, " when asked again");
    if (metric.is_counter && metric.value < old.value) fail("the counter ", change, "; make it a gauge");
  }
}

std::string check_metrics(PluginUnderTest& tested) {
  VerifyCluster fixture(tested);
  if (upkeep_of(fixture) == nullptr) skip("it has no upkeep hook");
  series_of(fixture);  // A scrape may come before the cluster is listed.
  fixture.populate();
  const Transcript answers = survey_of(fixture);
  Series last = series_of(fixture);
  answers.expect_same(survey_of(fixture), "after upkeep.report");
  size_t most = last.size();
  live_through(fixture, [&](const Episode& episode) {
    episode();
    const Series now = series_of(fixture);
    expect_continuous(last, now, false);
    last = series_of(fixture);
    expect_continuous(now, last, true);
    most = std::max(most, last.size());
  });
  if (most == 0) skip("it reported no sample; if it can, give objects that concern it with --samples");
  return concat("up to ", most, most == 1 ? " sample" : " samples", " in a scrape");
}

/// Returns all that the plugin has asked for in two days.
const ServiceLog& requests_of(const PluginUnderTest& tested) {
  VerifyCluster fixture(tested);
  fixture.populate();
  live_through(fixture);
  return ServiceLog::get();
}

std::string check_events(PluginUnderTest& tested) {
  constexpr size_t most_messages = 20;
  const auto& events = requests_of(tested).event_messages;
  if (events.empty()) skip("it made no event; if it can, give objects that concern it with --samples");
  for (const auto& [event, messages] : events) {
    if (messages.size() <= most_messages) continue;
    fail("its event ", event, " had ", messages.size(), " messages, such as \"", *messages.begin(),
         "\"; each becomes an object, so leave counts and times out of it");
  }
  return concat(events.size(), events.size() == 1 ? " event" : " events");
}

std::string check_evictions(PluginUnderTest& tested) {
  const std::vector<ServiceLog::Proposal>& proposals = requests_of(tested).proposals;
  if (proposals.empty())
    skip("it proposed no eviction; if it can, give objects that concern it with --samples");
  for (const auto& [pod, holds_room, in_trial] : proposals) {
    if (in_trial)
      fail("it proposed to evict pod ", pod, " during a trial placement, which the host may undo");
    if (!holds_room) fail("it proposed to evict pod ", pod, ", which is on no node");
  }
  return concat(proposals.size(), proposals.size() == 1 ? " proposal" : " proposals");
}

/// Returns an error, and the bodies of the source's samples and of no use at all, each whole and damaged.
std::vector<Document> polled_objects(const PluginUnderTest& tested, const std::string& name, Millis now) {
  constexpr scoria_api_kind kind = SCORIA_POLLED_KIND;
  const Document bare = json(JsonObject()
                                 .text("apiVersion", text(kind.api_version))
                                 .text("kind", text(kind.kind))
                                 .object("metadata", JsonObject().text("name", name))
                                 .text("time", format_time(now))
                                 .json());
  std::vector<Document> objects{with_text(bare.root(), {"error"}, "connection refused")};
  std::vector<Value> bodies{Value()};
  for (const Manifest& sample : tested.inputs().samples) {
    if (sample.kind != text(kind.kind) || sample.root()["metadata"]["name"].text() != name) continue;
    bodies.push_back(sample.root()["body"]);
    for (const Value scalar : scalars_of(sample)) {
      for (const std::string_view words : {"", "NaN", "-1", "1e308"})
        objects.push_back(Document::copy_of(with_scalar(sample, scalar, words).root()));
    }
  }
  for (const Value body : bodies) {
    for (const Document& copy : damaged_copies(body))
      objects.push_back(with_field(bare.root(), {"body"}, copy.root()));
  }
  return objects;
}

std::string check_polled_data(PluginUnderTest& tested) {
  constexpr scoria_api_kind kind = SCORIA_POLLED_KIND;
  VerifyCluster fixture(tested);
  if (fixture.hooks().sources.empty()) skip("it polls no source; if it can, name one with --arg");
  fixture.populate(VerifyCluster::usual_nodes / 2, VerifyCluster::usual_pods / 4);
  size_t count = 0;
  for (const PolledUrl& source : fixture.hooks().sources) {
    std::vector<Document> objects = polled_objects(tested, source.name, fixture.cluster().now());
    objects.emplace_back();  // The object is gone.
    for (const Document& object : objects) {
      set_case(object.root() ? abridged(to_json(object.root())) : concat("no object for ", source.name));
      fixture.simulation().apply(
          ObservedObject{concat(kind.api_version), concat(kind.kind), "", source.name, object});
      survey_of(fixture);
      tested.monitor().expect_no_fault();
    }
    count += objects.size();
  }
  return concat(count, " errors and odd answers");
}

}  // namespace

std::vector<Check> service_checks() {
  return {loading("state", check_state),         loading("bad-state", check_bad_state),
          loading("metrics", check_metrics),     loading("events", check_events),
          loading("evictions", check_evictions), loading("polled-data", check_polled_data)};
}

}  // namespace scoria::host::verify
