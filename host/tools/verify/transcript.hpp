#pragma once

#include "tools/verify/verify_cluster.hpp"

namespace scoria::host::verify {

/// All that a plugin said on one bench, in words that compare across benches.
class Transcript {
 public:
  /// Asks each hook about the cluster as it stands.
  void survey(VerifyCluster& bench);
  /// Lets the engine schedule until it rests.
  void schedule(VerifyCluster& bench);
  /// Both, and then a survey of what is left and of one pod that wants room made.
  void play(VerifyCluster& bench);

  /// Fails at the first difference. `when` tells how the other came about, such as "the second time".
  void expect_same(const Transcript& other, std::string_view when) const;

 private:
  struct Line {
    std::string question;
    std::string answer;

    bool operator==(const Line&) const = default;
  };

  void note(std::string question, std::string answer);
  void survey_nodes(VerifyCluster& bench, const Pod& pod);
  void survey_policies(VerifyCluster& bench, const Pod& pod);

  std::vector<Line> lines_;
};

/// Which hooks the check reached. Skips it if there were none.
std::string hooks_reached(PluginUnderTest& subject);

}  // namespace scoria::host::verify
