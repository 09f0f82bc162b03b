#include "cli/command.hpp"

#include <cerrno>
#include <cstdio>
#include <sstream>

#include <boost/program_options.hpp>

#include "base/input_error.hpp"
#include "base/nearest_name.hpp"
#include "base/text.hpp"
#include "cli/support/logging.hpp"
#include "core/loader/containment/restart.hpp"
#include "scoria/text.hpp"

namespace scoria::host {
namespace {

namespace po = boost::program_options;

constexpr unsigned help_width = 100;

/// With abbreviations, adding an option could break a script.
constexpr int style = po::command_line_style::unix_style & ~po::command_line_style::allow_guessing;

/// Returns "--output" for "output,o".
std::string long_form(std::string_view name) {
  return concat("--", name.substr(0, name.find(',')));
}

}  // namespace

struct CommandLine::Parts {
  struct Operand {
    std::string placeholder;
    std::string* target = nullptr;
    std::vector<std::string>* rest = nullptr;  ///< It is set in place of `target`.
    bool is_optional = false;
  };

  std::vector<std::pair<bool*, bool>> take_flag_values();
  void print_help() const;
  CommandSyntax syntax() const;
  void fill_operands(std::vector<std::string> given) const;
  [[noreturn]] void refuse_option(const std::string& spelling) const;

