#include "model/resource_table.hpp"

namespace scoria::host {
namespace {

Unit unit_of(std::string_view name) {
  if (name == "cpu") return Unit::Millicores;
  const bool bytes = name == "memory" || name == "ephemeral-storage" || name.starts_with("hugepages-");
  return bytes ? Unit::Bytes : Unit::Count;
}

}  // namespace

ResourceTable::ResourceTable() {
  // In the order of SCORIA_CPU, SCORIA_MEMORY and SCORIA_PODS.
  for (const std::string_view known : {"cpu", "memory", "pods"}) number(known);
}

Resource ResourceTable::number(std::string_view name) {
  if (const Resource* known = find_in(numbers_, name)) return *known;
  const auto resource = static_cast<Resource>(entries_.size());
  entries_.push_back({.name = std::string(name), .unit = unit_of(name)});
  numbers_.emplace(name, resource);
  return resource;
}

void ResourceTable::assign(Resource resource, ResourceRole new_role, ChipIndex owner) {
  entries_[resource].role = new_role;
  entries_[resource].chip = owner;
}

}  // namespace scoria::host
