// Takes JSON apart by its brackets and quotes, and leaves all checks to the parser. A long list can then be
// parsed item by item, and text that simdjson refuses spoils only the object that holds it.
#pragma once

#include <string_view>
#include <vector>

namespace scoria::host {

// These three return an offset that is at most the size of the text.
size_t skip_any(std::string_view json, size_t at, std::string_view characters = " \t\r\n");
size_t end_of_string(std::string_view json, size_t at);
size_t end_of_value(std::string_view json, size_t at);

/// Returns the elements of an array or the members of an object, or none if its brackets do not close.
std::vector<std::string_view> split_json(std::string_view container);

/// Returns the text of one member's value, which is empty if there is no such member.
std::string_view json_member(std::string_view object, std::string_view key);

}  // namespace scoria::host
