// Declares the built-in copies of the files in view/.
#pragma once

#include <string_view>

namespace scoria::host {

extern const std::string_view view_html;
extern const std::string_view view_css;
extern const std::string_view view_js;

}  // namespace scoria::host
