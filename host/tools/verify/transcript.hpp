// Records all that a plugin says in one cluster, in words that can be compared with another run's.
#pragma once

#include "tools/verify/verify_cluster.hpp"

namespace scoria::host::verify {

class Transcript {
 public:
  /// Notes how many peers go before each queue and job, in place of its key.
  bool ranks_keys = false;

  /// Asks each hook about the cluster as it stands.
  void survey(VerifyCluster& fixture);
  /// Lets the engine schedule until it rests.
  void schedule(VerifyCluster& fixture);
  /// Surveys and schedules, does both again with a pod that needs victims, and then lets some pods go.
  void play(VerifyCluster& fixture);

  /// Fails at the first difference. `when` tells how the other came about, such as "the second time".
  void expect_same(const Transcript& other, std::string_view when) const;

 private:
  struct Line {
    std::string call;
    std::string answer;

    bool operator==(const Line&) const = default;
  };

  void note(std::string call, std::string answer) { lines_.push_back({std::move(call), std::move(answer)}); }
  void survey_nodes(VerifyCluster& fixture, const Pod& pod);
  void survey_policies(VerifyCluster& fixture, const Pod& pod);

  std::vector<Line> lines_;
};

/// Says which hooks the check reached, and skips it if there were none.
std::string hooks_reached(PluginUnderTest& tested);

}  // namespace scoria::host::verify
