// Suggests the valid name that is nearest to a misspelled one.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace scoria::host {

/// Returns the end of a message about an unknown name: `; did you mean "names"?`. It is empty if no name is
/// valid.
std::string suggestion(std::string_view unknown, const std::vector<std::string_view>& valid);

/// Makes that suggestion from a list of any items. `name_of` must give text that outlives the call.
template <typename Items, typename NameOf = std::identity>
std::string suggestion_from(std::string_view unknown, const Items& items, NameOf name_of = {}) {
  std::vector<std::string_view> valid;
  valid.reserve(std::size(items));
  for (const auto& item : items) valid.emplace_back(std::invoke(name_of, item));
  return suggestion(unknown, valid);
}

}  // namespace scoria::host
