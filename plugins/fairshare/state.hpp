// The plugin's durable state, as in {"version":1,"gaps":0,"usage":[["ml","",8000000000],["ml","ann",...]]}.
// Usage is in billionths, and an empty namespace stands for the queue.
#pragma once

#include "history.hpp"

namespace scoria::fairshare {

struct State {
  static constexpr int64_t version = 1;
  static constexpr double scale = 1e9;

  /// Where the size limit is reached, the later entries are left out.
  std::string to_json() const {
    constexpr size_t room = SCORIA_MAX_STATE - 128;
    constexpr double highest = 9e18;
    std::string list;
    for (const Entry& entry : entries) {
      const std::string item =
          concat(list.empty() ? "[" : ",[", json_quoted(entry.queue), ",", json_quoted(entry.namespace_name),
                 ",", std::llround(std::min(entry.usage * scale, highest)), "]");
      if (list.size() + item.size() > room) break;
      list += item;
    }
    return concat(R"({"version":)", version, R"(,"gaps":)", gaps, R"(,"usage":[)", list, "]}");
  }

  /// The entries point into the JSON.
  static State read(Value json) {
    const int64_t stated = json["version"].integer().value_or(0);
    if (stated > version)
      throw Refusal(concat("it has version ", stated, ", and this fairshare reads up to ", version));
    State state{.gaps = json["gaps"].integer().value_or(-1)};
    if (stated < 1 || state.gaps < 0 || !json["usage"].is_array())
      throw Refusal("it is damaged: it lacks a version, its gaps or its usage");
    for (const Value item : json["usage"]) {
      const int64_t usage = item.at(2).integer().value_or(-1);
      if (usage < 0 || item.at(0).text().empty() || item.at(1).kind() != SCORIA_STRING) {
        throw Refusal(concat("it is damaged: entry ", state.entries.size() + 1,
                             " of its usage is not a queue, a namespace and a number"));
      }
      state.entries.push_back({item.at(0).text(), item.at(1).text(), static_cast<double>(usage) / scale});
    }
    return state;
  }

  int64_t gaps = 0;  ///< For so many milliseconds in all, pods may have ended without being counted.
  std::vector<Entry> entries;
};

}  // namespace scoria::fairshare
