#include "physical_cards.hpp"

#include <algorithm>

namespace scoria::dra {
namespace {

std::string_view text_attribute(const Slice& slice, const Device& device, std::string_view name) {
  const cel::Datum* datum = device.subject.attributes.find(concat(slice.driver, "/", name));
  const auto* words = datum != nullptr ? std::get_if<std::string>(datum) : nullptr;
  return words != nullptr ? *words : std::string_view();
}

/// The drivers of NVIDIA and AMD call the model `productName`, and Intel's calls it `model`.
std::string_view model_of(const Slice& slice, const Device& device) {
  const std::string_view product = text_attribute(slice, device, "productName");
  return !product.empty() ? product : text_attribute(slice, device, "model");
}

/// Returns what the partitions of one card have in common, or nothing if the device does not say.
std::string_view parent_of(const Slice& slice, const Device& device) {
  for (const std::string_view name : {"parentUUID", "parentPciID"}) {
    if (const std::string_view parent = text_attribute(slice, device, name); !parent.empty()) return parent;
  }
  if (device.consumes.empty()) return {};
  // A whole card that overlaps its partitions is the parent that they name.
  const std::string_view uuid = text_attribute(slice, device, "uuid");
  return !uuid.empty() ? uuid : device.consumes.front().name;
}

bool is_partition(const Slice& slice, const Device& device) {
  const std::string_view type = text_attribute(slice, device, "type");
  return type == "mig" || type.ends_with("partition");
}

}  // namespace

void PhysicalCards::add_class(const std::string& name, std::span<const Listed> devices) {
  std::set<std::string_view> models;
  bool divided = false;
  for (const auto& [slice, device] : devices) {
    const bool has_parent = !parent_of(*slice, *device).empty();
    if (is_partition(*slice, *device) && !has_parent) return;
    models.insert(model_of(*slice, *device));
    divided |= has_parent || device->shareable();
  }
  if (models.empty() || models.contains("")) return;
  // A device of a class with several models on one node counts as each of them, so it escapes no limit.
  std::string model;
  for (const std::string_view each : models) model += concat(model.empty() ? "" : " or ", each);
  Group& group = groups_[{model, divided}];
  group.classes.push_back(name);
  for (const auto& [slice, device] : devices) {
    const std::string_view parent = parent_of(*slice, *device);
    const std::string card =
        concat(slice->driver, "/", slice->pool, "/", parent.empty() ? device->name : parent);
    group.usable_by_card[card] |= !inventory_.is_tainted(*slice, *device);
  }
}

std::map<std::string, scoria_supplied_model> PhysicalCards::models_by_class() const {
  std::map<std::string, scoria_supplied_model> models;
  for (const auto& [key, group] : groups_) {
    const auto& [model, divided] = key;
    const auto unusable =
        std::ranges::count_if(group.usable_by_card, [](const auto& card) { return !card.second; });
    for (const std::string& name : group.classes) {
      models[name] = {.struct_size = SCORIA_SIZE_THROUGH(scoria_supplied_model, unusable),
                      .name = to_abi(model),
                      .cards = divided ? static_cast<uint32_t>(group.usable_by_card.size()) : 0,
                      .unusable = static_cast<uint32_t>(unusable)};
    }
  }
  return models;
}

}  // namespace scoria::dra
