#include "k8s/client/client.hpp"

#include <spdlog/spdlog.h>

#include <future>
#include <map>
#include <thread>
#include <unordered_map>
#include <utility>

#include "k8s/auth/credentials.hpp"
#include "k8s/auth/pem.hpp"
#include "k8s/client/transport.hpp"
#include "scoria/text.hpp"

namespace scoria::kube {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;

constexpr auto default_retry_after = 1s;
constexpr auto pause_after_failed_renewal = 5s;

milliseconds time_until(Client::Clock::time_point time) {
  return std::chrono::ceil<milliseconds>(time - Client::Clock::now());
}

}  // namespace

class Client::Loop {
 public:
  explicit Loop(Settings settings) : settings_(std::move(settings)), transport_(settings_) {
    adopt(fetch_credentials(settings_));
  }

  const Settings& settings() const { return settings_; }
  void wake() const noexcept { transport_.wake(); }
  void close() { closed_ = true; }

  Id submit(Request request, StreamCallbacks callbacks, bool streaming) {
    const Clock::time_point deadline = Clock::now() + request.timeout;
    const auto call = std::make_shared<Call>(Call{.id = ++last_id_,
                                                  .deadline = deadline,
                                                  .request = std::move(request),
                                                  .callbacks = std::move(callbacks),
                                                  .streaming = streaming});
    calls_.emplace(call->id, call);
    attempt(*call);
    return call->id;
  }

  Id at(Clock::time_point time, std::function<void()> callback) {
    const Id id = ++last_id_;
    timers_.emplace(std::pair(time, id), std::move(callback));
    timer_times_.emplace(id, time);
    return id;
  }

  void cancel(Id id) {
    // Extracting first lets a callback's destructor use the client.
    if (const auto timer = timer_times_.extract(id)) {
      const auto callback = timers_.extract({timer.mapped(), id});
    } else if (const auto call = calls_.extract(id)) {
      transport_.cancel(id);
      cancel(call.mapped()->timer);
    }
  }

  void poll(milliseconds max_wait, std::chrono::microseconds lull) {
    if (!timers_.empty()) max_wait = std::min(max_wait, time_until(timers_.begin()->first.first));
    transport_.wait(max_wait, lull);
    if (renewal_.valid() && renewal_.wait_for(0s) == std::future_status::ready) finish_renewal();
    run_events();
    run_timers();
    // What the callbacks sent should not wait for whatever the caller does before its next poll.
    if (!closed_) transport_.flush();
  }

 private:
  struct Call {
    Id id;
    Clock::time_point deadline;
    Request request;
    StreamCallbacks callbacks;
    bool streaming;
    Id timer = 0;  // The timer runs while the call waits for credentials or for a retry.
    uint64_t credentials_version = 0;
    uint64_t authorities_version = 0;
    int retries = 0;
    bool was_unauthorized = false;
    bool outcome_unknown = false;
  };

  void run_events() {
    while (!closed_) {
      std::optional<Transport::Event> event = transport_.next_event();
      if (!event) return;
      const auto found = calls_.find(event->id);
      if (found == calls_.end()) continue;
      const std::shared_ptr<Call> call = found->second;  // Its callback may cancel it.
      if (event->kind == Transport::Event::Kind::Ended) {
        end_attempt(*call, std::move(event->response));
      } else if (event->kind == Transport::Event::Kind::Data) {
        if (call->callbacks.data) call->callbacks.data(event->response.body);
      } else if (call->callbacks.opened) {
        call->callbacks.opened();
      }
    }
  }

  // A timer that is set here waits for the next poll, so a chain of them cannot starve I/O.
  void run_timers() {
    const auto now = Clock::now();
    const Id newest = last_id_;
    while (!closed_ && !timers_.empty()) {
      const auto [time, id] = timers_.begin()->first;
      if (time > now || id > newest) return;
      timer_times_.erase(id);
      const auto timer = timers_.extract(timers_.begin());
      if (timer.mapped()) timer.mapped()();
    }
  }

  void attempt(Call& call) {
    if (renewal_.valid() || (credentials_.expires && wall_time() >= *credentials_.expires)) {
      await_renewal(call);
    } else {
      transmit(call);
    }
  }

  void transmit(Call& call) {
    cancel(std::exchange(call.timer, 0));
    if (Clock::now() >= call.deadline) return expire_at_deadline(call, "timed out before it was sent");
    if (Clock::now() >= authorities_read_ + settings_.reread_files_after) reread_authorities();
    call.credentials_version = credentials_version_;
    call.authorities_version = authorities_version_;
    transport_.start(call.id, call.request, call.streaming, time_until(call.deadline));
  }

