// Makes users' text safe inside an HTML page.
#pragma once

#include <string>
#include <string_view>

#include "base/json/writer.hpp"
#include "base/text.hpp"

namespace scoria::host {

/// Escapes text for an element or a quoted attribute. Control characters are spelled as escapes.
inline std::string html_text(std::string_view words) {
  return respelled(printable(words), "&<>\"'", {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"});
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
