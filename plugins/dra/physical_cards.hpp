// Tells which of a node's devices are accelerators, and how many physical cards they are on.
#pragma once

#include <map>
#include <set>
#include <span>

#include "inventory.hpp"

namespace scoria::dra {

class PhysicalCards {
 public:
  using Listed = std::pair<const Slice*, const Device*>;

  explicit PhysicalCards(const Inventory& inventory) : inventory_(inventory) {}

  /// The class counts only if each of its devices names a model.
  void add_class(const std::string& name, std::span<const Listed> devices);

  /// The models' names last as long as this object.
  std::map<std::string, scoria_supplied_model> models_by_class() const;

 private:
  /// The cards of one model that are all handed out whole, or all in parts.
  struct Group {
    std::vector<std::string> classes;
    std::map<std::string, bool> usable_by_card;
  };

  const Inventory& inventory_;
  std::map<std::pair<std::string, bool>, Group> groups_;
};

}  // namespace scoria::dra
