// Declares the built-in copy of the SDK and its templates.
#pragma once

#include <span>
#include <string_view>

namespace scoria::host {

struct SdkFile {
  std::string_view path;  ///< The path starts below sdk/.
  std::string_view text;
};

std::span<const SdkFile> sdk_files();

}  // namespace scoria::host
