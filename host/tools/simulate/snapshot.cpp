#include "tools/simulate/snapshot.hpp"

#include <spdlog/spdlog.h>

#include "tools/simulate/simulation.hpp"
#include "tools/simulate/stored_objects.hpp"

namespace scoria::host {
namespace {

constexpr std::string_view snapshot_mark = "scoria-snapshot";

/// A simulation's warnings are for whoever runs it on purpose.
class SilencedLog {
 public:
  SilencedLog() { spdlog::set_level(spdlog::level::off); }
  SilencedLog(const SilencedLog&) = delete;
  SilencedLog& operator=(const SilencedLog&) = delete;
  ~SilencedLog() { spdlog::set_level(level_); }

 private:
  spdlog::level::level_enum level_ = spdlog::get_level();
};

std::vector<PodOutcome> simulated_pods(const Config& config, std::span<const Manifest> manifests) {
  const SilencedLog silenced;
  Simulation simulation(config);
  simulation.load(manifests);
  simulation.run();
  return simulation.outcome().pods;
}

bool fare_alike(const PodOutcome& a, const PodOutcome& b) {
  const auto facts = [](const PodOutcome& pod) {
    return std::tie(pod.namespace_name, pod.name, pod.queue, pod.fate, pod.node, pod.reason);
  };
  return facts(a) == facts(b) && same_value(a.annotations.root(), b.annotations.root()) &&
         std::ranges::equal(a.devices, b.devices, {}, &DeviceOutcome::id, &DeviceOutcome::id);
}

}  // namespace

std::string write_snapshot(std::span<const Manifest> manifests, const Redaction& redaction) {
  std::string json = concat(R"({"apiVersion":"v1","kind":"List","metadata":{"annotations":{")", snapshot_mark,
                            R"(":"1"}},"items":[)");
  for (const Manifest& manifest : manifests) {
    json += &manifest == manifests.data() ? "\n" : ",\n";
    if (is_stored_object(manifest)) {
      json += redacted_stored_object(manifest.root());
    } else {
      redaction.append(json, manifest.api_version, manifest.kind, manifest.root());
    }
  }
  json += "\n]}\n";
  return json;
}

void treat_snapshots_as_live(std::span<Manifest> manifests) {
  for (Manifest& manifest : manifests) {
    // One without a UID has been added by hand.
    if (manifest.outermost["metadata"]["annotations"][snapshot_mark] && manifest.root()["metadata"]["uid"])
      manifest.file = nullptr;
  }
}

std::optional<std::string> pod_that_differs(const Config& config, std::span<const Manifest> manifests,
                                            std::string snapshot) {
  std::vector<Manifest> kept;
  parse_manifests("the snapshot", std::move(snapshot), kept);
  treat_snapshots_as_live(kept);
  const std::vector<PodOutcome> real = simulated_pods(config, manifests);
  const std::vector<PodOutcome> copied = simulated_pods(config, kept);
  const auto [in_real, in_copy] = std::ranges::mismatch(real, copied, fare_alike);
  if (in_real == real.end() && in_copy == copied.end()) return std::nullopt;
  return full_name(in_real != real.end() ? *in_real : *in_copy);
}

}  // namespace scoria::host
