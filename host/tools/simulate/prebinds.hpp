// Takes the steps before a Binding in a simulation, which has no API server and no controllers.
#pragma once

#include <map>

#include "core/engine/engine.hpp"
#include "core/hooks/bind_steps.hpp"

namespace scoria::host {

/// Every write lands at once, and what is then only awaited counts as done. Since that never happens, such a
/// bind is ended only when its pod goes.
class Prebinds {
 public:
  Prebinds(Engine& engine, const Hooks& hooks) : engine_(engine), hooks_(hooks) {}
  Prebinds(const Prebinds&) = delete;
  Prebinds& operator=(const Prebinds&) = delete;
  ~Prebinds();

  void note(const Decision& decision);

  /// Makes the writes of these binds, and returns those that may go on. If one of a job cannot, the engine is
  /// told that all of that job have failed.
  std::vector<const Bind*> prepare(std::span<const Bind> binds);

  /// Call it after any change to the pod.
  void review(std::string_view uid);

  /// Deletes the objects that were created for a pod which has gone.
  void collect_garbage(const std::string& uid);

  /// The objects have no documents, and the key is the pod's UID.
  using Created = std::multimap<std::string, ObservedObject>;
  const Created& created() const { return created_; }
  void inherit_objects(Created created) { created_ = std::move(created); }

 private:
  struct Open {
    Bind bind;
    bool prepared = false;
  };

  BindStep write_all(const Bind& bind, BindStep (*ask)(const Hooks&, const Bind&));
  void end(std::string_view uid);

  Engine& engine_;
  const Hooks& hooks_;
  NameMap<Open> open_;  ///< The key is the pod's UID.
  Created created_;
};

}  // namespace scoria::host
