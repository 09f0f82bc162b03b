// Polls the URLs that plugins name, each on a thread of its own, and feeds the answers to the engine. It
// outlasts each engine instance.
#pragma once

#include <atomic>
#include <list>
#include <mutex>
#include <thread>

#include "server/engine_instance.hpp"

namespace scoria::host {

class Poller {
 public:
  /// `wake_loop` is called in other threads, when there is something to deliver.
  explicit Poller(std::function<void()> wake_loop) : wake_loop_(std::move(wake_loop)) {}
  ~Poller();

  /// Polls this instance's sources from now on, and feeds it. A source that is unchanged keeps its rhythm.
  void serve(EngineInstance& instance);

  /// Gives the engine the answers that have come.
  void deliver();

  /// Until when decisions should wait for the first answer of a new source, if they should.
  std::optional<Moment> awaited_until() const;

  /// The state of each source, in Prometheus's text format.
  std::string metrics() const;

 private:
  struct Source {
    PolledUrl url;
    Moment awaited_until;
    Document last_data;  ///< The latest object with a body.
    Document latest;

    std::mutex mutex;
    Document undelivered;  ///< The mutex guards it.
    std::atomic<bool> has_ended = false;
    std::jthread thread;  ///< It comes last, so that it stops first.
  };

  Source& start(const PolledUrl& url);
  void keep_polling(Source& source, const std::stop_token& stop) const;
  void take(Source& source, const Document& object);
  void apply(const std::string& name, Document object);

  std::function<void()> wake_loop_;
  EngineInstance* instance_ = nullptr;
  std::list<Source> sources_;
  std::list<Source>
      stopping_;  ///< The loop does not wait for these, since a name lookup cannot be cut short.
};

}  // namespace scoria::host
