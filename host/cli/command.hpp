// Defines what a command is made of. A command is a function that declares its options, parses them and does
// its work:
//
//   void config_check(CommandLine& line) {
//     std::string file;
//     line.operand("FILE", file);
//     if (!line.parse()) return;
//     print(...);
//   }
//
// It fails by throwing: InputError or kube::ConfigError for exit status 2, and anything else for 1.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace scoria::host {

class CommandLine;

struct Command {
  std::string_view name;  ///< It has one or two words.
  std::string_view summary;
  void (*run)(CommandLine& line);
};

/// What a command takes, as its help would show it.
struct CommandSyntax {
  struct Option {
    std::vector<std::string> names;  ///< They have their dashes.
    std::string placeholder;         ///< It is empty for a flag, and "a|b" for a choice.
    std::string help;
  };

  Command command;
  std::vector<Option> options;
  std::vector<std::string> operands;  ///< The placeholder of one that may be repeated ends in "...".
};

/// Parses the words after a command's name. Every command has --help, --log-level and --log-format.
///
/// A name is "output", or "output,o" with a short form. A target keeps its value unless the option is given.
class CommandLine {
 public:
  CommandLine(const Command& command, std::vector<std::string> words);
  CommandLine(const CommandLine&) = delete;
  CommandLine& operator=(const CommandLine&) = delete;
  ~CommandLine();

  /// Runs the command as far as its call of parse(), which returns false.
  static CommandSyntax syntax_of(const Command& command);

  /// A flag may also be given as --name=true or --name=false.
  void flag(const char* name, const char* help, bool& target);
  void option(const char* name, const char* placeholder, const char* help, std::string& target);
  void option(const char* name, const char* placeholder, const char* help, int64_t& target);
  void option(const char* name, const char* placeholder, const char* help,
              std::optional<std::filesystem::path>& target);
  /// Refuses an empty value, so that an unset shell variable does not quietly select the default.
  void nonempty_option(const char* name, const char* placeholder, const char* help,
                       std::function<void(const std::string&)> take);
  /// Declares an option that may be given many times.
  void option(const char* name, const char* placeholder, const char* help, std::vector<std::string>& target);
  /// The first choice is the default.
  void choice(const char* name, const std::vector<std::string_view>& choices, const char* help,
              std::string& target);
  /// Declares --config, for load_config().
  void config_option(std::optional<std::filesystem::path>& target);

  /// Declares a required word that is not an option.
  void operand(const char* placeholder, std::string& target);
  /// Declares a word before the only required one, which may be left out. Its placeholder is in brackets.
  void leading_operand(const char* placeholder, std::string& target);
  /// Declares one or more words that are not options. They follow the single operands.
  void operands(const char* placeholder, std::vector<std::string>& target);

  /// Sets the last line of the help.
  void footnote(const char* sentence);
  /// Returns the words that parse() will read.
  std::vector<std::string>& words();

  /// Fills in the targets, or prints the help and returns false. Throws InputError.
  [[nodiscard]] bool parse();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

/// Writes a result to standard output, and throws if that fails.
void print(std::string_view result);

}  // namespace scoria::host
