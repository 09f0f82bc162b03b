#include "cli/support/logging.hpp"

#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <iostream>

#include "base/json/writer.hpp"
#include "core/loader/crash_reporter.hpp"

namespace scoria::host {
namespace {

bool logs_json = false;

/// Users' text can neither forge a line nor steer a terminal.
class EscapedMessage final : public spdlog::custom_flag_formatter {
 public:
  using Escape = std::string (*)(std::string_view);

  explicit EscapedMessage(Escape escape) : escape_(escape) {}

  void format(const spdlog::details::log_msg& message, const std::tm& /*time*/,
              spdlog::memory_buf_t& line) override {
    line.append(escape_({message.payload.data(), message.payload.size()}));
  }
  std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<EscapedMessage>(escape_);
  }

 private:
  Escape escape_;
};

}  // namespace

void start_logging() {
  spdlog::set_default_logger(
      std::make_shared<spdlog::logger>("scoria", std::make_shared<spdlog::sinks::stderr_sink_mt>()));
  configure_logging("info", "text");
}

void configure_logging(const std::string& level, std::string_view format) {
  spdlog::set_level(spdlog::level::from_str(level));
  logs_json = format == "json";
  report_calls_as_json(logs_json);
  const std::string time = "%Y-%m-%dT%H:%M:%S.%eZ";
  auto formatter = std::make_unique<spdlog::pattern_formatter>(spdlog::pattern_time_type::utc);
  formatter->add_flag<EscapedMessage>('*', logs_json ? json_string : printable)
      .set_pattern(logs_json ? R"({"time":")" + time + R"(","level":"%l","message":%*})" : time + " %l %*");
  spdlog::default_logger()->set_formatter(std::move(formatter));
}

void log_failure(std::string_view message) {
  if (logs_json) return spdlog::error("{}", message);
  std::cerr << concat("scoria: ", printable(message), "\n");
}

}  // namespace scoria::host
