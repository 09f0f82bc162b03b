// Keeps the engine's state in a ConfigMap for one stretch of leadership. No failure here stops scheduling.
#pragma once

#include "k8s/client/backoff.hpp"
#include "server/state/month_writer.hpp"

namespace scoria::host {

struct EngineInstance;

class StateStore {
 public:
  /// Numbers the attempts to read or save.
  using Ticket = uint64_t;

  /// Starts to read the state, which it gives to the engine.
  StateStore(StoreContext context, EngineInstance& instance);

  /// Whether the first read has ended, one way or the other. The engine should decide nothing before.
  bool has_tried() const { return ended_ > 0; }

  /// Starts what is due. Returns how long it can wait, if nothing happens.
  Duration work();

  /// Asks for a save of all that the engine has decided so far. The ticket is over when that has been written
  /// or has failed.
  Ticket save_at_once();
  bool is_over(Ticket ticket) const { return ended_ >= ticket; }

  /// Goes on with an instance that has taken over from the last, while that one still exists.
  void serve(EngineInstance& instance);

  /// Replaces work() before an exit, and saves once more. True once nothing is left.
  bool finish();

 private:
  bool busy() const { return started_ > ended_; }
  void note_changes();
  void count_days();
  void publish_configuration();
  Moment next_attempt() const;
  void begin_attempt();
  void read();
  void on_read(const Status& status);
  void restore();
  void write();
  JsonObject data_to_write();
  std::string open_days_json() const;
  void on_written(const Status& status);
  void end_attempt(const Status& status);

  const StoreContext context_;
  EngineInstance* instance_;
  StoredConfigMap config_map_{context_, context_.place.state_name(), state_role};
  DailySums sums_;
  MonthWriter months_{context_, sums_.days};

  /// It is one more than the stored term, and 0 until the state has been restored.
  int64_t term_ = 0;
  SavedState restored_;  ///< A section that the engine gives back unchanged is not the engine's to write.
  bool keeps_days_ = true;
  bool knows_object_ = false;  ///< The last answer showed the object, and it may be written.

  uint64_t revision_ = 0;
  std::optional<Moment> changed_at_;  ///< When the first change came that has not been sent.
  Moment attempted_at_;
  Millis sent_until_ = 0;  ///< The time up to which the last write counts.

  Ticket started_ = 0;
  Ticket ended_ = 0;
  Ticket wanted_ = 0;
  bool has_read_ = false;  ///< The attempt under way has read the object.
  bool is_finishing_ = false;

  kube::Backoff backoff_{std::chrono::seconds(1), std::chrono::minutes(1)};
  Moment retry_at_;
  std::string problem_;              ///< The log has it already.
  std::set<std::string> too_large_;  ///< So it has these sections.
};

}  // namespace scoria::host