  void end_attempt(Call& call, Response response) {
    if (response.untrusted) {
      reread_authorities();
      if (call.authorities_version != authorities_version_) return attempt(call);
    }
    call.outcome_unknown |= !response.answered() || response.status >= 500;
    if (response.status == 401 && credentials_.renewable && !std::exchange(call.was_unauthorized, true)) {
      // Requests that are refused together share one renewal.
      return call.credentials_version == credentials_version_ ? await_renewal(call) : attempt(call);
    }
    if (response.status == 429 || (response.status >= 500 && response.retry_after)) {
      const auto time = Clock::now() + response.retry_after.value_or(default_retry_after);
      if (call.retries++ < call.request.max_retries && time < call.deadline) {
        call.timer = at(time, [this, &call] { attempt(call); });
        return;
      }
    }
    if (response.status == 401 && !renewal_error_.empty()) response.message += " (" + renewal_error_ + ")";
    complete(call, std::move(response));
  }

  void complete(Call& call, Response response) {
    response.outcome_unknown = call.outcome_unknown && !response.ok();
    const Callback callback = std::move(call.callbacks.ended);
    cancel(call.id);
    if (callback) callback(response);
  }

  void expire_at_deadline(Call& call, const char* cause) {
    call.timer = at(call.deadline, [this, &call, cause] { complete(call, {.message = cause}); });
  }

  void await_renewal(Call& call) {
    awaiting_renewal_.push_back(call.id);
    expire_at_deadline(call, "timed out waiting for credentials");
    if (renewal_.valid()) return;

    // A plugin can take seconds, during which watches and timers must go on.
    std::packaged_task<Credentials(const std::stop_token&)> task(
        [this](const std::stop_token& stop) { return fetch_credentials(settings_, stop); });
    renewal_ = task.get_future();
    renewer_ = std::jthread([this, fetch = std::move(task)](const std::stop_token& stop) mutable {
      fetch(stop);
      wake();
    });
  }

  void finish_renewal() {
    try {
      adopt(renewal_.get());
      renewal_error_.clear();
    } catch (const std::exception& error) {
      // The old credentials may still work, as when a file is caught while it is being replaced.
      renewal_error_ = std::string("cannot renew credentials: ") + error.what();
      spdlog::warn("{}", renewal_error_);
      credentials_.expires = wall_time() + pause_after_failed_renewal;
    }
    for (const Id id : std::exchange(awaiting_renewal_, {})) {
      if (const auto found = calls_.find(id); found != calls_.end()) transmit(*found->second);
    }
  }

  void reread_authorities() {
    authorities_read_ = Clock::now();
    const std::filesystem::path& file = settings_.authorities_file;
    if (file.empty()) return;
    try {
      std::string authorities = read_file(file, "certificate authorities");
      if (authorities == transport_.authorities()) return;
      check_authorities(authorities, file);
      transport_.trust(std::move(authorities));
      ++authorities_version_;
      spdlog::info("trusting the new certificate authorities in {}", file.string());
    } catch (const ConfigError& error) {
      // The old ones may still do, as when the file is caught while it is being replaced.
      if (std::exchange(authorities_error_, error.what()) != error.what())
        spdlog::warn("keeping the old certificate authorities: {}", error.what());
    }
  }

  void adopt(Credentials credentials) {
    credentials_ = std::move(credentials);
    ++credentials_version_;
    transport_.use(credentials_);
  }

  const Settings settings_;
  Id last_id_ = 0;
  bool closed_ = false;
  std::unordered_map<Id, std::shared_ptr<Call>> calls_;
  std::map<std::pair<Clock::time_point, Id>, std::function<void()>> timers_;
  std::unordered_map<Id, Clock::time_point> timer_times_;
  Transport transport_;  // It comes after the calls, whose requests it reads.

  Clock::time_point authorities_read_ = Clock::now();
  uint64_t authorities_version_ = 0;
  std::string authorities_error_;

  Credentials credentials_;
  uint64_t credentials_version_ = 0;
  std::string renewal_error_;
  std::vector<Id> awaiting_renewal_;
  std::future<Credentials> renewal_;
  std::jthread renewer_;  // It comes last, since it uses the settings and the transport.
};

Client::Client(Settings settings) : loop_(std::make_shared<Loop>(std::move(settings))) {}

Client::~Client() {
  loop_->close();
}

const Settings& Client::settings() const {
  return loop_->settings();
}

Client::Id Client::send(Request request, Callback callback) {
  return loop_->submit(std::move(request), {.ended = std::move(callback)}, false);
}

Client::Id Client::stream(Request request, StreamCallbacks callbacks) {
  return loop_->submit(std::move(request), std::move(callbacks), true);
}

Client::Id Client::after(Clock::duration delay, std::function<void()> callback) {
  return loop_->at(Clock::now() + delay, std::move(callback));
}

void Client::cancel(Id id) {
  loop_->cancel(id);
}

void Client::poll(milliseconds max_wait, std::chrono::microseconds lull) {
  const std::shared_ptr<Loop> loop = loop_;  // A callback may destroy the client.
  loop->poll(max_wait, lull);
}

void Client::wake() const noexcept {
  loop_->wake();
}

}  // namespace scoria::kube
