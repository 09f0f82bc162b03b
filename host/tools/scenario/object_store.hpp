// Holds a scenario's objects as an API server would, with what the scheduler and the kubelets have written.
#pragma once

#include <map>

#include "base/json/writer.hpp"
#include "tools/simulate/simulation.hpp"

namespace scoria::host {

class ObjectStore {
 public:
  /// Returns when the object was created, which applying it again does not change.
  Millis note(const InputObject& input, Millis default_creation);
  void note(const Decision& decision);

  /// Notes these manifests, and returns them behind the earlier classes, ranges and templates, from which
  /// new pods and claims are filled in.
  std::vector<Manifest> with_earlier_classes(std::vector<Manifest> manifests, const ObjectReader& reader);

  /// Returns the manifests for a clock that starts now. Each Job says when it started.
  std::vector<Manifest> manifests_at(Millis now);

  /// Writes the simulation's decisions into the objects, and shows it those that change, as a watch would.
  void write_back(Simulation& simulation);
  /// Does that for the pods alone.
  void write_pods(Simulation& simulation);

  /// Returns false if no title matches the glob.
  bool remove(const std::string& glob, Simulation& simulation);

  /// Gives a new simulation every object.
  void list_to(Simulation& simulation) const;

  /// The titles, such as "Pod ml/a", last until the store changes.
  std::vector<std::string_view> titles() const;

 private:
  struct Object {
    std::string api_version;
    std::string kind;
    std::string title;
    std::string owner;                ///< To delete the object with this title deletes this one too.
    std::optional<BuiltIn> built_in;  ///< It is not set for a kind that the scheduler does not read.
    Document document;
    Millis created = 0;
    uint64_t arrival = 0;

    // Only a pod has these.
    std::optional<Bind> bind;
    std::optional<Millis> scheduled;  ///< It is set once the bind has landed.
    bool ungated = false;
    bool reached_engine = false;
  };

  Object& put(std::string_view api_version, std::string_view kind, Scope scope, const Document& document);
  void follow_observed(const Simulation& simulation);
  static bool write_pod(Object& object, Simulation& simulation);
  static void write_group(Object& object, Simulation& simulation);
  static void rewrite(Object& object, const JsonObject& changed, Simulation& simulation);

  // The keys are those of ObservedObject.
  std::map<std::string, Object> objects_;
  std::map<std::string, Manifest> manifests_;  ///< These are the objects as they were last applied.
  std::map<std::string, Millis> job_starts_;
  uint64_t arrivals_ = 0;
};

}  // namespace scoria::host
