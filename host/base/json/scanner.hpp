// Takes JSON apart without reading its values. The server passes on some text that simdjson refuses, such
// as integers beyond 64 bits in a custom resource; this confines the damage to the object that holds it.
#pragma once

#include <string_view>
#include <vector>

namespace scoria::kube {

// The elements of an array or the members of an object. None if its brackets do not close.
std::vector<std::string_view> split_json(std::string_view container);

// The text of one member's value, or nothing.
std::string_view json_member(std::string_view object, std::string_view key);

}  // namespace scoria::kube
