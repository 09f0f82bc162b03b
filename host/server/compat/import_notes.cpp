#include "server/compat/import_notes.hpp"

#include "base/json/writer.hpp"
#include "base/text.hpp"
#include "server/compat/import_rules.hpp"

namespace scoria::host::migrate {
namespace {

struct Verdict {
  std::string reason;  ///< It is empty if nothing is lost.
  Severity severity = Severity::Note;
};

/// A key is listed whole, without its section, or with * for all that follows its section and name.
std::string_view reason_for(std::string_view key, Value reasons) {
  const size_t name = key.find('.') + 1;
  const std::string family = concat(key.substr(0, key.find('.', name) + 1), "*");
  for (const Value keys : reasons) {
    if (lists(keys, key) || lists(keys, key.substr(name)) || lists(keys, family)) return keys.key();
  }
  return "";
}

Verdict judge(const Setting& setting, std::initializer_list<Value> tables, std::string_view otherwise) {
  const Value value = setting.value();
  for (const Value table : tables) {
    if (const Value fixed = table["fixed"][setting.key]) {
      const bool same =
          fixed.kind() == SCORIA_BOOLEAN ? value.boolean() == fixed.boolean() : value.text() == fixed.text();
      return {same ? "" : concat("Scoria always works as if this were ", fixed.text())};
    }
    if (const auto reason = reason_for(setting.key, table["needed"]); !reason.empty()) {
      return is_on(value) ? Verdict{std::string(reason), Severity::Gap} : Verdict{};
    }
    if (const auto reason = reason_for(setting.key, table["differs"]); !reason.empty())
      return {std::string(reason)};
    if (const auto reason = reason_for(setting.key, table["unused"]); !reason.empty())
      return {std::string(reason), Severity::Remark};
  }
  return {std::string(otherwise)};
}

}  // namespace

bool is_on(Value value) {
  if (!value.is_scalar()) return !value.empty();
  return value.boolean() != false && !value.text().empty() && value.text() != "none";
}

void ImportNotes::leftovers(const SettingList& settings, std::string_view owner,
                            std::initializer_list<Value> tables, std::string_view otherwise) {
  struct Group {
    Verdict verdict;
    Place place;
    std::vector<std::string> keys;
  };
  std::vector<Group> groups;
  for (const Setting& setting : settings) {
    if (setting.taken || settings.find(setting.key) != &setting) continue;
    const Verdict verdict = judge(setting, tables, otherwise);
    if (verdict.reason.empty()) continue;
    auto group =
        std::ranges::find_if(groups, [&](const Group& g) { return g.verdict.reason == verdict.reason; });
    if (group == groups.end()) group = groups.insert(group, {verdict, setting.place, {}});
    group->keys.push_back(setting.key);
  }
  for (const auto& [verdict, place, keys] : groups) {
    add(verdict.severity, place,
        concat(listed(keys), owner.empty() ? "" : " of ", owner, ": ", verdict.reason));
  }
}

void ImportNotes::add(Severity severity, const Place& place, std::string_view message) {
  // Finding a line means reading its file again.
  constexpr size_t most = 500;
  if (++count_ > most) place.fail(concat("over ", most, " things cannot be carried over"));
  std::vector<std::string>& list = lines_.at(static_cast<size_t>(severity));
  std::string line = printable(concat(place.lead(), message));
  if (std::ranges::find(list, line) == list.end()) list.push_back(std::move(line));
}

}  // namespace scoria::host::migrate
