// Writes the cluster's metrics, under Scoria's names and under those of the schedulers that it replaces.
#pragma once

#include "server/report/cluster_snapshot.hpp"
#include "server/report/exposition.hpp"

namespace scoria::host {

/// The series that an operator can do without.
struct MetricChoice {
  static constexpr std::string_view usual = "cards,volcano,hami";

  /// A list like `usual`, or "none". Throws InputError.
  static MetricChoice parse(std::string_view list);

  bool cards = false;  ///< Those with a series for each card.
  bool pods = false;   ///< Those with a series for each pod or PodGroup, which have tenants' names.
  bool volcano = false;
  bool hami = false;
  bool hami_legacy = false;
};

/// Writes all the series that are chosen.
void write_snapshot_metrics(const ClusterSnapshot& snapshot, const MetricChoice& choice, Exposition& out);

// These write the series under Volcano's and HAMi's names, and nothing unless those are chosen.
void write_volcano_metrics(const ClusterSnapshot& snapshot, const MetricChoice& choice, Exposition& out);
void write_hami_metrics(const ClusterSnapshot& snapshot, const MetricChoice& choice, Exposition& out);

constexpr double bytes_of_mib(int32_t mib) {
  return mib * 1024.0 * 1024.0;
}

}  // namespace scoria::host
