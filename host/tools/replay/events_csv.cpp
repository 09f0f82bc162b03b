#include <fmt/format.h>

#include <array>

#include "base/csv_text.hpp"
#include "base/text.hpp"
#include "scoria/text.hpp"
#include "tools/replay/play_jobs.hpp"
#include "tools/replay/statistics.hpp"

namespace scoria::host {

std::string events_csv(const JobTrace& trace, const JobLog& log) {
  constexpr std::array names{"start", "finish", "evict", "move"};
  std::string csv = "time,job,event,nodes\n";
  for (const JobEvent& event : log.events) {
    std::string nodes;
    for (const std::string& node : event.nodes)
      nodes += concat(nodes.empty() ? "" : " ", respelled(node, " ", {"_"}));
    csv += fmt::format("{},{},{},{}\n", static_cast<double>(event.time) / millis_per_second,
                       csv_field(trace.jobs[event.job].name), names[event.kind], csv_field(nodes));
  }
  return csv;
}

}  // namespace scoria::host
