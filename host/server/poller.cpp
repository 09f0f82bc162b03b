#include "server/poller.hpp"

#include <spdlog/spdlog.h>

#include <condition_variable>

#include "server/polling/polled_data.hpp"
#include "server/report/exposition.hpp"

namespace scoria::host {
namespace {

// A backlog should not be placed moments before the data come, but a dead source must not hold it up.
constexpr std::chrono::seconds longest_wait_for_data(2);

}  // namespace

Poller::~Poller() {
  for (Source& source : sources_) source.thread.request_stop();
}

void Poller::serve(EngineInstance& instance) {
  instance_ = &instance;
  std::list<Source> earlier = std::exchange(sources_, {});
  for (const PolledUrl& url : instance.plugins.hooks().sources) {
    const auto same = std::ranges::find_if(
        earlier, [&url](const Source& old) { return old.url.name == url.name && old.url.url == url.url; });
    if (same != earlier.end() && same->url == url) {
      sources_.splice(sources_.end(), earlier, same);
    } else {
      Source& fresh = start(url);
      if (same != earlier.end()) fresh.last_data = same->last_data;
    }
  }
  // The instance has inherited each source's latest object, which may be from a URL that is no longer asked.
  for (Source& old : earlier) {
    old.thread.request_stop();
    apply(old.url.name, {});
  }
  stopping_.splice(stopping_.end(), earlier);
  // A plugin goes by the last data while its source fails, and its successor has seen only the failure.
  for (const Source& source : sources_) {
    if (!source.last_data.root() || source.latest.root()["body"]) continue;
    apply(source.url.name, source.last_data);
    if (source.latest.root()) apply(source.url.name, source.latest);
  }
}

Poller::Source& Poller::start(const PolledUrl& url) {
  Source& source = sources_.emplace_back();
  source.url = url;
  source.awaited_until = Steady::now() + longest_wait_for_data;
  source.thread = std::jthread([this, &source](const std::stop_token& stop) { keep_polling(source, stop); });
  return source;
}

void Poller::keep_polling(Source& source, const std::stop_token& stop) const {
  std::condition_variable_any pause;
  while (!stop.stop_requested()) {
    const Moment next = Steady::now() + Duration(source.url.interval);
    Document object = poll_source(source.url, stop);
    std::unique_lock lock(source.mutex);
    source.undelivered = std::move(object);
    wake_loop_();
    pause.wait_until(lock, stop, next, [] { return false; });
  }
  source.has_ended = true;
}

void Poller::deliver() {
  stopping_.remove_if([](const Source& source) { return source.has_ended.load(); });
  for (Source& source : sources_) {
    std::unique_lock lock(source.mutex);
    const Document object = std::exchange(source.undelivered, {});
    lock.unlock();
    if (object.root()) take(source, object);
  }
}

void Poller::take(Source& source, const Document& object) {
  const Value error = object.root()["error"];
  const Value before = source.latest.root();
  // The words of a time-out differ each time, so an outage gets one warning.
  if (error) {
    spdlog::log(before["error"] ? spdlog::level::debug : spdlog::level::warn, "cannot poll {}: {}",
                source.url.name, error.text());
  } else {
    if (!before || before["error"]) spdlog::info("polling {}", source.url.name);
    source.last_data = object;
  }
  source.latest = object;
  apply(source.url.name, object);
}

void Poller::apply(const std::string& name, Document object) {
  instance_->driver.apply(
      ObservedObject{concat(polled_kind.api_version), concat(polled_kind.kind), "", name, std::move(object)});
}

std::optional<Moment> Poller::awaited_until() const {
  std::optional<Moment> until;
  for (const Source& source : sources_) {
    const bool has_answered = source.latest.root() || source.last_data.root();
    if (!has_answered && source.awaited_until > Steady::now())
      until = std::max(until, std::optional(source.awaited_until));
  }
  return until;
}

std::string Poller::metrics() const {
  std::string lines;
  Exposition out([&lines](std::string_view piece) { lines += piece; });
  out.gauge("scoria_source_up", "1 if the last poll of a plugin's source gave data.");
  for (const Source& source : sources_) {
    if (source.latest.root())
      out.sample({{"source", source.url.name}}, source.latest.root()["error"] ? 0 : 1);
  }
  out.gauge("scoria_source_last_success_timestamp_seconds", "When it last did.");
  for (const Source& source : sources_) {
    if (const std::optional<Millis> time = parse_time(source.last_data.root()["time"].text()))
      out.sample({{"source", source.url.name}}, static_cast<double>(*time) / 1000);
  }
  out.flush();
  return lines;
}

}  // namespace scoria::host
