// Makes the URL of a query to Prometheus, and reads its answer.
#pragma once

#include <cctype>
#include <map>

#include "scoria/host.hpp"
#include "scoria/timestamp.hpp"

namespace scoria::usage {

/// One answer. Loads are rounded up to whole per cent, so that noise does not discard cached scores.
struct Reading {
  int64_t time = 0;
  std::map<std::string, int, std::less<>> percent_by_node;
};

inline std::string query_url(std::string_view address, std::string_view query) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  std::string url = concat(address, "/api/v1/query?query=");
  for (const char each : query) {
    const auto code = static_cast<unsigned char>(each);
    url += std::isalnum(code) != 0 ? concat(each) : concat('%', digits[code / 16], digits[code % 16]);
  }
  return url;
}

/// The first of these labels names the node, and may end in a port.
inline std::string_view node_of_series(Value series) {
  for (const std::string_view label : {"node", "nodename", "Hostname", "hostname", "instance"}) {
    const std::string_view name = series["metric"][label].text();
    if (!name.empty()) return name.substr(0, name.rfind(':'));
  }
  throw Refusal(
      "a series of its answer has none of the labels node, nodename, Hostname, hostname and instance");
}

/// Takes a PolledData object that has a body. Throws Refusal.
inline Reading read_answer(Value object) {
  const std::optional<int64_t> time = parse_timestamp(object["time"].text());
  if (!time) throw Refusal("its time must be in UTC and whole seconds, such as 2026-06-01T10:00:00Z");
  const Value data = object["body"]["data"];
  if (data["resultType"].text() != "vector" || !data["result"].is_array())
    throw Refusal("its body is not Prometheus's answer to a query for an instant vector");
  Reading reading{.time = *time};
  for (const Value series : data["result"]) {
    const std::string_view node = node_of_series(series);
    // Prometheus spells the result of a division by zero as NaN or Inf, which is no measurement.
    const std::optional<double> load = series["value"].at(1).number();
    if (!load) continue;
    constexpr double rounding_error = 1e-6;
    int& percent = reading.percent_by_node[std::string(node)];
    percent = std::max(percent, static_cast<int>(std::ceil(std::clamp(*load, 0.0, 100.0) - rounding_error)));
  }
  return reading;
}

}  // namespace scoria::usage
