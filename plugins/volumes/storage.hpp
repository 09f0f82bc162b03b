// The storage objects that the plugin has observed, and its indexes of them.
#pragma once

#include <set>

#include "objects.hpp"
#include "pools.hpp"

namespace scoria {

/// The objects of one kind, by name.
template <typename Item>
class Shelf {
 public:
  /// An object whose constructor throws counts as missing.
  template <typename... More>
  const Item* update(const std::string& name, Value object, const More&... more) {
    items_.erase(name);
    return object ? &items_.try_emplace(name, object, more...).first->second : nullptr;
  }

  const Item* find(std::string_view name) const {
    const auto found = items_.find(name);
    return found == items_.end() ? nullptr : &found->second;
  }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::unordered_map<std::string, Item, Hash, std::equal_to<>> items_;
};

class Storage {
 public:
  /// In the order of `kinds`.
  enum class Kind : uint32_t { Claim, Volume, Class, Limits, Attachment, Driver, Capacity };

  static constexpr auto kinds = std::to_array<scoria_api_kind>({
      {SCORIA_STR("v1"), SCORIA_STR("PersistentVolumeClaim"), SCORIA_STR("persistentvolumeclaims")},
      {SCORIA_STR("v1"), SCORIA_STR("PersistentVolume"), SCORIA_STR("persistentvolumes")},
      {SCORIA_STR("storage.k8s.io/v1"), SCORIA_STR("StorageClass"), SCORIA_STR("storageclasses")},
      {SCORIA_STR("storage.k8s.io/v1"), SCORIA_STR("CSINode"), SCORIA_STR("csinodes")},
      {SCORIA_STR("storage.k8s.io/v1"), SCORIA_STR("VolumeAttachment"), SCORIA_STR("volumeattachments")},
      {SCORIA_STR("storage.k8s.io/v1"), SCORIA_STR("CSIDriver"), SCORIA_STR("csidrivers")},
      {SCORIA_STR("storage.k8s.io/v1"), SCORIA_STR("CSIStorageCapacity"), SCORIA_STR("csistoragecapacities")},
  });

  explicit Storage(Host host) : host_(host) {}

  void observe(const scoria_object_args& change) {
    const std::string name(text(change.name));
    const std::string key = concat(change.namespace_name, "/", name);
    switch (static_cast<Kind>(change.kind)) {
      case Kind::Claim:
        return report_problem(claims.update(key, change.object, host_, key));
      case Kind::Volume:
        return update_volume(name, change.object);
      case Kind::Class:
        classes.update(name, change.object);
        return;
      case Kind::Limits:
        limits.update(name, change.object);
        return;
      case Kind::Attachment:
        return update_attachment(name, change.object);
      case Kind::Driver:
        drivers.update(name, change.object);
        return;
      case Kind::Capacity:
        return update_capacity(key, change.object);
    }
  }

  /// Whether it is for a scheduler to find it a volume.
  bool awaits_consumer(const Claim& claim) const {
    const StorageClass* storage_class =
        claim.volume.empty() ? classes.find(claim.traits.storage_class) : nullptr;
    return storage_class != nullptr && storage_class->waits_for_consumer;
  }

  /// The volume that names the claim and can hold it, or null.
  const Volume* reserved_for(const Claim& claim) const {
    for (auto each = naming_.lower_bound({claim.key, ""}); each != naming_.end() && each->first == claim.key;
         ++each) {
      const Volume* volume = volumes.find(each->second);
      if (volume->names(claim) && volume->can_hold(claim)) return volume;
    }
    return nullptr;
  }

  /// Null if the class has none.
  const Pools<Volume>* available_in(std::string_view storage_class) const {
    return pools_of(available_, storage_class);
  }
  const Pools<Capacity>* capacity_of(std::string_view storage_class) const {
    return pools_of(capacity_pools_, storage_class);
  }

  /// What the claim takes of an attach limit. Without a volume yet, it counts for its class's provisioner.
  std::optional<Disk> disk_of(const std::string& claim_key) const {
    const Claim* claim = claims.find(claim_key);
    if (claim == nullptr) return std::nullopt;
    if (const Volume* volume = volumes.find(claim->volume))
      return volume->disk.driver.empty() ? std::nullopt : std::optional(volume->disk);
    const StorageClass* storage_class = classes.find(claim->traits.storage_class);
    if (storage_class == nullptr || !storage_class->provisions) return std::nullopt;
    return Disk{storage_class->provisioner, "claim " + claim_key};
  }

  /// By their names.
  const std::map<std::string, Attachment>& attachments_on(std::string_view node) const {
    const auto found = attachments_by_node_.find(node);
    return found == attachments_by_node_.end() ? none_ : found->second;
  }

  Shelf<Claim> claims;  ///< By "namespace/name".
  Shelf<Volume> volumes;
  Shelf<StorageClass> classes;
  Shelf<Driver> drivers;
  Shelf<AttachLimits> limits;

 private:
  template <typename Item>
  using ByClass = std::map<std::string, Pools<Item>, std::less<>>;

  template <typename Item>
  static const Pools<Item>* pools_of(const ByClass<Item>& all, std::string_view storage_class) {
    const auto found = all.find(storage_class);
    return found == all.end() ? nullptr : &found->second;
  }

  template <typename Item>
  static void remove_from(ByClass<Item>& all, const std::string& storage_class, const Item& item) {
    Pools<Item>& pools = all.at(storage_class);
    pools.remove(item);
    if (pools.empty()) all.erase(storage_class);
  }

  template <typename Item>
  static void report_problem(const Item* item) {
    if (item != nullptr && !item->problem.empty()) throw Refusal(item->problem);
  }

  void update_volume(const std::string& name, Value object) {
    if (const Volume* old = volumes.find(name)) {
      if (old->available) remove_from(available_, old->traits.storage_class, *old);
      naming_.erase({old->claim_key, name});
    }
    const Volume* added = volumes.update(name, object, host_);
    if (added == nullptr) return;
    if (added->available) available_[added->traits.storage_class].add(*added);
    if (!added->claim_key.empty()) naming_.emplace(added->claim_key, name);
    report_problem(added);
  }

  void update_capacity(const std::string& key, Value object) {
    if (const Capacity* old = capacities_.find(key)) remove_from(capacity_pools_, old->storage_class, *old);
    if (const Capacity* added = capacities_.update(key, object, host_, key))
      capacity_pools_[added->storage_class].add(*added);
  }

  void update_attachment(const std::string& name, Value object) {
    if (const Attachment* old = attachments_.find(name)) {
      const auto on_node = attachments_by_node_.find(old->node);
      on_node->second.erase(name);
      if (on_node->second.empty()) attachments_by_node_.erase(on_node);
    }
    if (const Attachment* added = attachments_.update(name, object))
      attachments_by_node_[added->node].emplace(name, *added);
  }

  Host host_;
  ByClass<Volume> available_;
  std::set<std::pair<std::string, std::string>> naming_;  ///< Claims, and the volumes that name them.
  Shelf<Capacity> capacities_;
  ByClass<Capacity> capacity_pools_;
  Shelf<Attachment> attachments_;
  std::map<std::string, std::map<std::string, Attachment>, std::less<>> attachments_by_node_;
  std::map<std::string, Attachment> none_;
};

}  // namespace scoria
