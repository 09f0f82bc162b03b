// The slices that MindCluster's device plugin can cut from each chip.
#pragma once

#include "device_info.hpp"

namespace scoria::ascend {

/// Chips with the same templates.
enum class Family : uint8_t { Other, Ascend310P, Cores24, Cores20, Ascend910B4 };

/// Whether a slice has the chip's whole media engine, none of it, or a share.
enum class Dvpp : uint8_t { Share, Whole, None, Misspelt };

/// The values of the label vnpu-level that lead to a template.
enum class Level : uint8_t { Low, High, Either };

struct SliceTemplate {
  Family family;
  std::string_view name;
  int32_t cores;
  int32_t cpus;
  Level level = Level::Low;
  Dvpp dvpp = Dvpp::Share;
};

/// A grant's tag is a position here, plus one. Those of Family::Other are only recognised on running pods.
constexpr auto slice_templates = std::to_array<SliceTemplate>({
    {Family::Ascend310P, "vir01", 1, 1, Level::Either},
    {Family::Ascend310P, "vir02_1c", 2, 1},
    {Family::Ascend310P, "vir02", 2, 2, Level::High},
    {Family::Ascend310P, "vir04_3c", 4, 3},
    {Family::Ascend310P, "vir04", 4, 4, Level::High},
    {Family::Ascend310P, "vir04_3c_ndvpp", 4, 3, Level::Either, Dvpp::None},
    {Family::Ascend310P, "vir04_4c_dvpp", 4, 4, Level::Either, Dvpp::Whole},
    {Family::Cores24, "vir06_1c_16g", 6, 1},
    {Family::Cores24, "vir12_3c_32g", 12, 3},
    {Family::Cores20, "vir05_1c_16g", 5, 1},
    {Family::Cores20, "vir10_3c_32g", 10, 3},
    {Family::Ascend910B4, "vir05_1c_8g", 5, 1},
    {Family::Ascend910B4, "vir10_3c_16g", 10, 3, Level::Either},
    {Family::Ascend910B4, "vir10_3c_16g_nm", 10, 3, Level::Either, Dvpp::None},
    {Family::Ascend910B4, "vir10_4c_16g_m", 10, 4, Level::Either, Dvpp::Whole},
    {Family::Other, "vir03_1c_8g", 3, 1},
    {Family::Other, "vir08", 8, 0},
    {Family::Other, "vir16", 16, 0},
});

inline Family family_of(std::string_view kind, std::string_view server_type, std::string_view chip_name) {
  if (kind == kind_310p) return Family::Ascend310P;
  if (server_type == "Ascend910A3-24" || chip_name == "910B1" || chip_name == "910B2" ||
      chip_name == "910B2C")
    return Family::Cores24;
  if (server_type == "Ascend910A3-20" || chip_name == "910B3" || chip_name == "910B4-1")
    return Family::Cores20;
  return chip_name == "910B4" ? Family::Ascend910B4 : Family::Other;
}

constexpr int32_t cpus_of(Family family) {
  return family == Family::Ascend310P ? 7 : 6;
}

/// Null if the chip has none for these wishes.
inline const SliceTemplate* template_for(Family family, int32_t cores, Level level, Dvpp dvpp) {
  for (const SliceTemplate& slice : slice_templates) {
    const bool at_level = slice.level == level || slice.level == Level::Either;
    if (slice.family == family && slice.cores == cores && slice.dvpp == dvpp && at_level)
      return family != Family::Other ? &slice : nullptr;
  }
  return nullptr;
}

inline const SliceTemplate& template_named(std::string_view name) {
  for (const SliceTemplate& slice : slice_templates) {
    if (slice.name == name) return slice;
  }
  device::refuse(device::excerpt(name), " is not a template");
}

inline uint32_t tag_of(const SliceTemplate& slice) {
  return static_cast<uint32_t>(&slice - slice_templates.data()) + 1;
}

/// Null for a whole chip.
inline const SliceTemplate* template_with(uint32_t tag) {
  return tag != 0 ? &slice_templates.at(tag - 1) : nullptr;
}

}  // namespace scoria::ascend
