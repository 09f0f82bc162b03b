// Reads a scheduler's command line as Go's pflag reads it.
#pragma once

#include "server/compat/setting.hpp"

namespace scoria::host::migrate {

struct Word {
  std::string text;
  Place place;
};

struct Program {
  SettingList flags;  ///< Keys look like "--long-name", and values are text.
  SettingList environment;
};

/// Returns "--log-dir" for "--log_dir=x", "--v" for "-v3", and nothing for a word that is no flag.
std::string flag_name(std::string_view word);

bool is_volcano_flag(std::string_view name);

/// Returns the value of a flag. Throws an InputError if it refers to a variable, as in `$(NAME)`.
std::string_view literal_text(const Setting& flag);

/// A word that is no flag, like the `2>&1` in Volcano's chart, is passed over, as it is by those programs.
/// With `others`, the flags that vc-scheduler lacks go there with their values, and so does a stray word
/// that could be meant as a command. Throws InputError.
SettingList read_flags(const std::vector<Word>& words, std::vector<std::string>* others = nullptr);

}  // namespace scoria::host::migrate
