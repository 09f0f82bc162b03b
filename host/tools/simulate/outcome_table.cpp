#include "tools/simulate/outcome_text.hpp"

#include <map>

#include "base/json/writer.hpp"
#include "base/table.hpp"
#include "base/text.hpp"

namespace scoria::host {
namespace {

std::string placements(const std::vector<PodOutcome>& pods) {
  Table table({"POD", "QUEUE", "STATE", "BOUND AT", "NODE", "CARD", "MEMORY", "CORES"});
  for (const PodOutcome& pod : pods) {
    if (pod.fate == Fate::Pending) continue;
    const std::string name = full_name(pod);
    const std::string bound_at = pod.bound_at ? format_time(*pod.bound_at) : "";
    if (pod.devices.empty()) table.add({name, pod.queue, name_of(pod.fate), bound_at, pod.node, "", "", ""});
    for (const DeviceOutcome& device : pod.devices) {
      const auto once = [&](std::string_view cell) { return &device == pod.devices.data() ? cell : ""; };
      table.add({once(name), once(pod.queue), once(name_of(pod.fate)), once(bound_at), once(pod.node),
                 concat(device.backend, " ", device.id),
                 device.memory_mib > 0 ? concat(device.memory_mib, " MiB") : "",
                 device.cores > 0 ? concat(device.cores) : ""});
    }
  }
  return table.render();
}

/// Writes the names in lines that fit a terminal, and the reason below them.
std::string paragraph(const std::vector<const PodOutcome*>& pods) {
  constexpr size_t line_width = 100;
  std::string out;
  size_t line_start = 0;
  for (const PodOutcome* pod : pods) {
    const std::string name = printable(full_name(*pod));
    if (out.empty()) {
      out += "  ";
    } else if (out.size() - line_start + name.size() > line_width) {
      line_start = out.size() + 2;
      out += ",\n  ";
    } else {
      out += ", ";
    }
    out += name;
  }
  return concat(out, "\n    ", printable(pods.front()->reason), "\n");
}

std::string reasons(const std::vector<PodOutcome>& pods, Fate fate, std::string_view heading) {
  std::map<std::string_view, size_t> places;
  std::vector<std::vector<const PodOutcome*>> by_reason;
  for (const PodOutcome& pod : pods) {
    if (pod.fate != fate) continue;
    const auto [place, is_new] = places.try_emplace(pod.reason, by_reason.size());
    if (is_new) by_reason.emplace_back();
    by_reason[place->second].push_back(&pod);
  }
  if (by_reason.empty()) return "";
  std::string out = concat(heading, "\n");
  for (const auto& alike : by_reason) out += paragraph(alike);
  return out;
}

std::string groups(const std::vector<GroupOutcome>& all, const std::vector<PodOutcome>& pods) {
  std::set<std::string_view> told;
  for (const PodOutcome& pod : pods) told.insert(pod.reason);
  Table table({"POD GROUP", "QUEUE", "PHASE", "PLACED", "MINIMUM", "REASON"});
  for (const GroupOutcome& group : all) {
    table.add({full_name(group), group.queue, name_of(group.phase), concat(group.placed),
               concat(group.min_member), told.contains(group.reason) ? "" : group.reason});
  }
  return table.render();
}

std::string queues(const std::vector<QueueOutcome>& all) {
  Table table({"QUEUE", "RESOURCE", "ALLOCATED", "INQUEUE", "DESERVED", "PROBLEM"});
  for (const QueueOutcome& queue : all) {
    std::map<std::string_view, std::array<std::string_view, 3>> rows;
    size_t column = 0;
    for (const StringPairs* amounts : {&queue.allocated, &queue.inqueue, &queue.deserved}) {
      for (const auto& [resource, quantity] : *amounts) rows[resource][column] = quantity;
      ++column;
    }
    if (rows.empty()) table.add({queue.name, "", "", "", "", queue.problem});
    for (const auto& [resource, cells] : rows) {
      const bool first = resource == rows.begin()->first;
      table.add(
          {first ? queue.name : "", resource, cells[0], cells[1], cells[2], first ? queue.problem : ""});
    }
  }
  return table.render();
}

std::string summary(const std::vector<PodOutcome>& pods) {
  std::vector<std::string> counts;
  for (const Fate fate : {Fate::Running, Fate::Bound, Fate::Pending, Fate::Evicted, Fate::Ended}) {
    const auto count = std::ranges::count(pods, fate, &PodOutcome::fate);
    if (count > 0) counts.push_back(concat(count, " ", name_of(fate)));
  }
  return concat(pods.size(), pods.size() == 1 ? " pod" : " pods", counts.empty() ? "" : ": ", listed(counts),
                "\n");
}

}  // namespace

std::string render_table(const Outcome& outcome) {
  std::string out;
  for (const std::string& section :
       {placements(outcome.pods), reasons(outcome.pods, Fate::Pending, "PENDING"),
        reasons(outcome.pods, Fate::Evicted, "EVICTED"), reasons(outcome.pods, Fate::Ended, "ENDED"),
        groups(outcome.groups, outcome.pods), queues(outcome.queues)}) {
    if (!section.empty()) out.append(section).append("\n");
  }
  return out + summary(outcome.pods);
}

}  // namespace scoria::host
