// simdjson does not say where a text goes wrong, so a second parser is asked.
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/file_formats.hpp"
#include "base/json/writer.hpp"

namespace scoria::host {
namespace {

/// Keeps the parser's error, and builds no value.
class ErrorCatcher : public nlohmann::detail::json_sax_acceptor<nlohmann::json> {
 public:
  bool parse_error(size_t position, const std::string& /*token*/, const nlohmann::json::exception& error) {
    // The words between the position, which we give ourselves, and the text that was read, which may be long.
    const std::string_view words = error.what();
    const size_t dash = words.find(" - ");
    const std::string_view tail =
        words.substr(dash != std::string_view::npos ? dash + 3 : words.find("] ") + 2);
    cause = printable(tail.substr(0, tail.find("; last read")));
    offset = position - 1;
    return false;
  }

  std::string cause;
  size_t offset = 0;
};

}  // namespace

void check_json_syntax(std::string_view json) {
  std::istringstream stream{std::string(json)};
  while (!(stream >> std::ws).eof()) {
    const auto start = static_cast<size_t>(stream.tellg());
    ErrorCatcher catcher;
    if (!nlohmann::json::sax_parse(stream, &catcher, nlohmann::json::input_format_t::json, false)) {
      throw SyntaxError(line_at(json, start + catcher.offset), "invalid JSON: " + catcher.cause);
    }
  }
}

}  // namespace scoria::host
