// Quotes words for commands that the user may paste into a shell.
#pragma once

#include "base/text.hpp"

namespace scoria::host {

/// Returns the word in quotes, unless it needs none.
inline std::string shell_word(std::string_view word) {
  if (!word.empty() && is_alnum_or(word, "_-+=/.,:")) return std::string(word);
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return quoted + "'";
}

}  // namespace scoria::host
