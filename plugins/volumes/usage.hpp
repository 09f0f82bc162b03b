// Which claims the placed pods use.
#pragma once

#include "storage.hpp"

namespace scoria {

struct Mount {
  std::string claim_key;  ///< "namespace/name"
  bool ephemeral;
};

inline std::vector<Mount> mounts_of(const Pod& pod) {
  std::vector<Mount> mounts;
  for (const Value volume : Value(pod.spec)["volumes"]) {
    if (const Value source = volume["persistentVolumeClaim"]) {
      mounts.push_back({concat(pod.namespace_name, "/", source["claimName"].text()), false});
    } else if (volume["ephemeral"]) {
      mounts.push_back({concat(pod.namespace_name, "/", pod.name, "-", volume["name"].text()), true});
    }
  }
  return mounts;
}

class Usage {
 public:
  explicit Usage(const Storage& storage) : storage_(storage) {}

  void observe(const scoria_placement_args& placement) {
    if (placement.event == SCORIA_POD_EVICTED) return;
    const int change = placement.event == SCORIA_POD_PLACED ? 1 : -1;
    const uint32_t node = placement.node->index;
    for (const Mount& mount : mounts_of(*placement.pod)) {
      if (node >= by_node_.size()) by_node_.resize(size_t{node} + 1);
      for (Users* users : {&anywhere_, &by_node_[node]}) {
        int& count = (*users)[mount.claim_key];
        count += change;
        if (count <= 0) users->erase(mount.claim_key);
      }
    }
  }

  bool in_use(const std::string& claim_key) const { return anywhere_.contains(claim_key); }

  /// Whether the node's CSI drivers can attach these as well.
  bool can_attach(const std::set<Disk>& wanted, const Node& node) const {
    const AttachLimits* limits = wanted.empty() ? nullptr : storage_.limits.find(text(node.name));
    if (limits == nullptr) return true;
    const auto most = static_cast<int64_t>(wanted.size() + claims_on(node).size() +
                                           storage_.attachments_on(text(node.name)).size());
    return std::ranges::all_of(limits->by_driver, [&](const auto& limit) {
      return most <= limit.second || within(limit.first, limit.second, wanted, node);
    });
  }

 private:
  using Users = std::map<std::string, int>;

  const Users& claims_on(const Node& node) const {
    return node.index < by_node_.size() ? by_node_[node.index] : none_;
  }

  bool within(const std::string& driver, int64_t limit, const std::set<Disk>& wanted,
              const Node& node) const {
    std::set<std::string> used;
    for (const auto& entry : claims_on(node)) {
      std::optional<Disk> disk = storage_.disk_of(entry.first);
      if (disk && disk->driver == driver) used.insert(std::move(disk->handle));
    }
    const int64_t added = std::ranges::count_if(
        wanted, [&](const Disk& disk) { return disk.driver == driver && !used.contains(disk.handle); });
    // A volume stays attached for a while after its pod has gone.
    for (const auto& [name, attachment] : storage_.attachments_on(text(node.name))) {
      const Volume* volume = storage_.volumes.find(attachment.volume);
      if (attachment.driver == driver && volume != nullptr && !volume->disk.driver.empty())
        used.insert(volume->disk.handle);
    }
    return added == 0 || added + static_cast<int64_t>(used.size()) <= limit;
  }

  const Storage& storage_;
  Users anywhere_;
  std::vector<Users> by_node_;
  Users none_;
};

}  // namespace scoria
