#include "server/compat/program.hpp"

#include "server/compat/import_rules.hpp"

namespace scoria::host::migrate {
namespace {

/// Returns the value that is part of the flag's own word.
std::optional<std::string_view> attached_value(std::string_view word) {
  if (const size_t equals = word.find('='); equals != std::string_view::npos) return word.substr(equals + 1);
  if (!word.starts_with("--") && word.size() > 2) return word.substr(2);
  return std::nullopt;
}

/// Recognises a redirection that no shell has read, or the value of a bare boolean.
bool is_stray_word(std::string_view word) {
  return word.find('>') != std::string_view::npos || parse_boolean(word);
}

/// Only the next word can tell whether an unknown flag takes a value.
bool takes_next_word(const std::string& name, const Word* next) {
  if (lists(import_rules()["volcano"]["booleans"], name)) return false;
  return is_volcano_flag(name) || (next != nullptr && !next->text.starts_with('-') && next->text != "2>&1");
}

}  // namespace

std::string flag_name(std::string_view word) {
  if (word.size() < 2 || word[0] != '-' || word == "--") return "";
  if (word[1] != '-') return concat("--", word[1]);
  std::string name(word.substr(0, word.find('=')));
  std::ranges::replace(name, '_', '-');
  return name;
}

bool is_volcano_flag(std::string_view name) {
  const Value flags = import_rules()["volcano"]["flags"];
  const auto has_it = [name](Value list) { return lists(list, name); };
  return has_it(flags["imported"]) || has_it(flags["operating"]) || flags["fixed"][name] ||
         std::ranges::any_of(flags["unused"], has_it) || std::ranges::any_of(flags["differs"], has_it) ||
         std::ranges::any_of(flags["needed"], has_it);
}

std::string_view literal_text(const Setting& flag) {
  const std::string_view value = flag.value().text();
  if (value.find("$(") != std::string_view::npos) {
    flag.place.fail(concat(flag.key, " refers to a variable; write its value there"));
  }
  return value;
}

SettingList read_flags(const std::vector<Word>& words, std::vector<std::string>* others) {
  SettingList flags;
  for (size_t i = 0; i < words.size() && words[i].text != "--"; ++i) {
    const Word& word = words[i];
    const std::string name = flag_name(word.text);
    if (name.empty()) {
      if (others != nullptr && !is_stray_word(word.text)) others->push_back(word.text);
      continue;
    }
    const Word* next = i + 1 < words.size() ? &words[i + 1] : nullptr;
    std::optional<std::string_view> value = attached_value(word.text);
    const bool two_words = !value && takes_next_word(name, next);
    if (two_words) {
      if (next == nullptr) word.place.fail(concat(name, " needs a value"));
      value = next->text;
      ++i;
    }
    if (others == nullptr || is_volcano_flag(name)) {
      flags.add(name, text_document(value.value_or("true")).root(), word.place);
    } else {
      others->push_back(word.text);
      if (two_words) others->push_back(next->text);
    }
  }
  return flags;
}

}  // namespace scoria::host::migrate
