// Writes a draft as TOML by hand, because TOML++ cannot write comments. A JSON string is also a TOML string.
#include "server/compat/draft.hpp"

#include "base/json/writer.hpp"
#include "base/text.hpp"

namespace scoria::host::migrate {
namespace {

constexpr size_t line_width = 110;

/// Later lines are indented as far as `lead` reaches.
std::string comment(std::string_view words, std::string_view lead = "") {
  std::string lines;
  std::string line = concat("#", lead);
  const size_t indent = line.size();
  const std::string safe = printable(words);
  for (const std::string_view word : split(safe, ' ')) {
    if (line.size() > indent && line.size() + word.size() >= line_width) {
      lines += line + "\n";
      line = "#" + std::string(lead.size(), ' ');
    }
    line += concat(" ", word);
  }
  return lines + line + "\n";
}

std::string comment_list(std::string_view title, const std::vector<std::string>& items) {
  if (items.empty()) return "";
  std::string lines = "#\n" + comment(title);
  for (const std::string& item : items) lines += comment(item, " -");
  return lines;
}

std::string toml_key(std::string_view key) {
  return !key.empty() && is_alnum_or(key, "_-") ? std::string(key) : json_string(key);
}

/// TOML has no null, and no integer beyond 64 bits.
std::string inline_value(Value value) {
  if (value.kind() == SCORIA_NUMBER && !value.integer() &&
      value.text().find_first_of(".eE") == std::string_view::npos) {
    return concat(value.text(), ".0");
  }
  if (value.is_scalar()) return to_json(value);
  std::vector<std::string> parts;
  for (const Value child : value) {
    if (child)
      parts.push_back((value.is_object() ? toml_key(child.key()) + " = " : "") + inline_value(child));
  }
  return value.is_array() ? concat("[", listed(parts), "]") : concat("{ ", listed(parts), " }");
}

std::string assignment(std::string_view key, Value value) {
  std::string line = concat(toml_key(key), " = ", inline_value(value));
  if (line.size() <= line_width || !value.is_array()) return line;
  line = concat(toml_key(key), " = [\n");
  for (const Value item : value) {
    if (item) line += concat("  ", inline_value(item), ",\n");
  }
  return line + "]";
}

std::string string_list(const std::vector<std::string>& words) {
  std::vector<std::string> quoted_words;
  quoted_words.reserve(words.size());
  for (const std::string& word : words) quoted_words.push_back(json_string(word));
  return concat("[", listed(quoted_words), "]");
}

std::string remark(std::string_view origin) {
  return concat("  # ", origin.empty() ? "as in the old scheduler" : printable(origin), "\n");
}

std::string table_rows(std::string_view section, const DraftArgument& argument) {
  std::string lines = "\n" + comment(concat("From ", argument.origin, "."));
  for (const Value row : argument.value.root()) {
    lines += concat(row.raw() == argument.value.root().at(0).raw() ? "" : "\n", "[[", section, ".args.",
                    toml_key(argument.spec->name), "]]\n");
    for (const Value field : row) {
      if (field) lines += assignment(field.key(), field) + "\n";
    }
  }
  return lines;
}

std::string entry_text(const DraftEntry& entry) {
  const std::string_view section = entry.plugin->is_device() ? "device" : "plugin";
  std::string lines = concat("\n", comment(entry.plugin->description.summary + "."), "[[", section,
                             "]]\nname = ", json_string(entry.name()), "\n");
  if (entry.weight != 1) lines += concat("weight = ", entry.weight, remark(entry.weight_origin));
  std::string tables;
  for (const DraftArgument& argument : entry.arguments) {
    const Value value = argument.value.root();
    if (to_json(value) == to_json(argument.spec->default_value.root())) continue;
    if (value.is_array() && !value.empty() && std::ranges::all_of(value, &Value::is_object)) {
      tables += table_rows(section, argument);
    } else {
      lines += concat("args.", assignment(argument.spec->name, value), remark(argument.origin));
    }
  }
  return lines + tables;
}

std::string scheduler_text(const Draft& draft) {
  std::string lines = concat("\n[scheduler]\nnames = ", string_list(draft.names),
                             "\nactions = ", string_list(draft.actions), "\n");
  if (!draft.default_queue.empty())
    lines += concat("default_queue = ", json_string(draft.default_queue), "\n");
  if (!draft.node_selector.empty()) {
    lines += concat("node_selector = ", string_list(draft.node_selector), "\n");
  }
  if (!draft.maintenance.empty()) {
    lines += concat("maintenance = ", string_list(draft.maintenance), remark("while tdm's zones are shut"));
    // Where nothing is evicted, a node with a daily window would otherwise take only pods with a time limit.
    if (!draft.evicts())
      lines += concat(R"(maintenance_lead = "0s")", remark("take pods until a zone shuts"));
  }
  if (!draft.plugin_dirs.empty()) {
    lines +=
        concat("plugin_dirs = ", string_list({draft.plugin_dirs.begin(), draft.plugin_dirs.end()}), "\n");
  }
  return lines;
}

}  // namespace

std::string to_toml(const Draft& draft) {
  std::string toml = comment(
      "Made by `scoria config import`. It loads only what it lists. Scoria has no tiers: for order the first "
      "plugin with a preference decides, scores add up, and every plugin's veto is final.");
  toml += comment_list("MISSING, and left out because of --allow-missing:", draft.notes.lines(Severity::Gap));
  toml += comment_list("Different in Scoria:", draft.notes.lines(Severity::Note));
  toml +=
      comment_list("Not carried over, with no effect on scheduling:", draft.notes.lines(Severity::Remark));
  toml += scheduler_text(draft);
  for (const bool devices : {false, true}) {
    for (const DraftEntry& entry : draft.entries) {
      if (entry.plugin->is_device() == devices) toml += entry_text(entry);
    }
  }
  return toml;
}

}  // namespace scoria::host::migrate
