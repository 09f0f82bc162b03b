#include <map>

#include "base/input_error.hpp"
#include "base/nearest_name.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/support/shell_word.hpp"
#include "scoria/text.hpp"

namespace scoria::host {
namespace {

// In both scripts, the first @ stands for the branches of a case statement, one for each command and each
// family.

constexpr std::string_view bash_script = R"sh(# Load this with: source <(scoria completion bash)
_scoria_syntax() {
  case $1 in
@    *) return 1 ;;
  esac
}

_scoria() {
  local word=${COMP_WORDS[COMP_CWORD]} command= option= position=0 each offer
  local -a operands
  local -A options
  _scoria_syntax ""
  # Bash makes three words of --name=value.
  for each in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    if [[ $each == = ]]; then
      continue
    elif [[ $option ]]; then
      option=
    elif [[ $each == -?* ]]; then
      [[ ${options[$each]-} ]] && option=$each
    elif ! _scoria_syntax "${command:+$command }$each"; then
      position=$((position + 1))
    else
      command=${command:+$command }$each
    fi
  done
  [[ $word == = ]] && word=
  if [[ $option ]]; then
    offer=${options[$option]}
  elif [[ $word == -* ]] || ((${#operands[@]} == 0)); then
    offer=${!options[*]}
  elif [[ ${operands[-1]} == *... ]] && ((position >= ${#operands[@]} - 1)); then
    offer=${operands[-1]%...}
  else
    offer=${operands[position]-}
  fi
  COMPREPLY=()
  case $offer in
    FILE) compopt -o default ;;
    DIR) compopt -o dirnames ;;
    TEXT) ;;
    *) mapfile -t COMPREPLY < <(compgen -W "$offer" -- "$word") ;;
  esac
}

complete -F _scoria scoria kubectl-scoria
)sh";

constexpr std::string_view zsh_script = R"sh(#compdef scoria kubectl-scoria
# Load this after compinit with: source <(scoria completion zsh)
_scoria_syntax() {
  local command=$1 curcontext=$curcontext state state_descr line
  local -a names
  local -A opt_args
  case $command in
@  esac
  case $state in
    name) _describe command names ;;
    rest) _scoria_syntax "${command:+$command }$words[1]" ;;
  esac
}

_scoria() {
  _scoria_syntax ""
}

if [[ $funcstack[1] == _scoria ]]; then
  _scoria
else
  compdef _scoria scoria kubectl-scoria
fi
)sh";

/// What may follow "scoria", a family's word such as "config", or a whole command.
struct CompletionLevel {
  CommandSyntax syntax;
  std::map<std::string_view, std::string> next_words;  ///< Each has its summary.
};

std::map<std::string_view, CompletionLevel> completion_levels() {
  std::map<std::string_view, CompletionLevel> levels;
  for (const Command& command : commands) {
    levels[command.name].syntax = CommandLine::syntax_of(command);
    const std::vector<std::string_view> words = split(command.name, ' ');
    std::string& summary = levels[""].next_words[words[0]];
    if (words.size() == 1) {
      summary = command.summary;
      continue;
    }
    summary += concat(summary.empty() ? "" : ", ", words[1]);
    levels[words[0]].next_words[words[1]] = command.summary;
  }
  // The options that every command has may also come first.
  levels[""].syntax.options = levels["version"].syntax.options;
  levels[""].syntax.options.push_back(
      {{"--version"}, "", std::string(levels["version"].syntax.command.summary)});
  return levels;
}

/// Returns the words of a choice, or FILE, DIR or TEXT.
std::string offer_for(std::string_view placeholder) {
  const auto has = [&](std::string_view part) { return placeholder.find(part) != std::string_view::npos; };
  if (has("FILE") || has("CSV")) return "FILE";
  if (has("DIR") || has("FOLDER")) return "DIR";
  return has("|") && std::islower(placeholder[0] & 0xFF) != 0 ? respelled(placeholder, "|", {" "}) : "TEXT";
}

std::string bash_branch(const CompletionLevel& level) {
  std::string branch = "options=(";
  for (const auto& [names, placeholder, help] : level.syntax.options) {
    for (const std::string& name : names)
      branch += concat(" [", name, "]=", placeholder.empty() ? "" : shell_word(offer_for(placeholder)));
  }
  branch += " ) operands=(";
  for (const std::string& operand : level.syntax.operands)
    branch += concat(" ", shell_word(concat(offer_for(operand), operand.ends_with("...") ? "..." : "")));
  std::string next;
  for (const auto& [word, summary] : level.next_words) next += concat(next.empty() ? "" : " ", word);
  return concat(branch, next.empty() ? "" : " " + shell_word(next), " )");
}

std::string zsh_escaped(std::string_view text) {
  return respelled(text, "\\[]:", {"\\\\", "\\[", "\\]", "\\:"});
}

std::string zsh_value(std::string_view placeholder) {
  const std::string offer = offer_for(placeholder);
  std::string action = concat("(", offer, ")");
  if (offer == "FILE") action = "_files";
  if (offer == "DIR") action = "_path_files -/";
  // An action that only shows a message would keep zsh from completing an option in its place.
  if (offer == "TEXT") action = "( )";
  return concat(":", zsh_escaped(placeholder), ":", action);
}

std::string zsh_branch(const CompletionLevel& level) {
  std::string branch;
  for (const auto& [word, summary] : level.next_words)
    branch += concat("names+=(", shell_word(concat(word, ":", summary)), ")\n      ");
  branch += "_arguments -C";
  const auto add = [&](const std::string& spec) { branch += concat(" \\\n        ", shell_word(spec)); };
  for (const auto& [names, placeholder, help] : level.syntax.options) {
    for (const std::string& name : names) {
      const std::string_view joint = name.starts_with("--") ? "=" : "+";
      const std::string summary = concat("[", zsh_escaped(help), "]");
      add(concat("*", name, placeholder.empty() ? summary : concat(joint, summary, zsh_value(placeholder))));
    }
  }
  for (const std::string& operand : level.syntax.operands)
    add(concat(operand.ends_with("...") ? "*" : "", zsh_value(operand)));
  if (!level.next_words.empty()) {
    add("(-): :->name");
    add("(-)*:: :->rest");
  }
  return branch;
}

}  // namespace

void completion(CommandLine& line) {
  std::string shell;
  line.operand("bash|zsh", shell);
  line.footnote(
      "To use it, add this to ~/.bashrc, or the like to ~/.zshrc: source <(scoria completion bash)");
  if (!line.parse()) return;
  if (shell != "bash" && shell != "zsh") {
    throw InputError(concat("completion: the shell is bash or zsh, not \"", shell, "\"",
                            suggestion(shell, {"bash", "zsh"})));
  }

  const bool bash = shell == "bash";
  std::string branches;
  for (const auto& [name, level] : completion_levels())
    branches += concat("    '", name, "')\n      ", bash ? bash_branch(level) : zsh_branch(level), " ;;\n");
  std::string script(bash ? bash_script : zsh_script);
  print(script.replace(script.find('@'), 1, branches));
}

}  // namespace scoria::host
