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
  std::vector<uint64_t> placements;  ///< Of equally good ones, the first is taken.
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

/// What an instance at `run` would cost: the free placements of the larger profiles that it overlaps.
inline int64_t placements_lost(std::span<const Profile> larger, uint64_t used, uint64_t run) {
  // Each slice more makes a placement worth eight times as much, so that a wide one outweighs narrow ones.
  constexpr int widest = 12;
  int64_t lost = 0;
  for (const Profile& profile : larger) {
    for (const uint64_t other : profile.placements) {
      if ((other & run) != 0 && (other & used) == 0)
        lost += int64_t{1} << 3 * std::min(std::popcount(other), widest);
    }
  }
  return lost;
}

/// The free placement of the first profile that leaves most room for the others, or 0 if it has none.
inline uint64_t best_placement(std::span<const Profile> profiles, uint64_t used) {
  uint64_t best = 0;
  int64_t least = std::numeric_limits<int64_t>::max();
  for (const uint64_t run : profiles.front().placements) {
    if ((run & used) != 0) continue;
    const int64_t lost = placements_lost(profiles.subspan(1), used, run);
    if (lost == 0) return run;
    if (lost >= least) continue;
    best = run;
    least = lost;
  }
  return best;
}

/// Turns the grant into the smallest instance that holds it and has a free place. Its tag is the profile.
inline Verdict place_instance(std::span<const Profile> profiles, const Usage& card, Grant& grant) {
  Verdict verdict = Verdict::TooSmall;
  for (uint32_t i = 0; i < profiles.size(); ++i) {
    const Profile& profile = profiles[i];
    if (profile.memory < grant.memory || profile.placements.empty()) continue;
    verdict = Verdict::NoPartition;
    const uint64_t run = best_placement(profiles.subspan(i), card.used_partitions);
    if (run == 0) continue;
    grant.memory = profile.memory;
    grant.cores = profile.cores;
    grant.tag = i;
    grant.partitions = run;
    return Verdict::Fits;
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
