#include "tools/scenario/expectations.hpp"

#include "base/input_error.hpp"
#include "base/nearest_name.hpp"
#include "core/config/field.hpp"
#include "core/config/toml_file.hpp"
#include "core/model/quantity_text.hpp"

namespace scoria::host {
namespace {

constexpr std::array all_fates{Fate::Running, Fate::Bound, Fate::Pending, Fate::Evicted};

void require_keys(const Field& table, std::string_view section,
                  std::initializer_list<std::string_view> keys) {
  const std::vector<Field> given = table.members();
  for (const std::string_view key : keys) {
    if (std::ranges::find(given, key, &Field::name) == given.end()) {
      table.fail(concat(section, " lacks the key ", key));
    }
  }
}

size_t read_number(const Field& field) {
  return static_cast<size_t>(field.integer(0, std::numeric_limits<int32_t>::max()));
}

Fate read_state(const Field& field) {
  const auto name = [](Fate fate) { return name_of(fate); };
  const auto* found = std::ranges::find(all_fates, field.string(), name);
  if (found == all_fates.end()) {
    field.fail(
        concat("unknown state \"", field.string(), "\"", suggestion_from(field.string(), all_fates, name)));
  }
  return *found;
}

std::vector<GroupPhase> read_phases(const Field& list) {
  std::vector<GroupPhase> phases;
  for (const Field& item : list.items()) {
    const std::string& name = item.string();
    const auto* found = std::ranges::find(group_phase_names, name);
    if (found == group_phase_names.end()) {
      item.fail(concat("unknown phase \"", name, "\"", suggestion_from(name, group_phase_names)));
    }
    phases.push_back(static_cast<GroupPhase>(found - group_phase_names.begin()));
  }
  if (phases.empty()) list.fail("phase must list at least one phase");
  return phases;
}

std::set<std::string> read_ids(const Field& list) {
  const std::vector<std::string> ids = list.distinct_strings();
  return {ids.begin(), ids.end()};
}

StringPairs read_pairs(const Field& table) {
  StringPairs pairs;
  for (const Field& member : table.members()) pairs.emplace_back(member.name(), member.spelling());
  if (pairs.empty()) table.fail(concat(table.name(), " is empty, so it expects nothing"));
  return pairs;
}

StringPairs read_amounts(const Field& table) {
  for (const Field& member : table.members()) {
    if (!parse_quantity(Unit::Count, member.spelling())) {
      member.fail(concat(member.name(), ": \"", member.spelling(), "\" is not a quantity"));
    }
  }
  return read_pairs(table);
}

ExpectedPods read_pods(const Field& table) {
  ExpectedPods pods{.place = table.place()};
  table.read_keys("in [[pods]]",
                  {{"match", [&](const Field& f) { pods.match = f.string(); }},
                   {"state", [&](const Field& f) { pods.state = read_state(f); }},
                   {"count", [&](const Field& f) { pods.count = read_number(f); }},
                   {"node", [&](const Field& f) { pods.node = f.string(); }},
                   {"distinct_nodes", [&](const Field& f) { pods.distinct_nodes = read_number(f); }},
                   {"devices", [&](const Field& f) { pods.devices = read_ids(f); }},
                   {"distinct_devices", [&](const Field& f) { pods.distinct_devices = read_number(f); }},
                   {"memory_mib", [&](const Field& f) { pods.memory_mib = read_number(f); }},
                   {"annotations", [&](const Field& f) { pods.annotations = read_pairs(f); }},
                   {"reason_has", [&](const Field& f) { pods.reason_has = f.string(); }}});
  require_keys(table, "[[pods]]", {"match", "state"});
  for (const Field& key : table.members()) {
    if (pods.count == 0U && key.name() != "match" && key.name() != "state" && key.name() != "count") {
      key.fail(concat(key.name(), " expects nothing, since count = 0 leaves no pod for it to describe"));
    }
  }
  return pods;
}

ExpectedGroups read_groups(const Field& table) {
  ExpectedGroups groups{.place = table.place()};
  table.read_keys("in [[groups]]", {{"match", [&](const Field& f) { groups.match = f.string(); }},
                                    {"phase", [&](const Field& f) { groups.phases = read_phases(f); }}});
  require_keys(table, "[[groups]]", {"match", "phase"});
  return groups;
}

ExpectedQueue read_queue(const Field& table) {
  ExpectedQueue queue{.place = table.place()};
  table.read_keys("in [[queues]]", {{"name", [&](const Field& f) { queue.name = f.string(); }},
                                    {"allocated", [&](const Field& f) { queue.allocated = read_amounts(f); }},
                                    {"inqueue", [&](const Field& f) { queue.inqueue = read_amounts(f); }},
                                    {"deserved", [&](const Field& f) { queue.deserved = read_amounts(f); }}});
  require_keys(table, "[[queues]]", {"name"});
  if (table.members().size() == 1) {
    table.fail("[[queues]] expects nothing; give it allocated, inqueue or deserved");
  }
  return queue;
}

}  // namespace

Expectations read_expectations(const std::filesystem::path& file) {
  const toml::table document = parse_toml(read_toml_text(file), file.string());
  Expectations all;
  const auto each = [](auto& target, auto read) {
    return [&target, read](const Field& list) {
      for (const Field& table : list.tables()) target.push_back(read(table));
    };
  };
  Field(document, "the file")
      .read_keys("at the top level", {{"pods", each(all.pods, read_pods)},
                                      {"groups", each(all.groups, read_groups)},
                                      {"queues", each(all.queues, read_queue)}});
  if (all.pods.empty() && all.groups.empty() && all.queues.empty()) {
    throw InputError(
        concat(file.string(), ":1: the file expects nothing; add [[pods]], [[groups]] or [[queues]]"));
  }
  return all;
}

}  // namespace scoria::host