  Command command;
  std::vector<std::string> words;
  po::options_description options{"Options", help_width};
  std::vector<Operand> operands;
  std::string footnote;
  std::vector<std::pair<std::string, bool*>> flags;  ///< Each is keyed as "--name=".
  bool only_declares = false;
};

// Boost would take the next word as the value of a flag that may have one.
std::vector<std::pair<bool*, bool>> CommandLine::Parts::take_flag_values() {
  std::vector<std::pair<bool*, bool>> values;
  for (const auto& flag : flags) {
    std::erase_if(words, [&](const std::string& word) {
      if (!word.starts_with(flag.first)) return false;
      const std::string value = word.substr(flag.first.size());
      if (value != "true" && value != "false") {
        throw InputError(concat(command.name, ": ", flag.first, " takes true or false, not \"", value, "\""));
      }
      values.emplace_back(flag.second, value == "true");
      return true;
    });
  }
  return values;
}

void CommandLine::Parts::print_help() const {
  std::ostringstream help;
  help << command.summary << ".\n\nUsage: scoria " << command.name << " [OPTION]...";
  for (const Operand& operand : operands)
    help << ' ' << operand.placeholder << (operand.rest != nullptr ? "..." : "");
  help << "\n\n" << options << footnote;
  print(help.str());
}

CommandSyntax CommandLine::Parts::syntax() const {
  CommandSyntax result{command};
  for (const auto& option : options.options()) {
    std::vector names{long_form(option->long_name())};
    const std::string brief = option->canonical_display_name(po::command_line_style::allow_dash_for_short);
    if (brief.starts_with('-')) names.push_back(brief);
    result.options.push_back({std::move(names), option->format_parameter(), option->description()});
  }
  for (const Operand& operand : operands)
    result.operands.push_back(concat(operand.placeholder, operand.rest != nullptr ? "..." : ""));
  return result;
}

void CommandLine::Parts::fill_operands(std::vector<std::string> given) const {
  if (given.size() < operands.size() && operands.front().is_optional) given.emplace(given.begin());
  if (given.size() > operands.size() && (operands.empty() || operands.back().rest == nullptr)) {
    throw InputError(concat(command.name, ": unexpected argument \"", given[operands.size()], "\""));
  }
  if (given.size() < operands.size()) {
    throw InputError(concat(command.name, ": ", operands[given.size()].placeholder, " is missing"));
  }
  auto word = given.begin();
  for (const Operand& operand : operands) {
    if (operand.rest != nullptr) {
      operand.rest->assign(word, given.end());
    } else {
      *operand.target = *word++;
    }
  }
}

void CommandLine::Parts::refuse_option(const std::string& spelling) const {
  std::vector<std::string> valid;
  for (const auto& option : options.options()) valid.push_back(long_form(option->long_name()));
  const std::string name = spelling.substr(0, spelling.find('='));
  throw InputError(concat(command.name, ": unknown option \"", name, "\"", suggestion_from(name, valid)));
}

CommandLine::CommandLine(const Command& command, std::vector<std::string> words)
    : parts_(std::make_unique<Parts>(Parts{command, std::move(words)})) {}

CommandLine::~CommandLine() = default;

CommandSyntax CommandLine::syntax_of(const Command& command) {
  CommandLine line(command, {});
  line.parts_->only_declares = true;
  command.run(line);
  return line.parts_->syntax();
}

void CommandLine::flag(const char* name, const char* help, bool& target) {
  parts_->options.add_options()(name, po::bool_switch(&target)->default_value(target), help);
  parts_->flags.emplace_back(long_form(name) + "=", &target);
}

void CommandLine::option(const char* name, const char* placeholder, const char* help, std::string& target) {
  parts_->options.add_options()(name, po::value(&target)->value_name(placeholder), help);
}

void CommandLine::option(const char* name, const char* placeholder, const char* help, int64_t& target) {
  parts_->options.add_options()(name, po::value(&target)->value_name(placeholder), help);
}

void CommandLine::option(const char* name, const char* placeholder, const char* help,
                         std::optional<std::filesystem::path>& target) {
  nonempty_option(name, placeholder, help, [&target](const std::string& file) { target = file; });
}

void CommandLine::nonempty_option(const char* name, const char* placeholder, const char* help,
                                  std::function<void(const std::string&)> take) {
  const auto check = [take = std::move(take),
                      lead = concat(parts_->command.name, ": ", long_form(name))](const std::string& value) {
    if (value.empty()) throw InputError(concat(lead, " must not be empty"));
    take(value);
  };
  parts_->options.add_options()(name, po::value<std::string>()->value_name(placeholder)->notifier(check),
                                help);
}

void CommandLine::option(const char* name, const char* placeholder, const char* help,
                         std::vector<std::string>& target) {
  parts_->options.add_options()(name, po::value(&target)->value_name(placeholder), help);
}

void CommandLine::choice(const char* name, const std::vector<std::string_view>& choices, const char* help,
                         std::string& target) {
  target = choices.front();
  const std::string words = listed(choices, "|");
  const auto take = [&target, valid = std::vector<std::string>(choices.begin(), choices.end()),
                     lead = concat(parts_->command.name, ": ", long_form(name), " takes ", words)](
                        const std::string& word) {
    if (std::ranges::find(valid, word) == valid.end()) {
      throw InputError(concat(lead, ", not \"", word, "\"", suggestion_from(word, valid)));
    }
    target = word;
  };
  parts_->options.add_options()(name, po::value<std::string>()->value_name(words)->notifier(take),
                                concat(help, " (default: ", target, ")").c_str());
}

void CommandLine::config_option(std::optional<std::filesystem::path>& target) {
  option("config", "FILE", "The TOML configuration (default: the built-in one)", target);
}

void CommandLine::operand(const char* placeholder, std::string& target) {
  parts_->operands.push_back({placeholder, &target});
}

void CommandLine::leading_operand(const char* placeholder, std::string& target) {
  parts_->operands.push_back({.placeholder = placeholder, .target = &target, .is_optional = true});
}

void CommandLine::operands(const char* placeholder, std::vector<std::string>& target) {
  parts_->operands.push_back({.placeholder = placeholder, .rest = &target});
}

void CommandLine::footnote(const char* sentence) {
  parts_->footnote = concat("\n", sentence, "\n");
}

std::vector<std::string>& CommandLine::words() {
  return parts_->words;
}

bool CommandLine::parse() {
  std::string log_level;
  std::string log_format;
  choice("log-level", {"info", "debug", "warning", "error"}, "The least that is logged", log_level);
  choice("log-format", {"text", "json"}, "The form of log lines", log_format);
  parts_->options.add_options()("help,h", "Print this help");
  if (parts_->only_declares) return false;
  const std::vector<std::pair<bool*, bool>> flag_values = parts_->take_flag_values();
  try {
    const po::parsed_options parsed =
        po::command_line_parser(parts_->words).options(parts_->options).style(style).run();
    po::variables_map values;
    po::store(parsed, values);
    if (values.contains("help")) {
      parts_->print_help();
      return false;
    }
    po::notify(values);
    for (const auto& [target, value] : flag_values) *target = value;
    parts_->fill_operands(po::collect_unrecognized(parsed.options, po::include_positional));
  } catch (const po::unknown_option& error) {
    parts_->refuse_option(error.get_option_name());
  } catch (const po::error& error) {
    throw InputError(concat(parts_->command.name, ": ", error.what()));
  }
  configure_logging(log_level, log_format);
  return true;
}

void print(std::string_view result) {
  forbid_restarts();  // A second run would print its result after this one.
  std::fwrite(result.data(), 1, result.size(), stdout);
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
}

}  // namespace scoria::host
