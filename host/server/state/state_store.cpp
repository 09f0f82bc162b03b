#include "server/state/state_store.hpp"

#include <spdlog/spdlog.h>

#include <ranges>

#include "base/json/reader.hpp"
#include "core/config/config_text.hpp"
#include "core/model/usage_json.hpp"
#include "server/api/api.hpp"
#include "server/engine_instance.hpp"

namespace scoria::host {
namespace {

// Changes come in bursts, so a save waits for a moment and keeps its distance from the last.
constexpr std::chrono::seconds save_delay(1);
constexpr std::chrono::seconds between_saves(5);
// While pods hold accelerators, time alone changes the sums.
constexpr std::chrono::minutes between_idle_saves(1);
constexpr std::chrono::minutes after_refusal(1);

// A ConfigMap's data may take 1 MiB.
constexpr size_t most_state_bytes = 1'000'000;
constexpr size_t most_open_days_bytes = 150'000;

constexpr std::string_view term_annotation = "scoria/term";
constexpr const char* totals_section = "usage";

int64_t term_of(Value config_map) {
  const int64_t term = config_map["metadata"]["annotations"][term_annotation].integer().value_or(0);
  return term >= 0 && term < INT32_MAX ? term : 0;
}

int64_t total_used(const Usage& usage) {
  int64_t total = 0;
  for (const auto& [key, sums] : usage.accounts) total += sums.used;
  return total;
}

}  // namespace

StateStore::StateStore(StoreContext context, EngineInstance& instance)
    : context_(std::move(context)), instance_(&instance) {
  instance.driver.catch_up();
  sums_.start_from(instance.engine.usage(), instance.cluster.now());
  begin_attempt();
}

void StateStore::serve(EngineInstance& instance) {
  note_changes();
  instance_ = &instance;
  revision_ = instance.engine.state_revision();
  publish_configuration();
}

/// A reader that finds none takes the built-in configuration, so that one needs no write of its own.
void StateStore::publish_configuration() {
  const Value stored = config_map_.object()["data"][configuration_key];
  const std::string assumed = stored ? std::string(stored.text()) : portable_text(load_config(std::nullopt));
  if (portable_text(instance_->config) != assumed) save_at_once();
}

void StateStore::note_changes() {
  const uint64_t revision = instance_->engine.state_revision();
  if (std::exchange(revision_, revision) != revision && !changed_at_) changed_at_ = context_.env.now();
}

void StateStore::count_days() {
  instance_->driver.catch_up();
  sums_.add_until(instance_->engine.usage(), instance_->cluster.now());
}

Duration StateStore::work() {
  note_changes();
  const Millis time = context_.env.wall_time();
  if (term_ > 0 && time / one_day > sums_.time() / one_day) count_days();
  if (!busy() && context_.env.now() >= next_attempt()) begin_attempt();
  const Duration to_midnight(one_day - time % one_day);
  if (busy() || next_attempt() == Moment::max()) return to_midnight;
  return std::min(to_midnight, std::chrono::ceil<Duration>(next_attempt() - context_.env.now()));
}

Moment StateStore::next_attempt() const {
  if (wanted_ > started_) return context_.env.now();
  if (!problem_.empty()) return retry_at_;
  if (changed_at_)
    return std::max<Moment>(*changed_at_ + save_delay,
                            attempted_at_ + (sent_until_ > 0 ? between_saves : save_delay));
  return instance_->engine.accelerators_in_use() ? attempted_at_ + between_idle_saves : Moment::max();
}

StateStore::Ticket StateStore::save_at_once() {
  // To restore a state in the middle of a move would be worse than to go on without it.
  if (term_ == 0) return 0;
  wanted_ = started_ + 1;
  return wanted_;
}

bool StateStore::finish() {
  if (!std::exchange(is_finishing_, true) && term_ > 0) {
    note_changes();
    // A cluster without accelerators needs no ConfigMap.
    instance_->driver.catch_up();
    const Usage usage = instance_->engine.usage();
    const bool has_counted = total_used(usage) > 0 || std::ranges::max(usage.idle) > 0;
    if (changed_at_ || has_counted || !problem_.empty()) save_at_once();
  }
  if (!busy() && wanted_ > started_) begin_attempt();
  return is_over(wanted_) && !months_.busy();
}

void StateStore::begin_attempt() {
  ++started_;
  attempted_at_ = context_.env.now();
  has_read_ = false;
  knows_object_ ? write() : read();
}

void StateStore::read() {
  has_read_ = true;
  config_map_.read([this](const Status& status) { on_read(status); });
}

void StateStore::on_read(const Status& status) {
  if (!status.ok()) return end_attempt(status);
  if (term_ == 0) {
    restore();
    knows_object_ = true;
    return end_attempt({});
  }
  // An equal or lower term is this leader's own lost answer, the last leader's late write, or an edit.
  if (term_of(config_map_.object()) > term_)
    return end_attempt(
        Status::no("another scheduler has taken it over; give each its own --leader-elect-resource-name"));
  write();
}

void StateStore::restore() {
  Engine& engine = instance_->engine;
  const Value object = config_map_.object();
  term_ = term_of(object) + 1;
  restored_ = engine_sections_of(object);
  std::vector<std::string> problems = instance_->driver.restore_state(restored_);
  const Status days = read_open_days(object, sums_.days);
  keeps_days_ = days.ok();
  if (!keeps_days_) problems.push_back(days.message);
  for (const std::string& problem : problems) spdlog::warn("{}: {}", config_map_.title(), problem);

  // The stored days hold all that the stored totals do, since the two are written together.
  const Document section = parse_json(object["data"][totals_section].text()).value_or(Document());
  const std::optional<Usage> totals =
      check_section(section.root()).ok() ? usage_from(section.root()["state"]) : std::nullopt;
  const Millis now = instance_->cluster.now();
  const Millis saved = section.root()["saved"].integer().value_or(now);
  if (totals) sums_.start_from(*totals, saved < now + one_day ? saved : now);
  if (totals)
    spdlog::info("restored the state that was saved at {} in {}", format_time(sums_.time()),
                 config_map_.title());

  revision_ = engine.state_revision();
  const bool has_news =
      engine.accelerators_in_use() || total_used(engine.usage()) != total_used(totals.value_or(Usage()));
  // After a late read, the engine may have decided anything.
  changed_at_ = has_news || has_tried() ? std::optional(context_.env.now()) : std::nullopt;
  publish_configuration();
}

/// The oldest days are left out if they are too many, which happens only while their months cannot be
/// written.
std::string StateStore::open_days_json() const {
  JsonObject days;
  size_t bytes = 0;
  for (const auto& [date, usage] : std::views::reverse(sums_.days)) {
    const std::string json = to_json(usage, most_day_bytes);
    bytes += json.size();
    if (bytes <= most_open_days_bytes) days.raw(date, json);
  }
  return JsonObject()
      .number("version", stored_version)
      .number("saved", sums_.time())
      .object("state", days)
      .json();
}

JsonObject StateStore::data_to_write() {
  SavedState own = instance_->engine.save_state();
  std::erase_if(own, [this](const auto& section) {
    const auto old = restored_.find(section.first);
    return old != restored_.end() && old->second == section.second;
  });
  if (keeps_days_) own[std::string(open_days_key)] = open_days_json();
  own[std::string(configuration_key)] = portable_text(instance_->config);

  const Value old = config_map_.object()["data"];
  size_t bytes = 0;
  for (const Value entry : old) bytes += own.contains(std::string(entry.key())) ? 0 : entry.text().size();
  std::vector<std::pair<std::string, std::string>> sections(own.begin(), own.end());
  std::ranges::sort(sections, {}, [](const auto& section) {
    return std::pair(section.first.starts_with("plugin."), section.second.size());
  });
  JsonObject data(old);
  for (const auto& [name, json] : sections) {
    if (bytes + json.size() <= most_state_bytes) {
      bytes += json.size();
      data.text(name, json);
      continue;
    }
    data.omit(name);
    if (too_large_.insert(name).second)
      spdlog::warn("{}: there is no room for the {} bytes of its section {}, which is not saved",
                   config_map_.title(), json.size(), name);
  }
  return data;
}

void StateStore::write() {
  count_days();
  JsonObject data = data_to_write();
  revision_ = instance_->engine.state_revision();
  changed_at_.reset();
  sent_until_ = sums_.time();
  const StringPairs annotations{{std::string(saved_annotation), format_time(instance_->cluster.now())},
                                {std::string(term_annotation), concat(term_)}};
  config_map_.write(std::move(data), annotations, [this](const Status& status) { on_written(status); });
}

void StateStore::on_written(const Status& status) {
  knows_object_ = status.kind == Status::Yes;
  if (status.kind == Status::Skip && !has_read_) return read();
  if (knows_object_) months_.write_days_before(sent_until_);
  end_attempt(status);
}

void StateStore::end_attempt(const Status& status) {
  ended_ = started_;
  if (status.kind == Status::Yes) {
    if (!std::exchange(problem_, {}).empty())
      spdlog::info("the state is kept in {} again", config_map_.title());
    backoff_.reset();
  } else {
    retry_at_ = context_.env.now() + (status.kind == Status::No ? after_refusal : backoff_.next());
    const std::string problem = api::without_numbers(status.message);
    if (std::exchange(problem_, problem) != problem)
      spdlog::warn("scheduling goes on, but no state is kept in {}: {}", config_map_.title(), status.message);
  }
  context_.metrics.set_state_kept(problem_.empty());
}

}  // namespace scoria::host
