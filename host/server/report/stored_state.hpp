// Names the ConfigMaps in which a leader keeps its state and the daily sums, and reads their common parts.
#pragma once

#include "base/status.hpp"
#include "core/model/usage.hpp"
#include "scoria/value.hpp"

namespace scoria::host {

inline constexpr int64_t stored_version = 1;
inline constexpr std::string_view stored_version_key = "version";
/// This section of the state has the daily sums that are not yet in their month's ConfigMap.
inline constexpr std::string_view open_days_key = "days";
/// This section is the leader's configuration as TOML, with which commands answer as it would.
inline constexpr std::string_view configuration_key = "configuration";

/// The label's value is `state_role` or `month_role`.
inline constexpr std::string_view stored_label = "scoria/stored";
inline constexpr std::string_view state_role = "state";
inline constexpr std::string_view month_role = "usage";
inline constexpr std::string_view saved_annotation = "scoria/saved";

/// The ConfigMaps are beside the Lease and named after it.
struct StatePlace {
  /// Each month of the year has one ConfigMap, so that a role can name them all.
  static constexpr int months = 12;

  std::string state_name() const { return lease + "-state"; }
  /// January is 1.
  std::string month_name(int month) const;
  std::string title() const { return namespace_name + "/" + lease; }

  std::string namespace_name;
  std::string lease = "scoria";
};

/// Refuses a ConfigMap that is damaged, newer or someone else's. One that is absent or empty is sound.
Status check_stored(Value config_map);

/// Returns the sections that the engine has written.
SavedState engine_sections_of(Value config_map);
std::optional<Millis> time_of_save(Value config_map);

/// Says what is wrong with the envelope `{"version": 1, "saved": MILLISECONDS, "state": ...}`.
Status check_section(Value section);

}  // namespace scoria::host
