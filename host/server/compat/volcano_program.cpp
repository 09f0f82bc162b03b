#include "base/text.hpp"
#include "server/compat/import_rules.hpp"
#include "server/compat/volcano.hpp"

namespace scoria::host::migrate {
namespace {

void read_node_selector(const Setting& flag, Draft& draft) {
  for (const std::string_view label : split(literal_text(flag), ',')) {
    if (trim(label).empty()) continue;
    const size_t colon = label.find(':');
    const std::string_view key = trim(label.substr(0, colon));
    const std::string_view value = trim(label.substr(colon + 1));
    if (colon == std::string_view::npos || key.empty() || value.empty()) {
      draft.notes.note(flag.place, concat(flag.key, ": ", excerpt_of(label),
                                          " is not key:value, so Volcano ignores it too"));
    } else {
      draft.node_selector.push_back(concat(key, "=", value));
    }
  }
}

}  // namespace

void import_volcano_program(Program& program, Draft& draft) {
  const Value volcano = import_rules()["volcano"];
  SettingList& flags = program.flags;
  for (const Setting& flag : flags) {
    if (lists(volcano["booleans"], flag.key)) flag.boolean();
  }

  flags.take("--scheduler-conf");
  const std::vector<const Setting*> names = flags.take_all("--scheduler-name");
  if (names.empty()) draft.add_name("volcano");
  for (const Setting* name : names) draft.add_name(literal_text(*name));
  if (const Setting* queue = flags.take("--default-queue")) draft.default_queue = literal_text(*queue);
  for (const Setting* selector : flags.take_all("--node-selector")) read_node_selector(*selector, draft);

  std::vector<std::string> operating;
  Place place;
  for (const Setting& flag : flags) {
    if (flag.taken || !lists(volcano["flags"]["operating"], flag.key)) continue;
    if (operating.empty()) place = flag.place;
    operating.push_back(flag.key);
    flags.take(flag.key);
  }
  if (!operating.empty()) {
    draft.notes.remark(
        place, listed(operating) + ": this stays on the command line, where `scoria run` takes it too");
  }
  draft.notes.leftovers(flags, "", {volcano["flags"]});

  for (const Value reason : volcano["environment"]) {
    const Setting* variable = program.environment.take(reason.key());
    if (variable != nullptr && is_on(variable->value())) {
      draft.notes.gap(variable->place, concat(reason.key(), ": ", reason.text()));
    }
  }
  draft.notes.leftovers(program.environment, "", {volcano["other_variables"]},
                        "Scoria reads no such variable");
}

}  // namespace scoria::host::migrate
