// Numbers resource names, and knows their units and which chip they belong to.
#pragma once

#include <deque>

#include "base/name_map.hpp"
#include "core/model/quantity_text.hpp"
#include "scoria/amounts.hpp"

namespace scoria::host {

using ChipIndex = uint32_t;

/// A set of resources, in which all those of one chip are one. A cluster's rarest ones may share a bit too.
using ResourceMask = uint64_t;
/// Stands for a rule that is no resource, such as a host port.
constexpr ResourceMask no_resource = ResourceMask{1} << 63;
constexpr ResourceMask every_resource = ~ResourceMask{0};

enum class ResourceRole {
  Plain,
  CardCount,
  OnCard,  ///< Card memory or cores, charged as granted.
  Cards,   ///< The part of a chip's cards that is granted. See scoria_card_resource.
  Model,   ///< The same for the cards of some models, of any chip.
  Option,  ///< Only qualifies a device request, and is never charged.
};

/// An amount of a resource that has no number, and so is on no node and in no limit.
struct UnnumberedAmount {
  std::string_view name;
  Quantity quantity;
};

Unit unit_of(std::string_view resource_name);

class ResourceTable {
 public:
  /// Numbers are never freed, since plugins keep them. So tenants' objects may bring only this many names.
  static constexpr size_t most_from_tenants = 64;

  ResourceTable();

  /// For a name from a node, a queue or a plugin.
  Resource number(std::string_view name);

  /// Adds an amount from a pod or a pod group to `numbered`, or else to `unnumbered`.
  void add_from_tenant(UnnumberedAmount amount, Resources& numbered,
                       std::vector<UnnumberedAmount>& unnumbered);

  /// Whether any of these amounts has been given a number by now.
  bool numbers_any(std::span<const UnnumberedAmount> amounts) const;
  /// Moves the amounts that have a number by now to `numbered`.
  void move_numbered(std::vector<UnnumberedAmount>& amounts, Resources& numbered) const;

  size_t size() const { return entries_.size(); }

  const std::string& name(Resource resource) const { return entries_[resource].name; }
  Unit unit(Resource resource) const { return entries_[resource].unit; }
  ResourceRole role(Resource resource) const { return entries_[resource].role; }
  std::optional<ChipIndex> chip(Resource resource) const { return entries_[resource].chip; }

  /// The kubelet ignores such a request on a node that does not list the resource.
  bool may_be_unlisted(Resource resource) const { return role(resource) >= ResourceRole::OnCard; }

  ResourceMask mask_of(Resource resource) const { return entries_[resource].bit; }
  ResourceMask mask_of(Amounts amounts) const;
  /// The resources among these that belong to a chip or a model. With a device class, all extended resources
  /// count too, since any of them may stand for its devices.
  ResourceMask accelerator_mask(Amounts amounts) const;
  /// The extended resources that no backend knows, such as google.com/tpu.
  ResourceMask extended_mask(Amounts amounts) const;
  /// Counts a charge's cards in thousandths, or without any, its extended resources.
  Quantity accelerators_in(Amounts charge) const;

  /// The resources model/WORD that queues have named.
  const std::vector<Resource>& models() const { return models_; }
  ResourceMask model_mask() const { return model_mask_; }
  /// Returns those of them that count the cards of this model.
  const std::vector<Resource>& models_counting(const std::string& model) const;

  void assign(Resource resource, ResourceRole new_role, ChipIndex owner);

  std::optional<Quantity> parse(Resource resource, std::string_view spelling) const {
    return parse_quantity(unit(resource), spelling);
  }
  std::string format(Resource resource, Quantity quantity) const {
    return format_quantity(unit(resource), quantity);
  }

 private:
  struct Entry {
    std::string name;
    Unit unit;
    ResourceRole role = ResourceRole::Plain;
    std::optional<ChipIndex> chip;
    bool extended = false;
    bool device_class = false;
    ResourceMask bit = 0;
  };

  const Resource* find(std::string_view name) const;
  const Resource* find_for_tenant(std::string_view name) const;
  ResourceMask next_bit();

  std::deque<Entry> entries_;  ///< Names stay in place, because plugins keep views of them.
  NameMap<Resource> numbers_;
  std::vector<Resource> models_;
  ResourceMask model_mask_ = 0;
  mutable NameMap<std::vector<Resource>> models_counting_;
  size_t from_tenants_ = 0;
  int bits_used_ = 0;
};

}  // namespace scoria::host
