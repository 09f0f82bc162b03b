#include "k8s/client/discovery.hpp"

#include <simdjson.h>

namespace scoria::kube {
namespace {

using Member = simdjson::simdjson_result<simdjson::dom::element>;

bool spells(const Member& member, std::string_view wanted) {
  std::string_view text;
  return member.get(text) == simdjson::SUCCESS && text == wanted;
}

template <typename Test>
bool any_item(const Member& list, const Test& test) {
  simdjson::dom::array items;
  if (list.get(items) != simdjson::SUCCESS) return false;
  bool found = false;
  for (const simdjson::dom::element item : items) found = found || test(item);
  return found;
}

}  // namespace

Request resource_list_request(const Resource& resource) {
  const std::string collection = collection_path(resource);
  return {.path = collection.substr(0, collection.rfind('/'))};
}

Request group_list_request() {
  return {.path = "/apis"};
}

bool resource_list_lacks(const Response& response, const Resource& resource) {
  simdjson::dom::parser parser;
  const Member list = parser.parse(response.body);
  const auto is_it = [&](simdjson::dom::element each) { return spells(each["name"], resource.plural); };
  return response.ok() && spells(list["kind"], "APIResourceList") && !any_item(list["resources"], is_it);
}

bool group_list_lacks(const Response& response, const Resource& resource) {
  const bool in_core_group = resource.api_version.find('/') == std::string::npos;  // It is never listed.
  simdjson::dom::parser parser;
  const Member list = parser.parse(response.body);
  const auto serves_it = [&](simdjson::dom::element group) {
    return any_item(group["versions"], [&](simdjson::dom::element version) {
      return spells(version["groupVersion"], resource.api_version);
    });
  };
  return !in_core_group && response.ok() && spells(list["kind"], "APIGroupList") &&
         !any_item(list["groups"], serves_it);
}

}  // namespace scoria::kube
