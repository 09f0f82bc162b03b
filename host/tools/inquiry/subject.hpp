// Finds the pods and PodGroups that a name stands for.
#pragma once

#include "tools/inquiry/survey.hpp"

namespace scoria::host {

struct ExplainedObject {
  struct Member {
    std::string name;
    Document document;  ///< It is empty for a workload's pod that the webhook has denied.
  };

  Target target;
  std::vector<Member> pods;
  std::vector<std::string> group_keys;  ///< These jobs have a PodGroup.
};

/// Returns the first of the readings that exists. `fetch` may know objects that the scene lacks.
std::optional<ExplainedObject> find_subject(const Scene& scene, std::span<const Target> readings,
                                            const std::function<Document(const Target&)>& fetch = nullptr);

}  // namespace scoria::host
