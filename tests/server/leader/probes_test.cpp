// The probes of a real server on loopback, for a loop whose last round was at a time that the test picks.
#include <gtest/gtest.h>
#include <httplib.h>
#include <spdlog/sinks/ringbuffer_sink.h>
#include <spdlog/spdlog.h>

#include "server/http/endpoints.hpp"

namespace scoria::host {
namespace {

using namespace std::chrono_literals;

TEST(Probes, ALoopThatHasBeenStuckForHalfAMinuteIsUnhealthy) {
  // Only the log tells which port was free.
  const auto log = std::make_shared<spdlog::sinks::ringbuffer_sink_mt>(1);
  spdlog::default_logger()->sinks().push_back(log);
  Endpoints endpoints({.host = "127.0.0.1"}, {}, [] {});
  spdlog::default_logger()->sinks().pop_back();
  const std::string line = log->last_formatted().at(0);
  httplib::Client client("127.0.0.1", std::stoi(line.substr(line.rfind(':') + 1)));

  for (const auto& [since_last_round, status] : {std::pair(0s, 200), {30s, 503}, {5s, 200}}) {
    endpoints.attend(Steady::now() - since_last_round, true, {});
    const httplib::Result answer = client.Get("/healthz");
    ASSERT_TRUE(answer);
    EXPECT_EQ(answer->status, status) << since_last_round.count();
  }
}

}  // namespace
}  // namespace scoria::host
