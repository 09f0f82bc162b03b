// Room that is kept for a pod that is about to come. It is not in the ledger, so it is never allocated.
#pragma once

#include <map>

#include "core/model/pod.hpp"

namespace scoria::host {

/// Room on a node that only one pod of one job may take, for a short time.
struct KeptRoom {
  enum Purpose : uint8_t {
    Claimant,    ///< Pods are being moved out of it for this job.
    MovedPod,    ///< It is where the replacement of a moved pod goes.
    LostMember,  ///< A member of a running gang has left it.
  };

  Purpose purpose = Claimant;
  std::string node;
  std::string queue;
  std::string pod_uid;    ///< It names the claimant's pod, or else the one that is to be replaced.
  std::string moved_for;  ///< It names the claimant of a moved pod.
  Resources request;
  Resources charge;
  std::vector<CardHold> cards;
  Millis since = 0;
  Millis until = 0;
};

using KeptByJob = std::map<std::string, std::vector<KeptRoom>, std::less<>>;

}  // namespace scoria::host
