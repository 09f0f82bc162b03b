// Turns SIGHUP into a request to reload, and the first SIGTERM or SIGINT into one to stop. A second of the
// same kind ends the process.
#pragma once

#include <atomic>
#include <csignal>

#include "core/loader/containment/restart.hpp"
#include "k8s/client/client.hpp"

namespace scoria::host {

class ProcessSignals {
 public:
  explicit ProcessSignals(const kube::Client& client) {
    stop = reload = false;
    sleeper = &client;
    handle_with(on_signal);
  }
  ProcessSignals(const ProcessSignals&) = delete;
  ProcessSignals& operator=(const ProcessSignals&) = delete;
  ~ProcessSignals() { handle_with(SIG_DFL); }

  static inline std::atomic<bool> stop;
  static inline std::atomic<bool> reload;

 private:
  static void handle_with(void (*handler)(int)) {
    for (const int number : {SIGTERM, SIGINT, SIGHUP}) {
      struct sigaction action {};
      action.sa_handler = handler;
      action.sa_flags = static_cast<int>(number == SIGHUP ? SA_RESTART : SA_RESETHAND | SA_RESTART);
      // A plugin in Go runs on stacks that are too small for a handler, and gives each thread another for
      // that.
      action.sa_flags |= SA_ONSTACK;
      sigaction(number, &action, nullptr);
    }
  }

  static void on_signal(int number) {
    (number == SIGHUP ? reload : stop) = true;
    if (stop) forbid_restarts();
    sleeper.load()->wake();
  }

  static inline std::atomic<const kube::Client*> sleeper;
};

}  // namespace scoria::host
