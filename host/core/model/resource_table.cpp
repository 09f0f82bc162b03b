#include "core/model/resource_table.hpp"

#include "scoria/abi/cluster.h"
#include "scoria/text.hpp"

namespace scoria::host {

namespace {

/// The upper bits of a ResourceMask are for chips, so that no other resource passes for an accelerator.
constexpr int first_chip_bit = 31;
constexpr ChipIndex chip_bits = 32;

/// Kubernetes gives each device class a resource with this prefix. It is the one that queues call
/// `deviceclass/<class>`, so that one limit holds for both.
constexpr std::string_view class_prefix = "deviceclass.resource.kubernetes.io/";
constexpr std::string_view short_class_prefix = "deviceclass/";

constexpr std::string_view model_prefix = "model/";

/// Spells each word in capitals and between spaces, so that a search finds whole words only.
std::string spaced_words(std::string_view name) {
  std::string words = " ";
  for (const char each : concat(name, " ")) {
    if (std::isalnum(static_cast<unsigned char>(each)) != 0) {
      words += static_cast<char>(std::toupper(static_cast<unsigned char>(each)));
    } else if (words.back() != ' ') {
      words += ' ';
    }
  }
  return words;
}

/// Spellings of one word share a number, so that a parent's limit holds for its children's.
std::string key_of_model(std::string_view name) {
  return concat(model_prefix, spaced_words(name.substr(model_prefix.size())));
}

std::string shortened(std::string_view name) {
  return concat(short_class_prefix, name.substr(class_prefix.size()));
}

}  // namespace

Unit unit_of(std::string_view resource_name) {
  if (resource_name == "cpu" || resource_name.starts_with(model_prefix)) return Unit::Millicores;
  const bool bytes = resource_name == "memory" || resource_name == "ephemeral-storage" ||
                     resource_name.starts_with("hugepages-");
  return bytes ? Unit::Bytes : Unit::Count;
}

ResourceTable::ResourceTable() {
  // In the order of SCORIA_CPU, SCORIA_MEMORY and SCORIA_PODS.
  for (const std::string_view known : {"cpu", "memory", "pods"}) number(known);
}

const Resource* ResourceTable::find(std::string_view name) const {
  if (name.starts_with(model_prefix)) return find_in(numbers_, key_of_model(name));
  return name.starts_with(class_prefix) ? find_in(numbers_, shortened(name)) : find_in(numbers_, name);
}

/// A model is only ever charged. No node has it, so a pod that asks for it must wait.
const Resource* ResourceTable::find_for_tenant(std::string_view name) const {
  return name.starts_with(model_prefix) ? nullptr : find(name);
}

const std::vector<Resource>& ResourceTable::models_counting(const std::string& model) const {
  const auto [entry, added] = models_counting_.try_emplace(model);
  if (!added) return entry->second;
  const std::string words = spaced_words(model);
  for (const Resource resource : models_) {
    const std::string wanted = spaced_words(name(resource).substr(model_prefix.size()));
    if (wanted.size() > 1 && words.find(wanted) != std::string::npos) entry->second.push_back(resource);
  }
  return entry->second;
}

Resource ResourceTable::number(std::string_view name) {
  if (const Resource* known = find(name)) return *known;
  if (name.starts_with(class_prefix)) return number(shortened(name));
  const auto resource = static_cast<Resource>(entries_.size());
  if (name.starts_with(model_prefix)) {
    entries_.push_back({.name = std::string(name),
                        .unit = Unit::Millicores,
                        .role = ResourceRole::Model,
                        .bit = next_bit()});
    numbers_.emplace(key_of_model(name), resource);
    models_.push_back(resource);
    model_mask_ |= mask_of(resource);
    models_counting_.clear();
    return resource;
  }
  entries_.push_back({.name = std::string(name),
                      .unit = unit_of(name),
                      .extended = name.find('/') != std::string_view::npos,
                      .device_class = name.starts_with(short_class_prefix),
                      .bit = next_bit()});
  numbers_.emplace(name, resource);
  return resource;
}

void ResourceTable::add_from_tenant(UnnumberedAmount amount, Resources& numbered,
                                    std::vector<UnnumberedAmount>& unnumbered) {
  if (!amount.quantity.positive()) return;
  if (const Resource* known = find_for_tenant(amount.name)) {
    numbered.add(*known, amount.quantity);
  } else if (from_tenants_ < most_from_tenants && !amount.name.starts_with(model_prefix)) {
    ++from_tenants_;
    numbered.add(number(amount.name), amount.quantity);
  } else {
    unnumbered.push_back(amount);
  }
}

bool ResourceTable::numbers_any(std::span<const UnnumberedAmount> amounts) const {
  return std::ranges::any_of(
      amounts, [this](const UnnumberedAmount& each) { return find_for_tenant(each.name) != nullptr; });
}

void ResourceTable::move_numbered(std::vector<UnnumberedAmount>& amounts, Resources& numbered) const {
  std::erase_if(amounts, [&](const UnnumberedAmount& each) {
    const Resource* known = find_for_tenant(each.name);
    if (known != nullptr) numbered.add(*known, each.quantity);
    return known != nullptr;
  });
}

ResourceMask ResourceTable::next_bit() {
  constexpr int built_in = 3;
  const int number = bits_used_++;
  return ResourceMask{1} << (number < built_in ? number : built_in + number % (first_chip_bit - built_in));
}

ResourceMask ResourceTable::mask_of(Amounts amounts) const {
  ResourceMask mask = 0;
  for (const Amount amount : amounts) mask |= mask_of(amount.resource);
  return mask;
}

ResourceMask ResourceTable::accelerator_mask(Amounts amounts) const {
  ResourceMask mask = 0;
  for (const Amount amount : amounts) {
    const Entry& entry = entries_[amount.resource];
    if (entry.chip || entry.role == ResourceRole::Model) mask |= entry.bit;
    if (entry.device_class) mask |= extended_mask(amounts);
  }
  return mask;
}

ResourceMask ResourceTable::extended_mask(Amounts amounts) const {
  ResourceMask mask = 0;
  for (const Amount amount : amounts) {
    const Entry& entry = entries_[amount.resource];
    if (entry.extended && !entry.chip) mask |= entry.bit;
  }
  return mask;
}

Quantity ResourceTable::accelerators_in(Amounts charge) const {
  Quantity cards;
  Quantity others;
  for (const auto [resource, quantity] : charge) {
    const Entry& entry = entries_[resource];
    if (entry.role == ResourceRole::Cards) cards += quantity;
    if (entry.extended && !entry.chip) others = std::max(others, quantity);
  }
  return cards.positive() ? cards : others * SCORIA_WHOLE_CARD;
}

void ResourceTable::assign(Resource resource, ResourceRole new_role, ChipIndex owner) {
  entries_[resource].bit = ResourceMask{1} << (first_chip_bit + owner % chip_bits);
  entries_[resource].role = new_role;
  entries_[resource].chip = owner;
  if (new_role == ResourceRole::Cards) entries_[resource].unit = Unit::Millicores;
}

}  // namespace scoria::host
