// Makes users' text safe inside an HTML page.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "base/json/writer.hpp"

namespace scoria::host {

/// Escapes text for an element or a quoted attribute. Control characters are spelled as escapes.
inline std::string html_text(std::string_view words) {
  constexpr std::string_view markup = "&<>\"'";
  constexpr std::array<std::string_view, 5> entities = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
  std::string html;
  for (const char next : printable(words)) {
    const size_t which = markup.find(next);
    html += which == std::string_view::npos ? std::string_view(&next, 1) : entities[which];
  }
  return html;
}

/// Respells JSON so that no string in it can end the <script> element that holds it.
inline std::string json_for_script(std::string_view json) {
  std::string safe;
  safe.reserve(json.size());
  for (size_t at = json.find('<'); at != std::string_view::npos; at = json.find('<')) {
    safe.append(json.substr(0, at)).append("\\u003c");
    json.remove_prefix(at + 1);
  }
  safe.append(json);
  return safe;
}

}  // namespace scoria::host
