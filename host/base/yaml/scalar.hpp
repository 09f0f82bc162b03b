// What an unquoted YAML scalar means. kubectl follows YAML 1.1, where `no` is a boolean and 010 is eight.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace scoria::host {

struct Scalar {
  uint16_t kind;
  std::string_view spelling;  ///< It is spelled as in JSON.
};

/// The result points into `plain`, into `buffer` or at a constant.
Scalar resolve_plain_scalar(std::string_view plain, std::string& buffer);

}  // namespace scoria::host
