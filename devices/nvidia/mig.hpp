// Dynamic MIG: the node lists profiles and where each may lie, and the scheduler places every instance.
#pragma once

#include <bit>

#include "scoria/device.hpp"

namespace scoria::nvidia {

using namespace scoria::device;

constexpr std::string_view instances_key = "hami.io/vgpu-mig-allocations";

struct Profile {
  std::string name;
  int32_t memory;
  int32_t cores;
  int32_t slices;
  std::vector<uint64_t> placements;  ///< In the order in which to try them.
};

inline uint64_t read_placement(Value placement) {
  const int32_t start = Fields(placement).integer("start");
  const int32_t size = Fields(placement).integer("size");
  if (size == 0 || size > 64 - start) refuse("a MIG instance cannot have size ", size, " at ", start);
  return partition_run(start, size);
}

/// Smallest first.
inline std::vector<Profile> read_profiles(Value listed) {
  std::vector<Profile> profiles;
  for (const Value item : listed) {
    const Fields fields(item);
    Profile profile{std::string(fields.string("name")), fields.integer("memoryMB"), fields.integer("core"),
                    fields.integer("sliceCount")};
    if (profile.name.empty()) refuse("a MIG profile has no name");
    // Filling these from the top keeps the low slices for the profiles that can lie only there.
    const bool from_top = profile.name.starts_with("1g.") || profile.name.starts_with("3g.");
    for (const Value placement : fields.array("placements")) {
      const uint64_t run = read_placement(placement);
      auto at = profile.placements.begin();
      while (at != profile.placements.end() && (*at > run) == from_top) ++at;
      profile.placements.insert(at, run);
    }
    auto at = profiles.begin();
    while (at != profiles.end() &&
           std::pair(at->memory, at->slices) <= std::pair(profile.memory, profile.slices))
      ++at;
    profiles.insert(at, std::move(profile));
  }
  return profiles;
}

/// Turns the grant into the smallest instance that holds it and has a free place. Its tag is the profile.
inline Verdict place_instance(std::span<const Profile> profiles, const Usage& card, Grant& grant) {
  Verdict verdict = Verdict::TooSmall;
  for (uint32_t i = 0; i < profiles.size(); ++i) {
    const Profile& profile = profiles[i];
    if (profile.memory < grant.memory) continue;
    for (const uint64_t run : profile.placements) {
      verdict = Verdict::NoPartition;
      if ((run & card.used_partitions) != 0) continue;
      grant.memory = profile.memory;
      grant.cores = profile.cores;
      grant.tag = i;
      grant.partitions = run;
      return Verdict::Fits;
    }
  }
  return verdict;
}

/// One record of the pod annotation.
struct Instance {
  uint32_t slot;
  uint32_t position;
  std::string_view card;
  std::string_view profile;
  uint64_t partitions;
};

inline std::string write_instance(const Instance& instance) {
  return concat(R"({"containerIndex":)", instance.slot, R"(,"deviceIndex":)", instance.position,
                R"(,"gpuUUID":)", json_string(instance.card), R"(,"profile":)", json_string(instance.profile),
                R"(,"placement":{"start":)", std::countr_zero(instance.partitions), R"(,"size":)",
                std::popcount(instance.partitions), "}}");
}

inline const Instance* find_instance(std::span<const Instance> instances, uint32_t slot, uint32_t position) {
  for (const Instance& instance : instances) {
    if (instance.slot == slot && instance.position == position) return &instance;
  }
  return nullptr;
}

inline std::vector<Instance> read_instances(Host host, std::string_view annotation) {
  std::vector<Instance> instances;
  if (annotation.empty()) return instances;
  for (const Value item : parse_array(host, annotation)) {
    const Fields fields(item);
    const Instance instance{static_cast<uint32_t>(fields.integer("containerIndex")),
                            static_cast<uint32_t>(fields.integer("deviceIndex")), fields.string("gpuUUID"),
                            fields.string("profile"), read_placement(fields["placement"])};
    if (instance.card.empty() || instance.profile.empty()) refuse("an instance lacks its GPU or profile");
    // The node plugin adds these three together.
    const bool realised = !fields.string("migUUID").empty();
    if (bool(fields["gpuInstanceID"]) != realised || bool(fields["computeInstanceID"]) != realised) {
      refuse("an instance has only part of its identity");
    }
    if (find_instance(instances, instance.slot, instance.position) != nullptr)
      refuse("a device has two instances");
    instances.push_back(instance);
  }
  return instances;
}

}  // namespace scoria::nvidia
