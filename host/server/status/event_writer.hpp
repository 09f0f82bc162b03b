// Writes core/v1 events, as far as time and a bounded queue allow. Of those that wait for one object with
// one reason, only the latest is written.
#pragma once

#include "server/api/work_queue.hpp"
#include "server/api/write_context.hpp"

namespace scoria::host {

class EventWriter : public RequestQueue::Writer {
 public:
  enum class Type : uint8_t { Normal, Warning };

  explicit EventWriter(const WriteContext& context) : context_(context), pause_(context.env) {
    context.requests.add(*this);
  }

  void record(Type type, WarningEvent warning) {
    add({.warning = std::move(warning), .type = type, .time = context_.env.wall_time()});
  }
  /// The action must be a constant.
  void record(Type type, ObjectName pod, std::string reason, std::string message,
              std::string_view action = {});

  /// Logs the warning, and writes it as an event unless the server has the same one already.
  void warn(WarningEvent warning);

  /// Takes the events that `old` has not written.
  void take_over(EventWriter& old);

  bool write_next() override;

 private:
  struct Event {
    WarningEvent warning;
    std::string_view action;
    Type type;
    bool once = false;
    Millis time = 0;
    int attempts = 0;

    std::string key() const;
    std::string name() const;
  };

  void add(Event event);
  kube::Request request_for(const Event& event) const;
  void on_answer(Event event, const kube::Response& response);

  const WriteContext& context_;
  NameMap<Event> waiting_;
  WorkQueue order_;
  Timer pause_;
  bool paused_ = false;
  bool complained_ = false;
};

}  // namespace scoria::host
