#pragma once

#include "tools/verify/verify_cluster.hpp"

namespace scoria::host::verify {

/// All that a plugin said on one bench, in words that compare across benches.
class Transcript {
 public:
  /// Asks each hook about the cluster as it stands.
  void survey(VerifyCluster& fixture);
  /// Lets the engine schedule until it rests.
  void schedule(VerifyCluster& fixture);
  /// Both, and then a survey of what is left and of one pod that wants room made.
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

/// Which hooks the check reached. Skips it if there were none.
std::string hooks_reached(PluginUnderTest& tested);

}  // namespace scoria::host::verify
