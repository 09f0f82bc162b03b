// What an answer rests on. Every answer says so, since a reader must be able to tell a fact from a guess.
#pragma once

#include <string>
#include <vector>

#include "base/json/writer.hpp"

namespace scoria::host {

struct Basis {
  enum class Objects : uint8_t { Files, Demo, Live, LiveWithFiles };
  enum class Configuration : uint8_t { BuiltIn, File, Scheduler };

  /// Whether the answer starts from the cluster as it is, and not from where a simulation comes to rest.
  bool is_live() const { return objects == Objects::Live; }
  bool reads_cluster() const { return objects >= Objects::Live; }
  bool predicts() const { return obstacle.empty(); }
  /// Whether a prediction for a live cluster comes from another configuration than its scheduler's may be.
  bool guesses() const { return reads_cluster() && configuration != Configuration::Scheduler; }

  /// Returns whole sentences, a line each.
  std::string in_words() const;
  JsonObject json() const;

  Objects objects = Objects::Files;
  Configuration configuration = Configuration::BuiltIn;
  std::string stored_in;  ///< The scheduler's holds came from this ConfigMap, if any.
  std::string obstacle;   ///< Why nothing can be worked out beyond what the objects say.
  std::vector<std::string> caveats;
};

}  // namespace scoria::host
