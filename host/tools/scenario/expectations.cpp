#include "tools/scenario/expectations.hpp"

#include "base/input_error.hpp"
#include "base/nearest_name.hpp"
#include "core/config/field.hpp"
#include "core/config/toml_file.hpp"
#include "core/model/quantity_text.hpp"

namespace scoria::host {
namespace {

constexpr std::array all_fates{Fate::Running, Fate::Bound, Fate::Pending, Fate::Evicted, Fate::Ended};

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

/// Returns the readers of the three kinds of table, which the top level and each step have alike.
std::vector<Field::Key> expectation_keys(Expectations& all) {
  const auto each = [](auto& target, auto read) {
    return [&target, read](const Field& list) {
      for (const Field& table : list.tables()) target.push_back(read(table));
    };
  };
  return {{"pods", each(all.pods, read_pods)},
          {"groups", each(all.groups, read_groups)},
          {"queues", each(all.queues, read_queue)}};
}

std::vector<Field> filled_list(const Field& list) {
  std::vector<Field> items = list.items();
  if (items.empty()) list.fail(concat(list.name(), " is empty, so it does nothing"));
  return items;
}

void read_deletions(const Field& list, std::vector<Deletion>& deletions) {
  for (const Field& item : filled_list(list)) {
    const std::string& title = item.string();
    if (std::ranges::count(title, ' ') != 1 || title.front() == ' ' || title.back() == ' ') {
      item.fail(concat("\"", title, R"(" must be a kind and a name, such as "Pod default/a" or "Node n1")"));
    }
    deletions.push_back({item.place(), title});
  }
}

void read_files(const Field& list, std::vector<std::string>& files) {
  for (const Field& item : filled_list(list)) {
    // A path of just "-" would stand for standard input.
    const std::filesystem::path path = item.path() == "-" ? "./-" : item.path();
    std::error_code error;
    if (!std::filesystem::exists(std::filesystem::status(path, error))) {
      item.fail(concat("cannot apply ", path.string(), ": ", error.message()));
    }
    files.push_back(path.string());
  }
}

Millis read_wait(const Field& field) {
  const Millis wait = field.duration();
  if (wait == 0) field.fail("wait is zero, so it does nothing");
  return wait;
}

ScenarioStep read_step(const Field& table) {
  ScenarioStep step;
  std::vector<Field::Key> keys = expectation_keys(step.expected);
  keys.insert(keys.begin(), {{"delete", [&](const Field& f) { read_deletions(f, step.deletions); }},
                             {"apply", [&](const Field& f) { read_files(f, step.files); }},
                             {"restart", [&](const Field& f) { step.restart = f.boolean(); }},
                             {"wait", [&](const Field& f) { step.wait = read_wait(f); }}});
  table.read_keys("in [[steps]]", keys);
  if (step.deletions.empty() && step.files.empty() && !step.restart && step.wait == 0) {
    table.fail("the step does nothing; give it delete, apply, restart or wait");
  }
  return step;
}

/// TOML gives [[pods]] to the top level wherever it stands, but below a step it reads as a part of that step.
void refuse_tables_below_steps(const toml::table& document) {
  const toml::node* steps = document.get("steps");
  if (steps == nullptr) return;
  for (const auto& [key, list] : document) {
    if (&list == steps || !list.is_array_of_tables()) continue;
    for (const toml::node& table : *list.as_array()) {
      if (table.source().begin.line <= steps->source().begin.line) continue;
      Field(table, "").fail(concat("[[", key.str(),
                                   "]] describes the cluster before the first step; move it up,",
                                   " or write [[steps.", key.str(), "]]"));
    }
  }
}

}  // namespace

ScenarioScript read_script(const std::filesystem::path& file) {
  const toml::table document = parse_toml(read_toml_text(file), file.string());
  ScenarioScript script;
  std::vector<Field> step_tables;
  std::vector<Field::Key> keys = expectation_keys(script.at_first);
  keys.push_back({"steps", [&](const Field& list) { step_tables = list.tables(); }});
  Field(document, "the file").read_keys("at the top level", keys);
  refuse_tables_below_steps(document);
  std::ranges::transform(step_tables, std::back_inserter(script.steps), read_step);

  if (script.steps.empty() && script.at_first.empty()) {
    throw InputError(
        concat(file.string(), ":1: the file expects nothing; add [[pods]], [[groups]] or [[queues]]"));
  }
  if (!script.steps.empty() && script.steps.back().expected.empty()) {
    step_tables.back().fail(
        "the last step expects nothing; add [[steps.pods]], [[steps.groups]] or [[steps.queues]]");
  }
  return script;
}

}  // namespace scoria::host
