#include "devices/rig.hpp"

#include <set>

#include "base/json/writer.hpp"

namespace scoria::device_test {
namespace {

std::string to_json(const Pairs& pairs) {
  std::string json;
  for (const auto& [key, value] : pairs) {
    json += concat(json.empty() ? "" : ",", host::json_string(key), ':', host::json_string(value));
  }
  return concat('{', json, '}');
}

std::string to_json(const PodSpec& pod) {
  std::string inits;
  std::string mains;
  for (size_t i = 0; i < pod.containers.size(); ++i) {
    const ContainerSpec& container = pod.containers[i];
    std::string& list = container.kind == Kind::Main ? mains : inits;
    list += concat(list.empty() ? "" : ",", R"({"name":")",
                   i + 1 == pod.containers.size() ? "main" : concat('c', i),
                   container.kind == Kind::Sidecar ? R"(","restartPolicy":"Always)" : "",
                   R"(","resources":{"limits":)", to_json(container.limits), "}}");
  }
  return concat(R"({"apiVersion":"v1","kind":"Pod","metadata":{"namespace":"default","name":")", pod.name,
                R"(","uid":")", pod.name, R"(","annotations":)", to_json(pod.annotations), R"(,"labels":)",
                to_json(pod.labels), R"(},"spec":{"schedulerName":"scoria","nodeName":")", pod.node,
                R"(","initContainers":[)", inits, R"(],"containers":[)", mains, R"(]},"status":)", pod.status,
                '}');
}

}  // namespace

Pairs operator+(Pairs pairs, const Pairs& more) {
  for (const auto& [key, value] : more) pairs[key] = value;
  return pairs;
}

std::string to_yaml(const Pairs& limits) {
  std::string yaml;
  for (const auto& [name, amount] : limits) yaml += concat(name, ": ", amount, ", ");
  return yaml;
}

PodSpec asking(const Pairs& limits, const Pairs& annotations) {
  return {.containers = {{.limits = limits}}, .annotations = annotations};
}

std::string Outcome::operator[](const std::string& key) const {
  return written.contains(key) ? written.at(key) : concat("(no ", key, ") ", reason);
}

std::string backend(std::string_view name, std::string_view arguments) {
  return concat("[[device]]\nname = \"", name, "\"\nargs = { ", arguments, " }\n");
}

std::string every_backend() {
  std::string toml;
  for (const host::PluginEntry& entry : host::load_config(std::nullopt).devices) toml += backend(entry.name);
  return toml;
}

Rig::Rig(const std::string& toml) : test_(toml) {
  test_.simulation().apply(host::Clock{*parse_integer(now_seconds) * 1000});
}

Rig::Rig(const NodeSpec& node, const std::string& toml) : Rig(toml) {
  add(node);
}

void Rig::add(const NodeSpec& node) {
  const Pairs capacity = Pairs{{"cpu", "64"}, {"pods", "110"}} + node.resources;
  add_object(concat(R"({"apiVersion":"v1","kind":"Node","metadata":{"name":")", node.name,
                    R"(","annotations":)", to_json(node.annotations), R"(,"labels":)", to_json(node.labels),
                    R"(},"status":{"capacity":)", to_json(capacity), R"(,"allocatable":)",
                    to_json(capacity + node.allocatable), "}}"));
}

const host::Pod& Rig::add(PodSpec pod) {
  if (pod.name.empty()) pod.name = concat("pod-", pods_named_++);
  add_object(to_json(pod));
  return test_.pod(pod.name);
}

Outcome Rig::schedule(PodSpec pod) {
  const host::Pod& record = add(pod);
  pod.name = record.object.meta.uid;
  Outcome outcome{.pod = pod};
  for (const host::Decision& decision : test_.settle()) {
    for (const host::Bind& bind : decision.binds) {
      EXPECT_EQ(bind.pod.name, pod.name);
      outcome.written = {bind.annotations.begin(), bind.annotations.end()};
      outcome.labels = {bind.labels.begin(), bind.labels.end()};
      outcome.needs_quiet_node = bind.needs_quiet_node;
      outcome.pod.node = bind.node;
    }
  }
  if (outcome.pod.node.empty()) {
    outcome.reason = record.pending_reason ? record.pending_reason->message : "(no reason)";
    // The host says this of a fault, or of a proposal that it had to turn down.
    EXPECT_THAT(outcome.reason, testing::Not(testing::ContainsRegex("(^|: )plugin ")));
    remove(pod.name);
    return outcome;
  }
  for (const host::Grant& grant : record.allocation.grants) {
    outcome.cards.push_back(record.allocation.node->inventory(grant.chip)->specs()[grant.part.card].id);
  }
  outcome.pod.annotations = pod.annotations + outcome.written;
  add(outcome.pod);
  return outcome;
}

host::ChipIndex Rig::index_of(std::string_view word) const {
  for (size_t i = 0; i < cluster_.chips.size(); ++i) {
    if (cluster_.chips[i].name == word) return static_cast<host::ChipIndex>(i);
  }
  throw std::invalid_argument(concat("no chip is called ", word));
}

const host::Inventory& Rig::inventory(std::string_view word, std::string_view node) const {
  const host::Inventory* found = cluster_.nodes.find(node)->inventory(index_of(word));
  if (found == nullptr) throw std::invalid_argument(concat(node, " has no ", word));
  return *found;
}

int64_t Rig::charge(const std::string& pod, std::string_view resource) const {
  for (const auto [listed, amount] : test_.pod(pod).allocation.charge) {
    if (cluster_.resources.name(listed) == resource) return amount.units();
  }
  return 0;
}

std::string describe(const scoria_grant& grant) {
  return concat("container ", grant.container, " card ", grant.card, " slots ", grant.slots, " memory ",
                grant.memory, " cores ", grant.cores, " tag ", grant.tag, " partitions ", grant.partitions);
}

std::string Rig::ledger() const {
  std::multiset<std::string> lines;
  for (host::NodeIndex index = 0; index < cluster_.nodes.slots(); ++index) {
    const host::Node& node = *cluster_.nodes.at(index);
    for (const auto& inventory : node.inventories) {
      for (size_t i = 0; i < inventory->cards().size(); ++i) {
        const scoria_card& card = inventory->cards()[i];
        lines.insert(concat(node.name, ' ', inventory->specs()[i].id, " uses ", card.used_slots, ' ',
                            card.used_memory, ' ', card.used_cores, ' ', card.used_partitions));
      }
    }
    for (const host::Pod* pod : node.pods) {
      for (const host::Grant& grant : pod->allocation.grants)
        lines.insert(concat(pod->full_name(), ' ', describe(grant.part)));
      for (const auto [resource, amount] : pod->allocation.charge) {
        lines.insert(concat(pod->full_name(), ' ', cluster_.resources.name(resource), ' ', amount.units()));
      }
    }
  }
  std::string all;
  for (const std::string& line : lines) all += line + '\n';
  return all;
}

}  // namespace scoria::device_test
